package machine

// Board is what identifies a machine.
type Board struct{ MAC, Serial, UUID string }

// Board returns the machine's identity. Unlike the fields of Config, it may be read during SwapBoard.
func (m *Machine) Board() (board Board) {
	m.with(func() { board = Board{MAC: m.MAC, Serial: m.Serial, UUID: m.UUID} })
	return board
}

// SwapBoard replaces the system board. The machine ends up off, with its disk, and with no boot entry or override.
// An embedded BMC reports the new identity at once. ipmi_sim keeps the old one.
func (m *Machine) SwapBoard(mac, serial, uuid string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.pendingOff != nil {
		m.pendingOff.Stop()
	}
	if m.on {
		m.cutPower()
	}
	m.MAC, m.Serial, m.UUID = mac, serial, uuid
	m.bootEntry = ""
	m.override = Override{}
}
