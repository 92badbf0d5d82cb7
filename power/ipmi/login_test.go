package ipmi_test

import (
	"context"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/relay"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
	"terraform-provider-foreman/power/ipmi"
)

func TestBMCsThatWorkWithNoSetting(t *testing.T) {
	t.Parallel()
	each(t, map[string]ipmibmc.Quirks{
		"only suite 3":                    {Suites: []int{3}},
		"only suite 17":                   {Suites: []int{17}},
		"silent about suite 17":           {Suites: []int{3}, IgnoresOtherSuites: true},
		"silent about its suites":         {IgnoresSuiteQuery: true},
		"one session slot":                {MaxSessions: 1},
		"slower than the resend interval": {MaxSessions: 1, Latency: 150 * time.Millisecond},
		"operator account":                {OperatorOnly: true},
		"commands need an administrator":  {NeedsAdministrator: true},
		"one level for the whole login":   {NeedsOneLevel: true, OperatorOnly: true},
		"locks at the first failure":      {LockAfter: 1},
		"busy, full and starting up":      {Busy: []uint8{0xc0, 0xc4, 0xd2}},
		"no persistent boot device":       {RefusesPersistence: true},
		"boot flags always lapse":         {RefusesToKeepBootFlags: true},
		"times out on boot flags":         {BootFlagsTimeOut: true},
		"drops the EFI bit":               {DropsEFIBit: true},
	}, func(t *testing.T, quirks ipmibmc.Quirks) {
		r := embedded(t, quirks)
		r.bootFromNetwork(pxe)
		expect.Equal(t, "failed logins", r.bmc.FailedLogins(), 0)
		acctest.Eventually(t, "no session is open", func() bool { return r.bmc.OpenSessions() == 0 })
	})
}

func TestLoginsThatCannotWork(t *testing.T) {
	t.Parallel()
	type refusal struct {
		quirks   ipmibmc.Quirks
		settings power.Endpoint
		words    string
		causes   []error
	}
	offers := func(suites ...int) ipmibmc.Quirks { return ipmibmc.Quirks{Suites: suites} }
	hasKey := ipmibmc.Quirks{Key: "another secret"}
	unsupported := []error{power.ErrUnsupported}
	wrongSuite := []error{power.ErrUnsupported, power.ErrCipherSuite}
	wrongKey := []error{power.ErrLogin, power.ErrWrongKey}
	each(t, map[string]refusal{
		"17 pinned, 3 offered":     {offers(3), power.Endpoint{CipherSuite: 17}, "refuses cipher suite 17", wrongSuite},
		"3 pinned, 17 offered":     {offers(17), power.Endpoint{CipherSuite: 3}, "refuses cipher suite 3", wrongSuite},
		"only weak suites":         {offers(0, 1, 2), power.Endpoint{}, "no weaker one", unsupported},
		"only IPMI 1.5":            {ipmibmc.Quirks{OnlyIPMI15: true}, power.Endpoint{}, "only IPMI 1.5", unsupported},
		"a BMC key":                {hasKey, power.Endpoint{}, "requires its own key", []error{power.ErrLogin, power.ErrKeyRequired}},
		"another BMC key":          {hasKey, power.Endpoint{Key: power.Key{1}}, "another key", wrongKey},
		"a key that the BMC lacks": {ipmibmc.Quirks{}, power.Endpoint{Key: power.Key{1}}, "another key", wrongKey},
		"level too high": {
			ipmibmc.Quirks{OperatorOnly: true}, power.Endpoint{Privilege: power.Administrator},
			"at administrator level", []error{power.ErrLogin, power.ErrPrivilegeRefused},
		},
		"unknown suite": {settings: power.Endpoint{CipherSuite: 1}, words: "choose 17 or 3"},
		"unknown level": {settings: power.Endpoint{Privilege: "root"}, words: "choose operator or administrator"},
	}, func(t *testing.T, test refusal) {
		r := embedded(t, test.quirks)
		r.endpoint.CipherSuite, r.endpoint.Privilege, r.endpoint.Key = test.settings.CipherSuite, test.settings.Privilege, test.settings.Key
		expect.Error(t, r.failToOpen(), test.words, test.causes...)
		acctest.Eventually(t, "no session is open", func() bool { return r.bmc.OpenSessions() == 0 })
	})
}

