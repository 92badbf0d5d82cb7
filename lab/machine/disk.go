package machine

// InstalledBootEntry is the firmware boot entry that a finished install makes.
const InstalledBootEntry = "LabOS"

// HasData reports whether the disk holds data.
func (m *Machine) HasData() (data bool) {
	m.with(func() { data = m.data })
	return data
}

// SetData fills the disk or makes it blank. It leaves the boot entry alone, and is not counted by Erasures.
func (m *Machine) SetData(data bool) { m.with(func() { m.data = data }) }

// Erasures counts the installs that started on a disk that held data.
func (m *Machine) Erasures() (count int) {
	m.with(func() { count = m.erasures })
	return count
}

// BootEntry is the name of the installed system's entry in the firmware, or "" if there is none.
// It is stored on the board, so erasing the disk does not remove it.
func (m *Machine) BootEntry() (name string) {
	m.with(func() { name = m.bootEntry })
	return name
}

// SetBootEntry replaces the installed system's boot entry, or removes it with "".
func (m *Machine) SetBootEntry(name string) { m.with(func() { m.bootEntry = name }) }

func (m *Machine) erase() {
	if m.data {
		m.erasures++
	}
	m.data = false
}
