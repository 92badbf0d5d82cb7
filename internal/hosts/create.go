package hosts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
)

// ErrNameHeld means that Foreman reports a name as taken, but shows no host that has it.
var ErrNameHeld = errors.New("Foreman says that the name is taken, but shows no host that has it")

// HostExistsError means that another host already has the name or a MAC.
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
	// Inherited, unless it is empty, is stored as the host's InheritedParameter.
	Inherited []ContentField
	// Origin distinguishes this caller from others who might send the same host. It is only stored hashed.
	Origin string
	// InUse reports whether a record that an earlier attempt left is in use, and so is not taken over.
	InUse func(*foreman.Host) bool
}

// Creation is the result of CreateHost.
type Creation struct {
	Host *foreman.Host
	// Stamp names this attempt at the request. It is part of the record's RecordKey.
	Stamp string
	// Unstamped is why a new VM could not be added to the stamp.
	Unstamped error
	// Recovered is the failure of a request that created the host anyway.
	Recovered error
	// Resumed is true if the record was left by an earlier attempt at the same
	// request. Its passwords and hidden values are those of that attempt.
	Resumed bool
	AddressCheck
}

// CreateHost makes exactly one record, with addresses that no other host has.
// If the error comes with a Host, that record exists.
func (c *Client) CreateHost(ctx context.Context, input NewHost) (Creation, error) {
	body := newHostBody(input.Host)
	if err := c.addContentEdits(ctx, body, foreman.ContentFacet{}, input.Host.Content); err != nil {
		return Creation{}, err
	}
	stamp := requestDigest(input, body) + " " + rand.Text()[:12]
	c.ownAttempts.Store(parseStamp(stamp).attempt, true)
	attempt := createAttempt{stamp, input.InUse}
	parameters := append(slices.Clone(input.Parameters), foreman.ParameterInput{Name: CreationStamp, Value: stamp})
	if len(input.Inherited) > 0 {
		parameters = append(parameters, inheritedParameter(input.Inherited))
	}
	body["host_parameters_attributes"] = parameters

	var created Creation
	twoSteps, err := c.clonesInTwoSteps(ctx, input)
	if twoSteps {
		created, err = c.createThenClone(ctx, input.Host, parameters, attempt)
	} else if err == nil {
		created, err = c.createOnce(ctx, input.Host, body, attempt)
	}
	created.Stamp = stamp
	if err != nil {
		return created, err
	}
	if input.Host.UUID == "" && created.Host.IsVM() {
		created.Host, created.Unstamped = c.stampVM(ctx, created.Host, stamp)
	}
	created.Host, created.AddressCheck, err = c.resolveDuplicateIPs(ctx, input.Host, created.Host)
	return created, err
}

// createAttempt is one call of CreateHost.
type createAttempt struct {
	stamp string
	inUse func(*foreman.Host) bool
}

func newHostBody(host *foreman.Host) foreman.HostFields {
	body := foreman.ChangedFields(foreman.Host{Managed: true, Enabled: true}, *host)
	// Without its type, a host that is saved at the same time as another may be stored with none, and is then invisible.
	body["type"] = "Host::Managed"
	body["managed"] = host.Managed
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

func (c *Client) createOnce(ctx context.Context, wanted *foreman.Host, body foreman.HostFields, attempt createAttempt) (Creation, error) {
	macs := physicalMACs(wanted)
	unlock, err := c.lockMACs(ctx, macs)
	if err != nil {
		return Creation{}, err
	}
	defer unlock()
	holders, mac, err := c.hostsWithMACs(ctx, macs, nil)
	if err != nil {
		return Creation{}, err
	}
	created, others, err := c.claimHost(ctx, holders, attempt)
	if created.Host != nil || err != nil {
		return created, err
	}
	if len(others) > 0 {
		return Creation{}, &HostExistsError{Holders: others, MAC: mac}
	}

	host, err := c.postHost(ctx, wanted, body)
	switch {
	case err == nil:
		return Creation{Host: host}, nil
	case foreman.OutcomeUnknown(err):
		return c.awaitHost(ctx, wanted.Name, attempt, err)
	case !isNameTaken(err):
		return Creation{}, err
	}
	holders, err = c.hostsNamed(ctx, wanted.Name)
	if err != nil {
		return Creation{}, err
	}
	created, others, err = c.claimHost(ctx, holders, attempt)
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

// postHost sends a create again only after a plain refusal that another IP can resolve.
func (c *Client) postHost(ctx context.Context, wanted *foreman.Host, body foreman.HostFields) (*foreman.Host, error) {
	if wanted.ImageID != 0 {
		release, err := c.staggerClone(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	// This host will soon search for duplicate IPs, and can share the next search.
	defer c.addressSearch.Hold()()
	others := blankAddresses(&foreman.Host{}, interfacesIn(body))
	others = slices.DeleteFunc(others, func(blank blankAddress) bool { return edited(blank.edit, "primary", false) })
	for sent := 1; ; sent++ {
		host, err := c.Client.CreateHost(ctx, body)
		if err == nil {
			c.cache.store(host.ID, neverCached, host)
		}
		if sent == maxAddressConflicts || !newHostGotTakenIP(err, wanted) {
			return host, namingForeignRecords(&foreman.Host{}, err)
		}
		// The address may be the primary interface's own. Without this, Foreman allocates again as before.
		_, _ = c.drawAddresses(ctx, others)
	}
}
