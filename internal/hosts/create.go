package hosts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
)

const (
	// How long a create that may still be running is looked for, and after an interrupt.
	lateCreateLimit     = 30 * time.Second
	interruptedLimit    = 5 * time.Second
	lateCreateInterval  = 500 * time.Millisecond
	maxAddressConflicts = 5
)

// ErrNameHeld means that Foreman calls a name taken, yet shows no host that has it.
var ErrNameHeld = errors.New("Foreman says that the name is taken, but shows no host that has it")

// HostExistsError is a create that met somebody else's record of the machine.
type HostExistsError struct {
	Holders []foreman.Ref
	// MAC is what the records share, if it is not the name.
	MAC string
}

func (e *HostExistsError) Error() string {
	if e.MAC != "" {
		return fmt.Sprintf("the MAC address %s already belongs to %s", e.MAC, describeHosts(e.Holders))
	}
	return "the name is already taken by " + describeHosts(e.Holders)
}

// NewHost is a host to be created.
type NewHost struct {
	Host       *foreman.Host
	Parameters []foreman.ParameterInput
	// Origin tells this caller from others who might send the same host. It is only stored hashed.
	Origin string
	// InUse reports whether a record that an earlier try left has been put to use, and so is not taken over.
	InUse func(*foreman.Host) bool
}

// Creation is how a host came to be.
type Creation struct {
	Host *foreman.Host
	// Stamp names this try of the request. It is part of the record's RecordKey.
	Stamp string
	// Unstamped is why a new VM could not be added to the stamp.
	Unstamped error
	// Recovered is the failure of a request that made the host all the same.
	Recovered error
	// Resumed is true if the record was left by an earlier try of the same
	// request. Its passwords and hidden values are those of that try.
	Resumed bool
	AddressCheck
}

// hostClaims keeps one client from giving a record to two of its callers.
type hostClaims struct {
	// Deletes share mu, and taking a record over holds it alone.
	mu     sync.RWMutex
	stamps sync.Map
	macs   sync.Map
}

// CreateHost makes exactly one record, with addresses that no other host has.
// If the error comes with a Host, that record exists.
func (c *Client) CreateHost(ctx context.Context, input NewHost) (Creation, error) {
	body := newHostBody(input.Host)
	stamp := requestDigest(input, body) + " " + rand.Text()[:12]
	c.claims.stamps.Store(parseStamp(stamp).try, true)
	try := createTry{stamp, input.InUse}
	parameters := append(slices.Clone(input.Parameters), foreman.ParameterInput{Name: CreationStamp, Value: stamp})
	body["host_parameters_attributes"] = parameters

	var created Creation
	twoSteps, err := c.clonesInTwoSteps(ctx, input)
	if twoSteps {
		created, err = c.createThenClone(ctx, input.Host, parameters, try)
	} else if err == nil {
		created, err = c.createOnce(ctx, input.Host, body, try)
	}
	created.Stamp = stamp
	if err != nil {
		return created, err
	}
	if input.Host.UUID == "" && created.Host.IsVM() {
		created.Host, created.Unstamped = c.stampVM(ctx, created.Host, stamp)
	}
	created.Host, created.AddressCheck, err = c.settleAddresses(ctx, input.Host, created.Host)
	return created, err
}

// createTry is one call of CreateHost.
type createTry struct {
	stamp string
	inUse func(*foreman.Host) bool
}

func newHostBody(host *foreman.Host) foreman.HostFields {
	body := foreman.ChangedFields(foreman.Host{Managed: true, Enabled: true}, *host)
	// Without its type, a host that is saved beside another may be stored with none, and lost for good.
	body["type"], body["managed"] = "Host::Managed", host.Managed
	if host.ImageID != 0 {
		// The user data has a token only if the host is in build mode as it is cloned.
		body["build"] = true
	}
	var interfaces []foreman.HostFields
	for _, nic := range host.Interfaces {
		interfaces = append(interfaces, foreman.NewInterfaceFields(nic))
	}
	if len(interfaces) > 0 {
		body["interfaces_attributes"] = interfaces
	}
	return body
}

// undigestedKey matches the VM settings that may be secret. The digest is stored, so this must not change.
var undigestedKey = regexp.MustCompile(`pass|secret|token|^otp$`)

// requestDigest is the same for every try of one request, and says nothing about its secrets.
func requestDigest(input NewHost, body foreman.HostFields) string {
	public := maps.Clone(body)
	public["origin"] = input.Origin
	public["parameters"] = slices.DeleteFunc(slices.Clone(input.Parameters), func(parameter foreman.ParameterInput) bool { return parameter.Hidden })
	delete(public, "root_pass")
	public["compute_attributes"] = input.Host.VM.Rewrite(func(key string, value any) any {
		if key == "user_data" || undigestedKey.MatchString(strings.ToLower(key)) {
			return nil
		}
		return value
	})
	var interfaces []foreman.HostFields
	for _, nic := range input.Host.Interfaces {
		nic.Password = nil
		interfaces = append(interfaces, foreman.NewInterfaceFields(nic))
	}
	public["interfaces_attributes"] = interfaces
	encoded, _ := json.Marshal(public) // it holds only plain values
	digest := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", digest[:16])
}

