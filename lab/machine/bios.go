package machine

import (
	"maps"
	"slices"
	"time"
)

// The events of a start at which BIOS settings are staged.
const (
	// BIOSApplied is followed by a restart that the firmware makes by itself, which uses up a one-time override.
	BIOSApplied Kind = "bios_applied"
	// BIOSInterrupted is firmware that lost its power while it was applying settings. They stay staged.
	BIOSInterrupted Kind = "bios_interrupted"
)

// BIOS is a machine's firmware settings.
type BIOS struct {
	Attributes   map[string]string
	SecureBoot   bool
	NetworkFirst bool
}

// Equal compares every setting.
func (b BIOS) Equal(other BIOS) bool {
	return maps.Equal(b.Attributes, other.Attributes) && b.SecureBoot == other.SecureBoot && b.NetworkFirst == other.NetworkFirst
}

func (b BIOS) clone() BIOS {
	b.Attributes = maps.Clone(b.Attributes)
	return b
}

// BIOSStatus is how a machine's settings stand.
type BIOSStatus struct {
	// Next is what the next start leaves. It equals Current if nothing is staged.
	Current, Next BIOS
	// Applying is true while the firmware works on the staged settings.
	Applying bool
	// Runs counts the starts that have applied settings, and Refused has the attributes that the last one dropped.
	Runs    int
	Refused []string
}

type biosState struct {
	attributes map[string]string
	secureBoot bool
	staged     *BIOS
	refuses    []string
	refused    []string
	runs       int
	applying   bool
	timer      *time.Timer
}

func factoryAttributes() map[string]string {
	return map[string]string{"LogicalProc": "Enabled", "PowerProfile": "Balanced", "BootDelay": "5", "SriovEnabled": "false"}
}

func (m *Machine) currentBIOS() BIOS {
	if m.bios.attributes == nil {
		m.bios.attributes = factoryAttributes()
	}
	return BIOS{Attributes: maps.Clone(m.bios.attributes), SecureBoot: m.bios.secureBoot, NetworkFirst: m.NetworkFirst}
}

func (m *Machine) setBIOS(settings BIOS) {
	m.bios.attributes, m.bios.secureBoot, m.NetworkFirst = settings.Attributes, settings.SecureBoot, settings.NetworkFirst
}

// BIOS returns the settings in effect and those that are staged.
func (m *Machine) BIOS() BIOSStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := BIOSStatus{Current: m.currentBIOS(), Next: m.currentBIOS(), Applying: m.bios.applying, Runs: m.bios.runs, Refused: m.bios.refused}
	if m.bios.staged != nil {
		status.Next = m.bios.staged.clone()
	}
	return status
}

// StageBIOS edits what the next start leaves.
func (m *Machine) StageBIOS(edit func(*BIOS)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bios.staged == nil {
		m.bios.staged = new(m.currentBIOS())
	}
	edit(m.bios.staged)
	if m.bios.staged.Equal(m.currentBIOS()) {
		m.bios.staged = nil
	}
}

// ChangeBIOS edits the settings in effect, as someone at the setup menu does. That discards what is staged.
func (m *Machine) ChangeBIOS(edit func(*BIOS)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	settings := m.currentBIOS()
	edit(&settings)
	m.setBIOS(settings)
	m.bios.staged = nil
}

// RefuseBIOS makes the firmware drop every change of these attributes, and of no others.
func (m *Machine) RefuseBIOS(attributes ...string) { m.with(func() { m.bios.refuses = attributes }) }

// SetBIOSTime changes Config.BIOSTime for later starts.
func (m *Machine) SetBIOSTime(duration time.Duration) { m.with(func() { m.BIOSTime = duration }) }

// FinishBIOS ends the firmware's work on staged settings, if it is at that, now.
func (m *Machine) FinishBIOS() { m.with(m.finishBIOS) }

// beginBIOS reports whether this start is spent on staged settings.
func (m *Machine) beginBIOS() bool {
	if m.bios.staged == nil {
		return false
	}
	m.bios.applying, m.firmware.progress = true, TestingMemory
	if !m.override.Persistent {
		m.override = Override{}
	}
	switch {
	case m.BIOSTime == 0:
		m.finishBIOS()
	case m.BIOSTime > 0:
		var timer *time.Timer
		timer = time.AfterFunc(m.BIOSTime, func() {
			m.with(func() {
				if m.bios.timer == timer {
					m.finishBIOS()
				}
			})
		})
		m.bios.timer = timer
	}
	return true
}

func (m *Machine) finishBIOS() {
	if !m.stopBIOS() {
		return
	}
	m.bios.refused = nil
	if next := m.bios.staged; next != nil {
		for _, name := range slices.Sorted(slices.Values(m.bios.refuses)) {
			if next.Attributes[name] != m.bios.attributes[name] {
				next.Attributes[name] = m.bios.attributes[name]
				m.bios.refused = append(m.bios.refused, name)
			}
		}
		m.setBIOS(*next)
	}
	m.bios.staged = nil
	m.bios.runs++
	m.Log.add(m.Name, BIOSApplied)
	m.boot()
}

// stopBIOS reports whether the firmware was applying settings.
func (m *Machine) stopBIOS() bool {
	if m.bios.timer != nil {
		m.bios.timer.Stop()
	}
	wasApplying := m.bios.applying
	m.bios.applying, m.bios.timer = false, nil
	return wasApplying
}
