// Package ipmibmc is an IPMI BMC for a simulated machine, embedded in the lab's
// process and built on go-ipmi's server.
package ipmibmc

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/clock"
	"github.com/bougou/go-ipmi/pkg/server"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
)

// Config describes one BMC.
type Config struct {
	Machine            *machine.Machine
	Username, Password string
	Tap                *fault.Tap
	Quirks             Quirks
}

// Quirks are ways in which real BMCs depart from the simple case. With none, the
// BMC follows the specification: it drops duplicated datagrams, refuses a power
// cycle while off, does nothing on a reset while off, and lets boot flags expire.
type Quirks struct {
	// Suites are the cipher suites on offer. Nil means 3 and 17.
	Suites []int
	// IgnoresOtherSuites does not answer for a suite that is not on offer.
	IgnoresOtherSuites bool
	// IgnoresSuiteQuery never answers Get Channel Cipher Suites.
	IgnoresSuiteQuery bool
	// OnlyIPMI15 says so when asked, and ignores IPMI 2.0 logins.
	OnlyIPMI15 bool
	// MaxSessions is the number of session slots. Zero means 4.
	MaxSessions int
	// OperatorOnly limits the account to operator level.
	OperatorOnly bool
	// NeedsAdministrator refuses power and boot commands at operator level.
	NeedsAdministrator bool
	// NeedsOneLevel refuses a login whose first two steps name different privilege levels.
	NeedsOneLevel bool
	// Key is a BMC key (Kg), which a client must know besides the password.
	Key string
	// LockAfter locks the account after this many failed logins, until SkipMinute.
	LockAfter int

	// Latency delays every request.
	Latency time.Duration
	// AcceptsDuplicates carries out every copy of a datagram, as ipmi_sim does.
	AcceptsDuplicates bool
	// Busy holds the completion codes that answer the first requests of each kind
	// about the chassis or the inventory, which are not carried out.
	Busy []uint8
	// RefusesOffWhileOff answers "not supported in present state", as Dell's do.
	RefusesOffWhileOff bool

	// RefusesToKeepBootFlags rejects boot parameter 3, so the flags always expire.
	RefusesToKeepBootFlags bool
	// RefusesPersistence rejects a boot device for more than one boot.
	RefusesPersistence bool
	// ForcesPersistence keeps every boot device permanently.
	ForcesPersistence bool
	// NeedsEFIBit shows a legacy override as stored, and does not boot from it.
	NeedsEFIBit bool
	// DropsEFIBit stores every override as legacy.
	DropsEFIBit bool
	// IgnoresBootFlags acknowledges boot flags and drops them.
	IgnoresBootFlags bool
	// ShowsUsedUpNetworkBoot starts with the flags that a past network boot leaves behind.
	ShowsUsedUpNetworkBoot bool
	// BootFlagsTimeOut stores boot flags and answers "timeout".
	BootFlagsTimeOut bool

	// NoIdentity has neither an inventory (FRU) nor a system GUID.
	NoIdentity bool
	// MaxFRURead refuses longer reads of the inventory.
	MaxFRURead int
	// NoConsole has serial-over-LAN turned off.
	NoConsole bool

	// NoSEL has no event log.
	NoSEL bool
	// SELIDStep is the distance between the ids of the event log's records. Zero means 1.
	SELIDStep int
}

// BMC is one running BMC.
type BMC struct {
	config  Config
	state   *bmc.BMC
	socket  *socket
	server  *server.Server
	served  chan struct{}
	silent  atomic.Bool
	machine atomic.Pointer[machine.Machine]

	mu           sync.Mutex
	sessions     []uint32 // every session that has completed its login, less those seen to have ended
	failedLogins int
	lockoutCount int // failed logins that count towards the lock
	busyAnswers  map[string]int
	boot         bootOptions
}

const (
	userID     = 2
	lanChannel = 1
	userSlots  = 6
)

