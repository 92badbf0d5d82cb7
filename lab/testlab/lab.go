// Package testlab assembles a rack on loopback: a stand-in Foreman, simulated
// machines and a BMC for each.
package testlab

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/live"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/standin"
)

// The logins that every lab starts with.
const (
	ForemanUsername = "admin"
	ForemanPassword = "lab-foreman-secret"
	BMCUsername     = "operator"
	BMCPassword     = "lab-bmc-secret"
)

// HoldInstalls is the InstallTime that makes each install last until FinishInstall.
const HoldInstalls time.Duration = -1

// maxMachines is what the two bytes that end each MAC can count.
const maxMachines = 1<<16 - 1

// Options describes a lab. The zero value is a seeded Foreman and no machines.
type Options struct {
	Machines    int
	BMC         BMCKind // Mixed by default
	InstallTime time.Duration
	RedfishTLS  bool // with certificates signed by Variables.BMCCACertificate

	// Startup, if set, makes the machines reboot after their installs, come up and answer on their health ports.
	Startup *machine.Startup
	CheckIn CheckIn
	// Broken and BreakReinstall name the machines that get those settings of machine.Config.
	Broken, BreakReinstall []string

	// AnsibleRoles, if set, gives the stand-in the Ansible plugin with those roles.
	AnsibleRoles []string

	Empty          bool   // Foreman has no host group, and nothing that one needs
	VMs            bool   // Foreman also has hypervisors, images and Puppet classes
	Katello        string // the release of Katello that the stand-in has, if any
	Plugins        bool   // the stand-in has remote execution, webhooks and discovery, and a Puppet class with parameters
	OtherHosts     int    // hosts that Foreman holds from the start
	BasePath       string
	RealReplyTimes bool
	// ForemanTLS, if set, serves Foreman over TLS. A certificate is added if it has none.
	ForemanTLS *tls.Config
	// WrapForeman puts a front end, such as a single sign-on proxy, before Foreman's API.
	WrapForeman func(http.Handler) http.Handler
	// RealForeman, if set, is used in place of the stand-in, behind the same tap.
	RealForeman *live.Server
	// ChangesSettings is for a test that writes to Foreman's settings, which all labs on a real one share.
	ChangesSettings bool
	// ProxiedBMC finds the machine that Foreman's BMC proxy reaches at an address, or nil if none answers there.
	ProxiedBMC func(ip string) *machine.Machine

	// These adjust a part just before it starts. A machine's or a BMC's config names its machine.
	StandIn     func(*standin.Options)
	EachMachine func(*machine.Config)
	EachIPMI    func(*ipmibmc.Config)
	EachRedfish func(*redfishbmc.Config)

	Events io.Writer // receives each event as a line of JSON
}

// Lab is a running lab.
type Lab struct {
	// Foreman is nil with a real Foreman, and Seed is zero in an empty one.
	Foreman *standin.Server
	Seed    standin.Seed
	// VMSeed is zero without Options.VMs.
	VMSeed standin.VMSeed
	// URL is where clients reach Foreman, through the tap.
	URL string
	// Direct is Foreman without the tap. It takes paths that start with BasePath.
	Direct   http.Handler
	BasePath string
	// API calls Direct as the administrator.
	API        *live.Client
	SmartProxy SmartProxy
	// Hypervisor needs Options.VMs with a real Foreman.
	Hypervisor Hypervisor

	Nodes []*Node
	Log   *machine.Log
	// Tap sees every request to Foreman's API and to the embedded BMCs, and ipmi_sim's power and boot commands.
	Tap *fault.Tap

	authority  *redfishbmc.Authority
	variables  Variables
	closers    []func()
	closeOnce  sync.Once
	leftBehind error
}

// Node is a machine and its BMC.
type Node struct {
	*machine.Machine
	BMC BMC

	service *service
}

// Start returns once everything is listening.
func Start(options Options) (*Lab, error) {
	switch {
	case options.Machines < 0 || options.Machines > maxMachines:
		return nil, fmt.Errorf("the number of machines must be between 0 and %d", maxMachines)
	case options.OtherHosts < 0:
		return nil, errors.New("the number of other hosts cannot be negative")
	case options.Empty && options.OtherHosts > 0:
		return nil, errors.New("an empty Foreman cannot hold other hosts")
	}
	options.BMC = cmp.Or(options.BMC, Mixed)
	l := &Lab{Log: &machine.Log{Copy: options.Events}, Tap: &fault.Tap{}}
	if options.RedfishTLS {
		var err error
		l.authority, err = redfishbmc.NewAuthority()
		if err != nil {
			return nil, err
		}
	}
	foreman, err := l.startForeman(options)
	for number := 1; err == nil && number <= options.Machines; number++ {
		err = l.startNode(number, foreman, options)
	}
	if err == nil {
		err = l.checkNames(slices.Concat(options.Broken, options.BreakReinstall))
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Lab) checkNames(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(l.Nodes, func(node *Node) bool { return node.Name == name }) {
			return fmt.Errorf("the lab has no machine %q", name)
		}
	}
	return nil
}

func (l *Lab) startNode(number int, foreman machine.Foreman, options Options) error {
	service, err := newService(func(mac string) { l.CheckIn(options.CheckIn, mac) })
	if err != nil {
		return fmt.Errorf("reserving a port for machine %d: %w", number, err)
	}
	l.closers = append(l.closers, service.close)
	config := machine.Config{
		Name:        fmt.Sprintf("node%02d", number),
		MAC:         fmt.Sprintf("02:1a:b0:00:%02x:%02x", number>>8, number&0xff),
		Serial:      fmt.Sprintf("LAB%05d", number),
		UUID:        fmt.Sprintf("1ab0c0de-0a1b-4c2d-8e3f-%012x", number),
		InstallTime: options.InstallTime, Startup: options.Startup, Service: service, Foreman: foreman, Log: l.Log,
	}
	if options.RealForeman != nil {
		// A real Foreman's audits remember the machines of earlier tests.
		unique := rand.Uint32()
		config.Serial += fmt.Sprintf("X%08X", unique)
		config.UUID = fmt.Sprintf("%08x%s", unique, config.UUID[8:])
	}
	config.Broken = slices.Contains(options.Broken, config.Name)
	config.BreakReinstall = slices.Contains(options.BreakReinstall, config.Name)
	if options.EachMachine != nil {
		options.EachMachine(&config)
	}
	node := &Node{Machine: machine.New(config), service: service}
	l.closers = append(l.closers, node.Close)
	node.BMC, err = l.startBMCOnOwnPort(options.BMC.of(number), node.Machine, options)
	if err != nil {
		return fmt.Errorf("starting the BMC of %s: %w", node.Name, err)
	}
	l.closers = append(l.closers, node.BMC.Close)
	l.Nodes = append(l.Nodes, node)
	return nil
}

// Node returns a machine by name, such as "node01", and panics if there is none.
func (l *Lab) Node(name string) *Node {
	for _, node := range l.Nodes {
		if node.Name == name {
			return node
		}
	}
	panic("the lab has no machine " + name)
}

// Installing returns how many machines are installing now.
func (l *Lab) Installing() (count int) {
	for _, node := range l.Nodes {
		if node.Installing() {
			count++
		}
	}
	return count
}

// FinishInstalls ends every install that is under way.
func (l *Lab) FinishInstalls() {
	for _, node := range l.Nodes {
		node.FinishInstall()
	}
}

// Close stops every server and process of the lab.
func (l *Lab) Close() {
	l.closeOnce.Do(func() {
		for _, stop := range slices.Backward(l.closers) {
			stop()
		}
	})
}
