package machine

import (
	"slices"
	"time"
)

// SELEntry is an entry of the event log that a machine's BMC keeps.
type SELEntry struct {
	Time time.Time
	// SensorType and Offset are IPMI's codes for a sensor-specific event. The rest is how Redfish shows it.
	SensorType, Offset        byte
	Sensor, Message, Severity string
}

// The entries that the lab knows.
var (
	NoBootableMedia   = SELEntry{SensorType: 0x1e, Offset: 0, Sensor: "Boot Error", Message: "No bootable media.", Severity: "Critical"}
	DiskBootCompleted = SELEntry{SensorType: 0x1f, Offset: 1, Sensor: "Base OS Boot/Installation Status", Message: "C: boot completed.", Severity: "OK"}
	PXEBootCompleted  = SELEntry{SensorType: 0x1f, Offset: 2, Sensor: "Base OS Boot/Installation Status", Message: "PXE boot completed.", Severity: "OK"}
	MemoryError       = SELEntry{SensorType: 0x0c, Offset: 1, Sensor: "Memory", Message: "Uncorrectable ECC error.", Severity: "Critical"}
	PowerButton       = SELEntry{SensorType: 0x14, Offset: 0, Sensor: "Button/Switch", Message: "Power Button pressed.", Severity: "OK"}
)

// BootProgress is a value of Redfish's BootProgress.LastState.
type BootProgress string

// A machine that has found nothing to boot stays at HardwareReady.
const (
	NotBooting    BootProgress = "None"
	TestingMemory BootProgress = "MemoryInitializationStarted"
	InSetup       BootProgress = "SetupEntered"
	HardwareReady BootProgress = "SystemHardwareInitializationComplete"
	OSRunning     BootProgress = "OSRunning"
)

// firmware is what a machine tells its BMC.
type firmware struct {
	sel       []SELEntry
	logsBoots bool
	progress  BootProgress
	stopAt    BootProgress
}

// SEL returns the BMC's event log, oldest first.
func (m *Machine) SEL() (entries []SELEntry) {
	m.with(func() { entries = slices.Clone(m.firmware.sel) })
	return entries
}

// AddToSEL logs the entries, with the present time.
func (m *Machine) AddToSEL(entries ...SELEntry) {
	m.with(func() {
		for _, entry := range entries {
			m.firmware.log(entry)
		}
	})
}

// LogBoots makes the firmware log how each boot ends. Most real firmware does not.
func (m *Machine) LogBoots() { m.with(func() { m.firmware.logsBoots = true }) }

// StopBootsAt makes every later boot hang at that step, before it tries any device. "" ends that.
func (m *Machine) StopBootsAt(step BootProgress) { m.with(func() { m.firmware.stopAt = step }) }

// BootProgress is how far the latest boot has come.
func (m *Machine) BootProgress() BootProgress {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.on {
		return NotBooting
	}
	return m.firmware.progress
}

func (f *firmware) log(entry SELEntry) {
	entry.Time = time.Now().UTC().Truncate(time.Second)
	f.sel = append(f.sel, entry)
}

func (f *firmware) endBoot(progress BootProgress, entry SELEntry) {
	f.progress = progress
	if f.logsBoots {
		f.log(entry)
	}
}

func (f *firmware) noteDiskBoot(bootable bool) {
	if bootable {
		f.endBoot(OSRunning, DiskBootCompleted)
	} else {
		f.endBoot(HardwareReady, NoBootableMedia)
	}
}

func (f *firmware) noteInstallerBoot(device Device) {
	if device == ISO {
		f.progress = OSRunning
	} else {
		f.endBoot(OSRunning, PXEBootCompleted)
	}
}