func TestSuite17IsPreferredAndAPinIsKept(t *testing.T) {
	t.Parallel()
	const algorithmAt = 28 // of authentication, in an Open Session datagram
	type choice struct {
		pin       int
		algorithm byte
	}
	each(t, map[string]choice{"no pin": {0, 3}, "17": {17, 3}, "3": {3, 1}}, func(t *testing.T, test choice) {
		r := plain(t)
		r.endpoint.CipherSuite = test.pin
		asked := make(chan byte, 100)
		r.through(func(datagram relay.Datagram) {
			if datagram.Data[5] == 0x10 {
				asked <- datagram.Data[algorithmAt]
			}
			datagram.Deliver(datagram.Data)
		})
		r.open()
		expect.Equal(t, "algorithm", <-asked, test.algorithm)
	})
}

func TestABMCCannotSwapInAWeakerSuite(t *testing.T) {
	t.Parallel()
	r := plain(t)
	r.through(func(datagram relay.Datagram) {
		if datagram.Data[5] == 0x11 {
			datagram.Data[48] = 0 // no encryption
		}
		datagram.Deliver(datagram.Data)
	})
	expect.Error(t, r.failToOpen(), "no weaker one", power.ErrUnsupported)
	expect.Equal(t, "uses of the password", r.count("rakp-1"), 0)
}

func TestWrongCredentialsAreTriedOnce(t *testing.T) {
	onBothBMCs(t, func(t *testing.T, r *rig) {
		right := r.endpoint
		r.endpoint.Password = "wrong"
		expect.Error(t, r.failToOpen(), "password is wrong", power.ErrLogin)
		r.endpoint = right
		r.endpoint.Username = "nobody"
		expect.Error(t, r.failToOpen(), "user name", power.ErrLogin)
		if r.bmc != nil {
			acctest.Eventually(t, "both failures are counted", func() bool { return r.bmc.FailedLogins() >= 2 })
			expect.Equal(t, "failed logins", r.bmc.FailedLogins(), 2)
		}
		r.endpoint = right
		wantState(t, r.open(), power.Off)
	})
}

// ipmi_sim has 63 slots, and keeps an unfinished login for half a minute.
func TestFailedLoginsFreeTheirSlots(t *testing.T) {
	t.Parallel()
	r := simulated(t)
	r.endpoint.Password = "wrong"
	for range 70 {
		expect.Error(t, r.failToOpen(), "password is wrong", power.ErrLogin)
	}
}

func TestCredentialsAreNeverCutShort(t *testing.T) {
	t.Parallel()
	r := plain(t)
	longest := strings.Repeat("p", 20)
	r.bmc.SetPassword(longest)
	r.endpoint.Password = longest + "p"
	expect.Error(t, r.failToOpen(), "at most 20 bytes")
	r.endpoint.Username, r.endpoint.Password = strings.Repeat("u", 17), longest
	expect.Error(t, r.failToOpen(), "at most 16 bytes")
	expect.Equal(t, "requests", r.count(""), 0)
	r.endpoint.Username = username
	wantState(t, r.open(), power.Off)
}

func TestALockedAccountIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	r := embedded(t, ipmibmc.Quirks{LockAfter: 1})
	r.endpoint.Timeout, r.endpoint.Password = time.Minute, "wrong"
	expect.Error(t, r.failToOpen(), "password is wrong", power.ErrLogin)
	r.endpoint.Password = password
	expect.Error(t, r.failToOpen(), "locked", power.ErrLogin)
	expect.Equal(t, "failed logins", r.bmc.FailedLogins(), 2)
	r.bmc.SkipMinute()
	wantState(t, r.open(), power.Off)
}

