package ipmisim

import (
	"io"
	"net"

	"terraform-provider-foreman/lab/machine"
)

// serveConsole offers a machine's serial port on a loopback socket, to which ipmi_sim connects for serial-over-LAN.
func serveConsole(console *machine.Console) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			line, err := listener.Accept()
			if err != nil {
				return
			}
			console.Attach(line)
			_, _ = io.Copy(io.Discard, line) // keystrokes, until ipmi_sim hangs up
			_ = line.Close()
		}
	}()
	return listener, nil
}