// Start listens on a free loopback port.
func Start(config Config) (*BMC, error) {
	if len(config.Username) > bmc.MaxUserNameLen || len(config.Password) > bmc.MaxPasswordLen {
		return nil, fmt.Errorf("IPMI takes a user name of at most %d bytes and a password of at most %d", bmc.MaxUserNameLen, bmc.MaxPasswordLen)
	}
	state, err := newState(config)
	if err != nil {
		return nil, err
	}
	b := &BMC{config: config, state: state, served: make(chan struct{}), busyAnswers: map[string]int{}}
	b.machine.Store(config.Machine)
	if err := b.storeInventory(context.Background()); err != nil {
		return nil, err
	}
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	if config.Quirks.ShowsUsedUpNetworkBoot {
		b.boot.flags[1] = uint8(types.BootDeviceSelectorForcePXE) << 2
	}
	b.socket = &socket{UDPConn: conn, bmc: b}
	b.server = server.NewServer(state, b.socket, server.WithHandlerRegistry(b.commands()), server.WithV15Disabled())
	go func() {
		defer close(b.served)
		_ = b.server.Serve(context.Background()) // fails only when its context ends
	}()
	return b, nil
}

func newState(config Config) (*bmc.BMC, error) {
	quirks := config.Quirks
	var suites []types.CipherSuiteID
	for _, id := range quirks.Suites {
		suites = append(suites, types.CipherSuiteID(id))
	}
	state := bmc.New(bmc.DeviceInfo{DeviceID: 0x20, FirmwareMajor: 1, FirmwareMinor: 0x05, IPMIVersion: 0x02}, GUID(config.Machine),
		hardwareWithConsole(config.Machine), bmc.WithCipherSuites(suites), bmc.WithKG([]byte(quirks.Key)))
	state.Sessions = bmc.NewSessionStoreWithOptions(clock.Real, bmc.WithMaxSessions(cmp.Or(quirks.MaxSessions, bmc.MaxSessions)))
	state.Users = bmc.NewUserStore(bmc.WithMaxUsers(userSlots))
	configureConsole(state, quirks)
	return state, state.Users.Upsert(userID, func(user *bmc.User) error {
		access := bmc.UserChannelAccess{Enabled: true, MaxPrivilege: bmc.PrivilegeLevelAdministrator}
		if quirks.OperatorOnly {
			access.MaxPrivilege = bmc.PrivilegeLevelOperator
		}
		user.Name, user.Enabled, user.ChannelAccess[lanChannel] = config.Username, true, access
		user.SetPassword([]byte(config.Password))
		return nil
	})
}

// Address is where the BMC listens, such as ipmi://127.0.0.1:41623.
func (b *BMC) Address() string { return "ipmi://" + b.socket.LocalAddr().String() }

// OpenSessions counts the sessions that have logged in and not ended.
func (b *BMC) OpenSessions() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forgetEndedSessions()
	return len(b.sessions)
}

// UsedSlots counts open sessions and unfinished logins. A client that never got
// the first reply of a login cannot free its slot.
func (b *BMC) UsedSlots() int { return b.state.Sessions.Count() }

// FailedLogins counts the logins that ended on a wrong name or password, or on the lock.
func (b *BMC) FailedLogins() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failedLogins
}

// SetPassword changes the password for later logins.
func (b *BMC) SetPassword(password string) {
	_ = b.state.Users.Update(userID, func(user *bmc.User) error { // Start made this user
		user.SetPassword([]byte(password))
		return nil
	})
}

// SetSilent makes the BMC ignore every datagram, as one with IPMI over LAN switched off does.
func (b *BMC) SetSilent(silent bool) { b.silent.Store(silent) }

// SkipMinute simulates an idle minute: sessions end, boot flags expire unless
// they are kept, and a locked account is released.
func (b *BMC) SkipMinute() {
	b.mu.Lock()
	for _, id := range b.sessions {
		_ = b.state.Sessions.Close(id) // it may have ended already
	}
	b.lockoutCount = 0
	b.mu.Unlock()
	b.expireBootFlags()
}

// Close stops the BMC. It does not wait for a request that the tap is holding.
func (b *BMC) Close() {
	_ = b.server.Close() // a loopback socket has nothing to flush
	<-b.served
}