func TestAPasswordChangedBetweenSessionsStopsTheCommand(t *testing.T) {
	t.Parallel()
	r := plain(t)
	controller := r.open()
	expect.NoError(t, controller.PowerOn(t.Context()))
	r.bmc.SetPassword("rotated")
	expect.Error(t, controller.ForceOff(t.Context()), "password is wrong", power.ErrLogin, power.ErrNotCarriedOut)
}

func TestAFullBMCIsWaitedFor(t *testing.T) {
	t.Parallel()
	r := embedded(t, ipmibmc.Quirks{MaxSessions: 1})
	holder := r.open()
	r.endpoint.Timeout = brief
	expect.Error(t, r.failToOpen(), "no free session", power.ErrBusy)

	r.endpoint.Timeout = time.Minute
	r.tap.Reset()
	opened := make(chan error)
	go func() {
		controller, err := ipmi.Open(t.Context(), r.endpoint)
		if err == nil {
			err = controller.Close()
		}
		opened <- err
	}()
	acctest.Eventually(t, "the login has been turned away", func() bool { return r.count("open-session") > 1 })
	expect.NoError(t, holder.Close())
	expect.NoError(t, <-opened)
}

func TestNoAnswer(t *testing.T) {
	t.Parallel()
	r := plain(t)
	r.endpoint.Timeout = brief
	r.bmc.SetSilent(true)
	expect.Error(t, r.failToOpen(), "IPMI over LAN", power.ErrUnreachable)
}

func TestAClosedPortFailsAtOnce(t *testing.T) {
	t.Parallel()
	// A socket that is connected elsewhere keeps the port from other tests, and refuses as a closed port does.
	r := plain(t)
	holder, err := net.Dial("udp", r.endpoint.Address.HostPort())
	expect.NoError(t, err)
	defer func() { expect.NoError(t, holder.Close()) }()
	r.point("ipmi://" + holder.LocalAddr().String())
	r.endpoint.Timeout = time.Hour
	expect.Error(t, r.failToOpen(), "IPMI over LAN", power.ErrUnreachable)
}

func TestAnInterruptAtAnyStepOfALoginLeavesNothingOpen(t *testing.T) {
	t.Parallel()
	steps := map[string]string{}
	for _, step := range []string{"get-channel-authentication", "open-session", "rakp-1", "rakp-3", "set-session-privilege"} {
		steps[step] = step
	}
	each(t, steps, func(t *testing.T, step string) {
		r := plain(t)
		r.endpoint.Timeout = time.Minute
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r.tap.Inject(func(request fault.Request) fault.Fault {
			if strings.HasPrefix(request.Path, step) {
				cancel()
			}
			return fault.None
		})
		// The last reply can overtake the interrupt.
		if controller, err := ipmi.Open(ctx, r.endpoint); err == nil {
			expect.NoError(t, controller.Close())
		} else {
			expect.Error(t, err, "canceled", context.Canceled)
		}
		expect.Equal(t, "interrupted", ctx.Err(), context.Canceled)
		expect.Equal(t, "used slots", r.bmc.UsedSlots(), 0)
	})
}

// It is not parallel, because it counts what the whole process holds.
func TestNothingIsLeftInTheProcess(t *testing.T) {
	held := func() int {
		descriptors, _ := os.ReadDir("/dev/fd") // none where the system does not list them
		return len(descriptors) + runtime.NumGoroutine()
	}
	r := plain(t)
	before := held()
	for range 20 {
		r.endpoint.Password = password
		controller := r.open()
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		expect.Error(t, controller.PowerOn(ctx), "canceled", context.Canceled, power.ErrNotCarriedOut)
		expect.NoError(t, controller.Close())
		_, err := controller.State(t.Context())
		expect.Error(t, err, "closed")
		r.endpoint.Password = "wrong"
		expect.Error(t, r.failToOpen(), "password is wrong", power.ErrLogin)
	}
	// Checked at once too, because the garbage collector would close a forgotten socket.
	if after := held(); after >= before+20 {
		t.Fatalf("the process holds %d descriptors and goroutines, up from %d", after, before)
	}
	acctest.Eventually(t, "all is released", func() bool { return held() <= before+1 && r.bmc.OpenSessions() == 0 })
	r.wantEvents()
}
