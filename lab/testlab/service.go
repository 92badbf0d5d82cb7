package testlab

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// HealthAddress is where every machine answers, each on a port of its own.
const HealthAddress = "127.0.0.1"

// service is a machine's port. While it is open, every HTTP request gets a 200.
type service struct {
	port int
	// reservation is bound to the port and never listens, so that a closed port refuses connections and is given to nobody else.
	reservation int
	checkIn     func(mac string)

	mu     sync.Mutex
	server *http.Server
	socket net.Listener
	ended  bool
}

func newService(checkIn func(mac string)) (*service, error) {
	syscall.ForkLock.RLock()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(socket)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	port, err := reservePort(socket)
	if err != nil {
		_ = unix.Close(socket)
		return nil, err
	}
	return &service{port: port, reservation: socket, checkIn: checkIn}, nil
}

func reservePort(socket int) (int, error) {
	if err := unix.Bind(socket, &unix.SockaddrInet4{Addr: netip.MustParseAddr(HealthAddress).As4()}); err != nil {
		return 0, err
	}
	if err := sharePort(socket); err != nil {
		return 0, err
	}
	address, err := unix.Getsockname(socket)
	bound, ok := address.(*unix.SockaddrInet4)
	if !ok {
		return 0, fmt.Errorf("reading the reserved port: %w", err)
	}
	return bound.Port, nil
}

func sharePort(socket int) error {
	return unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
}

func (s *service) address() string { return fmt.Sprintf("%s:%d", HealthAddress, s.port) }

func (s *service) CheckIn(mac string) { s.checkIn(mac) }

func (s *service) SetOpen(open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case open && s.server == nil && !s.ended:
		s.listen()
	case !open && s.server != nil:
		_ = s.socket.Close() // Serve may not have taken it yet
		_ = s.server.Close()
		s.server = nil
	}
}

func (s *service) listen() {
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(socket uintptr) { _ = sharePort(int(socket)) }) // if that fails, so does Listen
	}}
	socket, err := config.Listen(context.Background(), "tcp4", s.address())
	if err != nil {
		log.Printf("lab: opening a machine's port: %v", err)
		return
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })}
	s.server = server
	s.socket = socket
	go func() { _ = server.Serve(socket) }()
}

func (s *service) close() {
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.SetOpen(false)
	_ = unix.Close(s.reservation)
}

// HealthPort is the machine's port at HealthAddress. It is closed unless the machine has a Startup and is up.
func (n *Node) HealthPort() int { return n.service.port }

// HealthURL is an HTTP URL on HealthPort.
func (n *Node) HealthURL() string { return "http://" + n.service.address() + "/healthz" }