func (c *Client) createOnce(ctx context.Context, wanted *foreman.Host, body foreman.HostFields, try createTry) (Creation, error) {
	macs := ownMACs(wanted)
	defer c.claims.holdMACs(macs)()
	holders, mac, err := c.hostsWithMACs(ctx, macs, nil)
	if err != nil {
		return Creation{}, err
	}
	if created, others, err := c.claimHost(ctx, holders, try); created.Host != nil || err != nil {
		return created, err
	} else if len(others) > 0 {
		return Creation{}, &HostExistsError{Holders: others, MAC: mac}
	}

	host, err := c.postHost(ctx, wanted, body)
	switch {
	case err == nil:
		return Creation{Host: host}, nil
	case foreman.OutcomeUnknown(err):
		return c.awaitHost(ctx, wanted.Name, try, err)
	case !isNameTaken(err):
		return Creation{}, err
	}
	if holders, err = c.hostsNamed(ctx, wanted.Name); err != nil {
		return Creation{}, err
	}
	created, others, err := c.claimHost(ctx, holders, try)
	switch {
	case created.Host != nil || err != nil:
		return created, err
	case len(others) > 0:
		return Creation{}, &HostExistsError{Holders: others}
	case len(holders) > 0:
		return Creation{}, errors.New("the name belonged to a host that has been deleted meanwhile: apply again")
	}
	return Creation{}, ErrNameHeld
}

// postHost sends a create again only after a plain refusal that another draw can cure.
func (c *Client) postHost(ctx context.Context, wanted *foreman.Host, body foreman.HostFields) (*foreman.Host, error) {
	if wanted.ImageID != 0 {
		defer c.staggerClone()()
	}
	c.addresses.addCreating(1)
	defer c.addresses.addCreating(-1)
	for attempt := 1; ; attempt++ {
		host, err := c.Client.CreateHost(ctx, body)
		if err == nil {
			c.seen.entry(host.ID).store(host, nil)
		}
		if attempt == maxAddressConflicts || !drewReservedAddress(err, wanted) {
			return host, err
		}
	}
}

// drewReservedAddress reports whether the DHCP server refused an address that Foreman chose itself.
func drewReservedAddress(err error, wanted *foreman.Host) bool {
	records := conflictingRecords(err)
	return len(records) > 0 && !slices.ContainsFunc(records, func(record string) bool {
		return !dhcpRecord.MatchString(record) || strings.HasPrefix(record, wanted.ShortName()+".") ||
			wanted.FindInterface(func(nic foreman.Interface) bool {
				return nic.MAC != "" && strings.Contains(record, "-"+nic.MAC+"/") || nic.IP != "" && strings.HasSuffix(record, "/"+nic.IP)
			}) != nil
	})
}

// awaitHost looks for the record of a create that failed in doubt, even after an interrupt.
func (c *Client) awaitHost(interruptible context.Context, name string, try createTry, doubt error) (Creation, error) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(interruptible), afterWriteLimit)
	defer cancel()
	for {
		holders, err := c.hostsNamed(ctx, name)
		if err != nil {
			return Creation{}, doubt
		}
		created, _, err := c.claimHost(ctx, holders, try)
		if created.Host != nil {
			created.Recovered = doubt
			return created, nil
		}
		limit := min(lateCreateLimit, max(c.Timeout(), interruptedLimit))
		if interruptible.Err() != nil {
			limit = interruptedLimit
		}
		if err != nil || !foreman.MayStillRun(doubt) || time.Since(start) > limit {
			return Creation{}, doubt
		}
		time.Sleep(lateCreateInterval)
	}
}

// claimHost picks the record that this request made, or takes over one that an
// earlier try of it left and that has not been put to use. It returns the others
// that still exist.
func (c *Client) claimHost(ctx context.Context, refs []foreman.Ref, try createTry) (created Creation, others []foreman.Ref, err error) {
	if len(refs) == 0 {
		return Creation{}, nil, nil
	}
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	hosts, err := c.peekHosts(ctx, refs)
	if err != nil {
		return Creation{}, nil, err
	}
	ours := parseStamp(try.stamp)
	for _, host := range hosts {
		found := stampOf(host)
		switch {
		case found == ours:
			c.seen.entry(host.ID).store(host, nil)
			return Creation{Host: host}, nil, nil
		// A stamp that names a VM shows that its create finished, so another state has that VM.
		case found.request == ours.request && found.vm == "" && !c.CreatedHere(host) && !try.inUse(host):
			// The new stamp keeps whoever may hold the old one from deleting the record.
			parameter, _ := host.Parameter(CreationStamp)
			if _, err := c.SetHostParameter(ctx, host.ID, parameter.ID, TextParameter(CreationStamp, try.stamp)); err != nil {
				return Creation{}, nil, err
			}
			host, err = c.Host(ctx, host.ID)
			return Creation{Host: host, Resumed: true}, nil, err
		}
		others = append(others, foreman.Ref{ID: host.ID, Name: host.Name})
	}
	return Creation{}, others, nil
}
