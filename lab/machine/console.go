package machine

import (
	"io"
	"sync"
)

// FirmwareScreen is what a machine prints on its console as it starts.
const FirmwareScreen = "\x1b[2J\x1b[HLab firmware: starting\r\n"

// Console is a machine's serial port. What is printed while no BMC is attached is lost. The zero value is ready for use.
type Console struct {
	mu  sync.Mutex
	bmc io.Writer
}

// Attach sends later output to a BMC, in place of any earlier one.
func (c *Console) Attach(bmc io.Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bmc = bmc
}

// Write never fails, as a serial port does not.
func (c *Console) Write(output []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bmc != nil {
		_, _ = c.bmc.Write(output)
	}
	return len(output), nil
}

// Print is Write for a text.
func (c *Console) Print(text string) { _, _ = io.WriteString(c, text) }
