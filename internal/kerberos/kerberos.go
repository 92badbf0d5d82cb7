// Package kerberos signs HTTP requests in with a Kerberos ticket (SPNEGO).
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"terraform-provider-foreman/foreman"
)

// Login says whose ticket is used. The zero value is whoever last ran kinit.
type Login struct {
	// Keytab is the path of a file that holds Principal's key.
	Keytab    string
	Principal string
	// Service is HTTP/ and the request's host name unless set. No DNS alias is followed.
	Service string
}

// SignIn adds a ticket to a request. It reads its files each time, so that a
// long run picks up a later kinit.
func (l Login) SignIn(request *http.Request) error {
	settings, err := loadSettings()
	if err != nil {
		return err
	}
	open := fromCache
	if l.Keytab != "" {
		open = l.fromKeytab
	}
	user, err := open(settings)
	if err != nil {
		return err
	}
	defer user.Destroy()
	// The service's realm comes from the configuration's domain_realm.
	service, _, _ := strings.Cut(cmp.Or(l.Service, "HTTP/"+request.URL.Hostname()), "@")
	if err := spnego.SetSPNEGOHeader(user, request, service); err != nil {
		return fmt.Errorf("Kerberos gave no ticket for %s: %w. "+
			"Check that the KDC can be reached, or set kerberos.service_principal if Foreman has another name there", service, err)
	}
	return nil
}

func (l Login) fromKeytab(settings *config.Config) (*client.Client, error) {
	if _, err := os.Stat(l.Keytab); err != nil {
		return nil, fmt.Errorf("the keytab cannot be read: %w. Correct kerberos.keytab", err)
	}
	keys, err := keytab.Load(l.Keytab)
	if err != nil {
		// The library's error would quote the file, keys included.
		return nil, fmt.Errorf("%s is not a keytab that this user can read. Check it with klist -k", l.Keytab)
	}
	name, realm, _ := strings.Cut(l.Principal, "@")
	// Active Directory does not answer the library's offer of FAST.
	user := client.NewWithKeytab(name, cmp.Or(realm, settings.LibDefaults.DefaultRealm), keys, settings, client.DisablePAFXFAST(true))
	err = user.Login()
	failure, _ := errors.AsType[krberror.Krberror](err)
	switch {
	case err == nil:
		return user, nil
	case failure.RootCause == krberror.NetworkingError:
		return nil, fmt.Errorf("the KDC cannot be reached to sign in as %s: %w. Check it with kinit -k -t", l.Principal, err)
	}
	return nil, fmt.Errorf("%w: Kerberos did not accept %s with the keytab %s: %w. Check both with kinit -k -t",
		foreman.ErrSignInRefused, l.Principal, l.Keytab, err)
}

func fromCache(settings *config.Config) (user *client.Client, err error) {
	name := cmp.Or(os.Getenv("KRB5CCNAME"), "/tmp/krb5cc_"+strconv.Itoa(os.Getuid()))
	defer func() {
		// The library panics on a truncated file.
		if recover() != nil {
			err = errors.New("the file is damaged")
		}
		if err != nil {
			err = fmt.Errorf("there is no valid Kerberos ticket in %s: %w. Run kinit, with KRB5CCNAME set to FILE: and a path", name, err)
		}
	}()
	// A single letter is a Windows drive.
	if kind, _, typed := strings.Cut(name, ":"); typed && kind != "FILE" && len(kind) > 1 {
		return nil, errors.New("only a cache in a file can be read")
	}
	cache, err := credentials.LoadCCache(strings.TrimPrefix(name, "FILE:"))
	if err != nil {
		return nil, err
	}
	user, err = client.NewFromCCache(cache, settings)
	if err != nil {
		return nil, err
	}
	if user.AffirmLogin() != nil {
		return nil, errors.New("the ticket has expired")
	}
	return user, nil
}
