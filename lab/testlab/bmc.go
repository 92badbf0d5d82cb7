package testlab

import (
	"errors"
	"os"
	"slices"
	"strings"

	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/ipmisim"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
)

// BMCKind says which BMCs the machines get.
type BMCKind string

// Mixed gives odd machines, node01 first, embedded IPMI and even ones Redfish.
const (
	IPMI    BMCKind = "ipmi"
	IPMISim BMCKind = "ipmi_sim"
	Redfish BMCKind = "redfish"
	Mixed   BMCKind = "mixed"
)

var errBMCKind = errors.New("the kind of BMC must be ipmi, ipmi_sim, redfish or mixed")

// Set reads a kind from the command line.
func (k *BMCKind) Set(text string) error {
	if !slices.Contains([]BMCKind{IPMI, IPMISim, Redfish, Mixed}, BMCKind(text)) {
		return errBMCKind
	}
	*k = BMCKind(text)
	return nil
}

func (k BMCKind) of(number int) BMCKind {
	switch {
	case k != Mixed:
		return k
	case number%2 == 1:
		return IPMI
	default:
		return Redfish
	}
}

// BMC is a BMC of any kind.
type BMC interface {
	Address() string
	Close()
}

// EmbeddedBMC is what tests can ask of every kind but ipmi_sim.
type EmbeddedBMC interface {
	BMC
	OpenSessions() int
	FailedLogins() int
	SetPassword(password string)
	SetSilent(silent bool)
	// RoleOf is the role of an enabled account with that password, or "".
	RoleOf(username, password string) string
	Usernames() []string
	// SetMachine puts another machine behind the BMC's address.
	SetMachine(server *machine.Machine)
}

// ExchangeBMCAddresses makes each node's address lead to the other's machine. Both BMCs must be embedded.
// Node.BMC, Variables and the tap's names stay as they were, like an inventory that nobody has corrected.
func ExchangeBMCAddresses(a, b *Node) {
	a.Embedded().SetMachine(b.Machine)
	b.Embedded().SetMachine(a.Machine)
}

// Embedded returns the node's BMC, and panics if that is ipmi_sim.
func (n *Node) Embedded() EmbeddedBMC { return bmcAs[EmbeddedBMC](n) }

// IPMI returns the node's BMC, and panics unless that is embedded IPMI.
func (n *Node) IPMI() *ipmibmc.BMC { return bmcAs[*ipmibmc.BMC](n) }

// Redfish returns the node's BMC, and panics unless that is Redfish.
func (n *Node) Redfish() *redfishbmc.BMC { return bmcAs[*redfishbmc.BMC](n) }

func bmcAs[T BMC](n *Node) T {
	bmc, ok := n.BMC.(T)
	if !ok {
		panic(n.Name + " has another kind of BMC: " + n.BMC.Address())
	}
	return bmc
}

// startBMCOnOwnPort keeps a UDP and a TCP listener from getting the same number,
// which would make them look like two protocols of one BMC.
func (l *Lab) startBMCOnOwnPort(kind BMCKind, server *machine.Machine, options Options) (BMC, error) {
	port := func(bmc BMC) string { return bmc.Address()[strings.LastIndex(bmc.Address(), ":"):] }
	for {
		bmc, err := l.startBMC(kind, server, options)
		if err != nil || !slices.ContainsFunc(l.Nodes, func(other *Node) bool { return port(other.BMC) == port(bmc) }) {
			return bmc, err
		}
		bmc.Close()
	}
}

func (l *Lab) startBMC(kind BMCKind, server *machine.Machine, options Options) (BMC, error) {
	switch kind {
	case IPMI:
		return l.startIPMI(server, options)
	case Redfish:
		return l.startRedfish(server, options)
	case IPMISim:
		return ipmisim.Start(ipmisim.Config{Machine: server, Username: BMCUsername, Password: BMCPassword, Dir: os.TempDir(), Tap: l.Tap})
	default:
		return nil, errBMCKind
	}
}

func (l *Lab) startIPMI(server *machine.Machine, options Options) (BMC, error) {
	config := ipmibmc.Config{Machine: server, Username: BMCUsername, Password: BMCPassword, Tap: l.Tap}
	if options.EachIPMI != nil {
		options.EachIPMI(&config)
	}
	return ipmibmc.Start(config)
}

func (l *Lab) startRedfish(server *machine.Machine, options Options) (BMC, error) {
	config := redfishbmc.Config{Machine: server, Username: BMCUsername, Password: BMCPassword, Tap: l.Tap}
	if l.authority != nil {
		var err error
		config.Certificate, err = l.authority.Issue()
		if err != nil {
			return nil, err
		}
	}
	if options.EachRedfish != nil {
		options.EachRedfish(&config)
	}
	return redfishbmc.Start(config)
}
