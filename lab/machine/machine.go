// Package machine simulates a server: its power, its disk, its one-time boot override,
// an installer that knows only Foreman's public routes, and the system that it installs.
package machine

import (
	"context"
	"sync"
	"time"
)

// Device is what the firmware boots from.
type Device string

// NoOverride leaves the choice to the machine's own boot order.
const (
	NoOverride Device = ""
	Network    Device = "network"
	ISO        Device = "iso"
	Disk       Device = "disk"
)

// Override is the boot device that a BMC has asked for.
type Override struct {
	Device     Device
	UEFI       bool
	Persistent bool
}

// Config describes one machine.
type Config struct {
	Name, MAC, Serial, UUID string
	// Data makes the disk hold data from the start.
	Data bool
	// NetworkFirst makes the network the first entry of the boot order, as on a VM.
	NetworkFirst bool
	// InstallTime is how long an install takes. Negative means until FinishInstall.
	InstallTime time.Duration
	// BIOSTime is how long the firmware takes to apply staged settings. Negative means until FinishBIOS.
	BIOSTime time.Duration
	// Startup, if nil, ends the simulation at the installer's report and at a boot from disk.
	Startup *Startup
	// Broken keeps every system from coming up.
	Broken bool
	// BreakReinstall makes the first install over data leave a system that does not boot.
	BreakReinstall bool
	// Service may be nil.
	Service Service
	// Foreman is where the installer fetches its template and reports back.
	Foreman Foreman
	Log     *Log
}

// Machine is one simulated server. It starts off, and blank unless Config.Data is set.
type Machine struct {
	Config
	Console Console

	mu             sync.Mutex
	on             bool
	data           bool
	erasures       int
	bootEntry      string
	override       Override
	lastBoot       Override
	media          string
	offDelay       time.Duration
	ignoreShutdown bool
	nextFailure    string
	install        *install
	pendingOff     *time.Timer
	firmware       firmware
	bios           biosState

	wipe                *wipe
	erasedDrives        [Drives]bool
	hasLUN              bool
	seenOn, offOnceSeen bool

	phase            Phase
	phaseTimer       *time.Timer
	unbootable       bool
	breakNextInstall bool
}

// New returns a machine that is off.
func New(config Config) *Machine { return &Machine{Config: config, data: config.Data} }

// IsOn reports whether the machine has power.
func (m *Machine) IsOn() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	on := m.on
	m.seenOn = on
	if m.offOnceSeen {
		m.offOnceSeen = false
		m.beginOff()
	}
	return on
}

// PowerOn starts a machine that is off. What it boots is decided on return.
func (m *Machine) PowerOn() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.on {
		m.on = true
		m.Log.add(m.Name, PowerOn)
		m.boot()
	}
}

// PowerOff cuts the power, after the delay of SetOffDelay.
func (m *Machine) PowerOff() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.beginOff()
}

// Shutdown is a press of the power button, which the OS may ignore.
func (m *Machine) Shutdown() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.ignoreShutdown {
		m.beginOff()
	}
}

// Reset restarts a running machine without a change of power.
func (m *Machine) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.on {
		m.interrupt()
		m.boot()
	}
}

// Close stops any running install, system or pending power-off, and logs nothing.
func (m *Machine) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.abortInstall()
	m.stopSystem()
	m.stopBIOS()
	if m.pendingOff != nil {
		m.pendingOff.Stop()
	}
}

// SetOverride stores a boot override. The next boot uses it up unless it is persistent.
func (m *Machine) SetOverride(override Override) { m.with(func() { m.override = override }) }

// Override is the stored boot override.
func (m *Machine) Override() (override Override) {
	m.with(func() { override = m.override })
	return override
}

// LastBoot is the override that the latest boot used.
func (m *Machine) LastBoot() (override Override) {
	m.with(func() { override = m.lastBoot })
	return override
}

// SetMedia puts an image in the virtual drive, or empties it with "". That spoils an install which runs from the old image.
func (m *Machine) SetMedia(url string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	installerRuns := m.install != nil || m.phase == Finishing
	if m.Startup != nil && installerRuns && m.lastBoot.Device == ISO && m.media != "" && url != m.media {
		m.spoilInstall()
	}
	m.media = url
}

// Media is the image in the virtual drive.
func (m *Machine) Media() (url string) {
	m.with(func() { url = m.media })
	return url
}

// SetOffDelay makes the machine slow to power off.
func (m *Machine) SetOffDelay(delay time.Duration) { m.with(func() { m.offDelay = delay }) }

// IgnoreShutdown makes the OS ignore the power button.
func (m *Machine) IgnoreShutdown(ignore bool) { m.with(func() { m.ignoreShutdown = ignore }) }

// SetInstallTime changes Config.InstallTime for installs that start later.
func (m *Machine) SetInstallTime(duration time.Duration) { m.with(func() { m.InstallTime = duration }) }

// FailNextInstall makes the next install to end report this failure to Foreman.
func (m *Machine) FailNextInstall(log string) { m.with(func() { m.nextFailure = log }) }

func (m *Machine) with(action func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	action()
}

func (m *Machine) beginOff() {
	switch {
	case !m.on || m.pendingOff != nil:
	case m.offDelay == 0:
		m.cutPower()
	default:
		m.pendingOff = time.AfterFunc(m.offDelay, func() { m.with(m.cutPower) })
	}
}

func (m *Machine) cutPower() {
	m.on, m.seenOn, m.offOnceSeen, m.pendingOff = false, false, false, nil
	m.interrupt()
	m.Log.add(m.Name, PowerOff)
}

func (m *Machine) boot() {
	m.Console.Print(FirmwareScreen)
	if m.firmware.stopAt != "" {
		m.firmware.progress = m.firmware.stopAt
		return
	}
	if m.beginBIOS() {
		return
	}
	m.lastBoot = m.override
	if !m.override.Persistent {
		m.override = Override{}
	}
	switch device := m.lastBoot.Device; {
	case device == Network, device == NoOverride && m.NetworkFirst:
		m.Log.add(m.Name, BootNetwork)
	case device == ISO && m.media != "":
		m.Log.add(m.Name, BootISO)
	default:
		m.bootDisk()
		return
	}
	template := m.Foreman.fetchTemplate(context.Background(), m.MAC)
	if m.runWipeScript(template) {
		return
	}
	token, armed := tokenIn(template)
	if !armed {
		m.bootDisk()
		return
	}
	m.firmware.noteInstallerBoot(m.lastBoot.Device)
	m.startInstall(token)
}
