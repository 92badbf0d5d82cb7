package machine

import "time"

// Startup simulates what follows the installer's report: it finishes, reboots, and the installed system comes up.
type Startup struct {
	// FinishTime is how long the installer runs after its report. Negative means until Advance.
	FinishTime time.Duration
	// BootTime is how long the installed system takes to come up. Negative means until Advance.
	BootTime time.Duration
	// InstallerAnswers makes the installer open the machine's port too, as one with an SSH server does.
	InstallerAnswers bool
}

// Service is what others see of a machine over the network. Its methods must not call the machine.
type Service interface {
	// SetOpen opens or closes the machine's port.
	SetOpen(open bool)
	// CheckIn is called each time that the installed system has come up.
	CheckIn(mac string)
}

// Phase is how far a machine with a Startup has come since the installer's report or its last boot from disk.
type Phase string

// Idle covers a machine that is off, installing, or unable to boot.
const (
	Idle      Phase = ""
	Finishing Phase = "finishing"
	Booting   Phase = "booting"
	Up        Phase = "up"
)

// Phase returns the machine's phase.
func (m *Machine) Phase() (phase Phase) {
	m.with(func() { phase = m.phase })
	return phase
}

// Advance ends the phase Finishing or Booting now.
func (m *Machine) Advance() { m.with(m.advance) }

// SetStartup changes Config.Startup for phases that start later.
func (m *Machine) SetStartup(startup Startup) { m.with(func() { m.Startup = &startup }) }

// SetBroken changes Config.Broken for later boots.
func (m *Machine) SetBroken(broken bool) { m.with(func() { m.Broken = broken }) }

// BreakNextInstall makes the next install to start report success, and leave a system that does not boot.
func (m *Machine) BreakNextInstall() { m.with(func() { m.breakNextInstall = true }) }

// enter starts a phase that ends by itself after the duration, unless that is negative.
func (m *Machine) enter(phase Phase, duration time.Duration) {
	if m.phaseTimer != nil {
		m.phaseTimer.Stop()
	}
	m.phase = phase
	m.phaseTimer = nil
	if duration < 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(duration, func() {
		m.with(func() {
			if m.phaseTimer == timer {
				m.advance()
			}
		})
	})
	m.phaseTimer = timer
}

func (m *Machine) advance() {
	switch {
	case m.phase == Finishing:
		m.stopSystem()
		m.boot()
	case m.phase == Booting && (m.Broken || m.unbootable):
		m.stopSystem()
		m.Log.add(m.Name, BootFailed)
	case m.phase == Booting:
		m.enter(Up, -1)
		m.Log.add(m.Name, SystemUp)
		m.setPortOpen(true)
		if m.Service != nil {
			m.Service.CheckIn(m.MAC)
		}
	}
}

func (m *Machine) bootDisk() {
	m.Log.add(m.Name, BootDisk)
	m.firmware.noteDiskBoot(m.data && !m.Broken && !m.unbootable)
	if m.Startup != nil && m.data {
		m.enter(Booting, m.Startup.BootTime)
	}
}

// interrupt stops whatever runs, as a reset or a loss of power does.
func (m *Machine) interrupt() {
	if m.stopBIOS() {
		m.Log.add(m.Name, BIOSInterrupted)
	}
	if m.phase == Finishing {
		m.spoilInstall()
	}
	m.abortInstall()
	m.stopSystem()
}

func (m *Machine) spoilInstall() {
	m.unbootable = true
	m.Log.add(m.Name, InstallSpoiled)
}

func (m *Machine) stopSystem() {
	m.enter(Idle, -1)
	m.setPortOpen(false)
}

func (m *Machine) setPortOpen(open bool) {
	if m.Service != nil {
		m.Service.SetOpen(open)
	}
}
