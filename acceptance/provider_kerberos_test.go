package acceptance

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// kdc is MIT's KDC on loopback, with a user and a web service, each with a keytab.
type kdc struct {
	t           *testing.T
	dir         string
	environment []string
}

func (k kdc) path(name string) string { return filepath.Join(k.dir, name) }

func (k kdc) start(program string, args ...string) *acctest.Command {
	k.t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + program)
	}
	if err != nil {
		acctest.SkipForMissingTool(k.t, program+" is missing: install Debian's krb5-kdc and krb5-admin-server")
	}
	return acctest.StartCommand(k.t, k.dir, k.environment, path, args...)
}

func startKDC(t *testing.T) kdc {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	k := kdc{t: t, dir: t.TempDir()}
	k.environment = []string{"KRB5_CONFIG=" + k.path("krb5.conf"), "KRB5_KDC_PROFILE=" + k.path("krb5.conf"), "KRB5CCNAME=FILE:" + k.path("cache")}
	settings := fmt.Sprintf(`[libdefaults]
  default_realm = LAB.TEST
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = fallback
  udp_preference_limit = 1
[realms]
  LAB.TEST = {
    kdc = %[1]s
    kdc_listen = %[1]s
    kdc_tcp_listen = %[1]s
    database_name = %[2]s
    key_stash_file = %[2]s.stash
  }
[logging]
  kdc = STDERR
`, address, k.path("database"))
	if err := os.WriteFile(k.path("krb5.conf"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	k.start("kdb5_util", "create", "-s", "-P", "made-up-master-key").Wait().Succeeded()
	for principal, file := range map[string]string{"alice": "alice.keytab", "HTTP/127.0.0.1": "http.keytab"} {
		k.start("kadmin.local", "addprinc", "-randkey", "+requires_preauth", principal).Wait().Succeeded()
		k.start("kadmin.local", "ktadd", "-k", file, principal).Wait().Succeeded()
	}
	if err := free.Close(); err != nil {
		t.Fatal(err)
	}
	k.start("krb5kdc", "-n").UntilPrinted("commencing operation")
	return k
}

// userKeys are alice's lasting keys, and those of the ticket from kinit.
func (k kdc) userKeys() (keys []string) {
	k.t.Helper()
	lasting, err := keytab.Load(k.path("alice.keytab"))
	cache, cacheErr := credentials.LoadCCache(k.path("cache"))
	if err != nil || cacheErr != nil {
		k.t.Fatal(err, cacheErr)
	}
	for _, entry := range lasting.Entries {
		keys = append(keys, string(entry.Key.KeyValue))
	}
	for _, ticket := range cache.GetEntries() {
		keys = append(keys, string(ticket.Key.KeyValue))
	}
	return keys
}

func TestSignInWithKerberos(t *testing.T) {
	t.Parallel()
	realm := startKDC(t)
	serviceKeys, err := keytab.Load(realm.path("http.keytab"))
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var tickets []string
	shown := func() []string {
		mu.Lock()
		defer mu.Unlock()
		return tickets
	}
	l := acctest.StartLab(t, testlab.Options{WrapForeman: func(foreman http.Handler) http.Handler {
		return delegatedLogin(foreman, func(accepted http.Handler) http.Handler {
			return spnego.SPNEGOKRB5Authenticate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				tickets = append(tickets, strings.TrimPrefix(r.Header.Get("Authorization"), "Negotiate "))
				mu.Unlock()
				accepted.ServeHTTP(w, r)
			}), serviceKeys, service.DecodePAC(false)) // the library reads only Active Directory's
		})
	}})
	w := l.Workspace(signedInWith("kerberos = {}") + `
resource "foreman_host" "record" {
  count   = 3
  name    = "record${count.index}"
  managed = false
}`)
	for _, pair := range realm.environment {
		name, value, _ := strings.Cut(pair, "=")
		w.Setenv(name, value)
	}
	startTrace(w)

	w.PlanFails("Cannot sign in to Foreman", "no valid Kerberos ticket", "Run kinit").ExpectNoMessage("refused the login", "username and password")
	if requests := l.Tap.Requests(); len(requests) > 0 {
		t.Errorf("Foreman was asked without a ticket: %+v", requests)
	}
	realm.start("kinit", "-k", "-t", "alice.keytab", "alice").Wait().Succeeded()
	w.Apply().Expect("3 added")
	l.Admin.Host("record2").Get("managed").Expect(false)
	if count := len(shown()); count != 2 {
		t.Errorf("%d tickets were shown, want one for the plan and one for the apply", count)
	}

	keys := realm.userKeys()
	if err := os.Truncate(realm.path("cache"), 0); err != nil {
		t.Fatal(err)
	}
	w.PlanFails("the file is damaged", "Run kinit")
	w.Setenv("KRB5CCNAME", "KEYRING:persistent:1000")
	w.PlanFails("only a cache in a file can be read")

	withKeytab := func(file, more string) string {
		return signedInWith(fmt.Sprintf(`kerberos = { keytab = %q, principal = "alice@LAB.TEST"%s }`, realm.path(file), more))
	}
	w.Write(withKeytab("alice.keytab", ""))
	w.Plan().Expect("3 to destroy")
	w.Write(withKeytab("alice.keytab", `, service_principal = "HTTP/other.lab.test"`))
	w.PlanFails("Kerberos gave no ticket for HTTP/other.lab.test")
	w.Write(withKeytab("http.keytab", ""))
	w.PlanFails("Kerberos did not accept alice@LAB.TEST")
	// An entry that is longer than its file makes the library quote the file.
	cutShort := secretMarker("keytab", 1)
	if err := os.WriteFile(realm.path("damaged.keytab"), []byte("\x05\x02\x00\x00\x01\x00"+cutShort), 0o600); err != nil {
		t.Fatal(err)
	}
	w.Write(withKeytab("damaged.keytab", ""))
	w.PlanFails("damaged.keytab is not a keytab")
	expectSignInHidden(t, w, "is not a keytab", slices.Concat(keys, shown(), []string{cutShort})...)
}
