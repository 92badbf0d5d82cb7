package ipmi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"time"

	"terraform-provider-foreman/power"
)

// longestInterval keeps a slow reply from slowing every later request.
const longestInterval = 3 * time.Second

// link is the socket. It is read only by the goroutine that waits for a reply.
type link struct {
	conn net.Conn
	// interval is how long a reply may take before it counts as lost.
	interval time.Duration
	// shortest is the least that interval can be, and fastest the quickest round trip so far.
	shortest, fastest time.Duration
	path              *path
	used              bool
	// tag numbers the messages of all logins, so that a late refusal of one cannot be mistaken for another's.
	tag    uint8
	buffer [1024]byte
}

func dial(ctx context.Context, endpoint power.Endpoint, path *path) (*link, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "udp", endpoint.Address.HostPort())
	if err != nil {
		if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errNoReply) {
			return nil, cause
		}
		return nil, unreachable(err)
	}
	interval := min(max(endpoint.TimeoutOrDefault()/40, 100*time.Millisecond), time.Second)
	return &link{conn: conn, path: path, interval: interval, shortest: interval, fastest: longestInterval, tag: uint8(rand.Uint32())}, nil
}

// onNewPort returns a link to the same address, with what this one has learnt about it.
func (l *link) onNewPort() (*link, error) {
	conn, err := net.Dial("udp", l.conn.RemoteAddr().String())
	if err != nil {
		return nil, unreachable(err)
	}
	return &link{conn: conn, path: l.path, interval: l.interval, shortest: l.shortest, fastest: l.fastest, tag: l.tag}, nil
}

// noteRoundTrip suits the interval to a slow BMC. Only the quickest reply counts, since the network may have held up the others.
func (l *link) noteRoundTrip(took time.Duration) {
	l.fastest = min(l.fastest, took)
	l.interval = min(max(l.shortest, 3*l.fastest/2), longestInterval)
}

// exchange sends one datagram and waits for one that accept takes, dropping all others.
func (l *link) exchange(ctx context.Context, datagram []byte, wait time.Duration, accept func([]byte) bool) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	l.used = true
	if _, err := l.conn.Write(datagram); err != nil {
		return unreachable(err)
	}
	return l.receive(ctx, wait, accept)
}

// receive waits for a datagram that accept takes, dropping all others.
func (l *link) receive(ctx context.Context, wait time.Duration, accept func([]byte) bool) error {
	defer context.AfterFunc(ctx, func() { _ = l.conn.SetReadDeadline(time.Now()) })()
	for deadline := time.Now().Add(wait); time.Now().Before(deadline); {
		// In this order, so that the new deadline cannot hide a cancellation.
		if err := l.conn.SetReadDeadline(deadline); err != nil {
			return unreachable(err)
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		size, err := l.conn.Read(l.buffer[:])
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return unreachable(err)
		}
		if err == nil && accept(l.buffer[:size:size]) {
			l.path.lastReply.Store(new(time.Now()))
			return nil
		}
		l.path.unreliable.Store(true)
	}
	return errNoReply
}

// unreachable describes a failure of the socket, such as a closed port or an unknown name.
func unreachable(err error) error {
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err // leaves out the local port
	}
	return fmt.Errorf("%w (%w): %s", power.ErrUnreachable, err, unreachableAdvice)
}
