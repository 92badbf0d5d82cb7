// Package machine chooses how a machine's power is controlled, opens that one
// way, and checks that the machine at its end is the one that was meant.
package machine

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

var (
	// ErrNoRoute means that nothing says how to control the machine's power.
	ErrNoRoute = errors.New("there is no way to control its power")
	// ErrNoCredentials means that the provider lacks the BMC credentials that are needed.
	ErrNoCredentials = errors.New("there are no BMC credentials for it")
	// ErrSSHProvider means that the host's BMC interface has Foreman's SSH provider, which only runs commands in the installed system.
	ErrSSHProvider = errors.New(`the host's BMC interface has bmc_provider = "SSH", which cannot start a machine or set its boot device, ` +
		`and reports one that it cannot log in to as off. Use IPMI or Redfish there or in bmc.address. A build token can also have boot = "none"`)
)

// Credentials are one BMC account.
type Credentials struct {
	Username, Password string
	// NextPassword, if set, is tried on a BMC that refuses Password.
	NextPassword string
	Key          power.Key
	Session      bool
}

func credentialsOf(endpoint power.Endpoint) Credentials {
	return Credentials{Username: endpoint.Username, Password: endpoint.Password, Key: endpoint.Key, Session: endpoint.Session}
}

// Settings are what a resource says about its BMC. Zero fields leave the defaults.
type Settings struct {
	// Address is zero if the host record is to say where the machine is.
	Address     power.Address
	Credentials string
	CipherSuite int
	Privilege   power.Privilege
	RootCAs     *x509.CertPool
	Fingerprint []byte
	Insecure    *bool
	LegacyTLS   *bool
	Timeout     time.Duration

	Serial   string
	Replaces string
	// RequireIdentity is nil by default: only cutting the power then needs a confirmed identity.
	RequireIdentity *bool
}

// Route is the one way in which a machine is reached.
type Route struct {
	// Endpoint is complete for a BMC. For Foreman's power API its protocol is ViaForeman.
	Endpoint power.Endpoint
	// VM is true if Foreman controls the machine through a compute resource.
	VM bool

	host         *foreman.Host // nil for a BMC on its own
	settings     Settings
	nextPassword string
}

func (r Route) String() string {
	switch {
	case r.VM:
		return "Foreman's power API"
	case r.viaForeman():
		return "Foreman's BMC proxy"
	default:
		return "BMC " + r.Endpoint.Address.String()
	}
}

func (r Route) viaForeman() bool { return r.Endpoint.Address.Protocol == ViaForeman }

// Route picks the address in settings, else the host's BMC interface, else, for a
// VM, Foreman. A way that then fails is never replaced by the next. Host may be nil.
func (m *Machines) Route(host *foreman.Host, settings Settings) (Route, error) {
	route := Route{Endpoint: m.Defaults, host: host, settings: settings}
	address := settings.Address
	if address == (power.Address{}) && host != nil {
		var err error
		address, err = recordedAddress(host)
		if err != nil {
			return Route{}, err
		}
	}
	endpoint := &route.Endpoint
	endpoint.Address = address
	endpoint.Timeout = cmp.Or(settings.Timeout, endpoint.Timeout)
	switch {
	case address == power.Address{}:
		return Route{}, fmt.Errorf("%w: bmc.address is not set, and the host has neither a BMC interface nor a VM on a compute resource", ErrNoRoute)
	case route.viaForeman() && host == nil:
		return Route{}, fmt.Errorf("%w: foreman:// needs host_id", ErrNoRoute)
	case route.viaForeman() && !host.IsVM() && usesSSH(host):
		return Route{}, ErrSSHProvider
	case route.viaForeman():
		route.VM = host.IsVM()
		return route, nil
	}

	account, err := m.Account(settings.Credentials)
	if err != nil {
		return Route{}, err
	}
	endpoint.Username, endpoint.Password, endpoint.Key, endpoint.Session = account.Username, account.Password, account.Key, account.Session
	route.nextPassword = account.NextPassword
	endpoint.CipherSuite, endpoint.Privilege, endpoint.Fingerprint = settings.CipherSuite, settings.Privilege, settings.Fingerprint
	endpoint.RootCAs = cmp.Or(settings.RootCAs, endpoint.RootCAs)
	// A resource that says whom to trust is not overruled by the provider's insecure.
	inheritedInsecure := endpoint.Insecure && settings.RootCAs == nil && settings.Fingerprint == nil
	endpoint.Insecure = *cmp.Or(settings.Insecure, &inheritedInsecure)
	endpoint.LegacyTLS = *cmp.Or(settings.LegacyTLS, &endpoint.LegacyTLS)
	return route, nil
}

// Account returns the named credentials, or the default ones for "".
func (m *Machines) Account(name string) (Credentials, error) {
	if name == "" {
		if m.Defaults.Username == "" || m.Defaults.Password == "" {
			return Credentials{}, fmt.Errorf("%w: set username and password in the provider's bmc (or FOREMAN_BMC_USERNAME and FOREMAN_BMC_PASSWORD), "+
				"or name a set of bmc_credentials in bmc.credentials", ErrNoCredentials)
		}
		return m.defaultCredentials(), nil
	}
	account, known := m.Named[name]
	if !known {
		// The name is not quoted, since a spreadsheet's column of "credentials" may hold the login itself.
		return Credentials{}, fmt.Errorf("%w: the provider's bmc_credentials has no set of that name (it has: %s). "+
			"Add the set, or correct bmc.credentials, which takes a name and not a login",
			ErrNoCredentials, cmp.Or(strings.Join(slices.Sorted(maps.Keys(m.Named)), ", "), "none"))
	}
	return account, nil
}

// recordedAddress is zero if the record offers none.
func recordedAddress(host *foreman.Host) (power.Address, error) {
	bmcs := slices.DeleteFunc(slices.Clone(host.Interfaces), func(nic foreman.Interface) bool { return nic.Type != foreman.TypeBMC })
	switch {
	case len(bmcs) == 0 && host.IsVM():
		return power.Address{Protocol: ViaForeman}, nil
	case len(bmcs) == 0:
		return power.Address{}, nil
	case len(bmcs) > 1:
		return power.Address{}, errors.New("the host has several BMC interfaces: choose one with bmc.address")
	}
	nic := bmcs[0]
	protocol := power.Protocol(strings.ToLower(nic.Provider))
	switch {
	case usesSSH(host) && host.IsVM():
		return power.Address{Protocol: ViaForeman}, nil
	case usesSSH(host):
		return power.Address{}, ErrSSHProvider
	case protocol != power.IPMI && protocol != power.Redfish:
		return power.Address{}, fmt.Errorf(`the host's BMC interface uses %s, which only Foreman speaks: set bmc.address = "foreman://"`, nic.Provider)
	case nic.IP != "":
		return power.ParseAddress(string(protocol) + "://" + nic.IP)
	case nic.IP6 != "":
		return power.ParseAddress(string(protocol) + "://[" + nic.IP6 + "]")
	default:
		return power.Address{}, errors.New("the host's BMC interface has no IP address: give it one, or set bmc.address")
	}
}

// usesSSH looks at the first BMC interface, as Foreman does.
func usesSSH(host *foreman.Host) bool {
	nic := host.FindInterface(func(nic foreman.Interface) bool { return nic.Type == foreman.TypeBMC })
	return nic != nil && strings.EqualFold(nic.Provider, "SSH")
}
