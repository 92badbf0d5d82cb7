// Package relay puts a bad network between UDP clients and a server on loopback.
package relay

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// Datagram is one datagram in flight.
type Datagram struct {
	Data     []byte
	ToServer bool
	// Deliver sends bytes to where the datagram was going. It may be called at any time, any number of times.
	Deliver func([]byte)
}

// Network decides what happens to each datagram. It is never called concurrently.
type Network func(Datagram)

// Impairment holds the probability of each fault, in each direction. Delays also reorder.
type Impairment struct {
	Loss, Duplicate, Delay float64
	MaxDelay               time.Duration
}

// Network makes its choices from seed. A copy is delayed half of the time.
func (w Impairment) Network(seed uint64) Network {
	random := rand.New(rand.NewPCG(seed, 0))
	send := func(datagram Datagram, delayChance float64) {
		if random.Float64() >= delayChance {
			datagram.Deliver(datagram.Data)
			return
		}
		time.AfterFunc(time.Duration(random.Float64()*float64(w.MaxDelay)), func() { datagram.Deliver(datagram.Data) })
	}
	return func(datagram Datagram) {
		if random.Float64() < w.Loss {
			return
		}
		send(datagram, w.Delay)
		if random.Float64() < w.Duplicate {
			send(datagram, 0.5)
		}
	}
}

// Relay is one running relay.
type Relay struct {
	front   *net.UDPConn
	server  *net.UDPAddr
	running sync.WaitGroup

	mu      sync.Mutex
	network Network
}

// Start listens on a free loopback port, and relays to the server at a loopback HOST:PORT.
func Start(server string, network Network) (*Relay, error) {
	target, err := netip.ParseAddrPort(server)
	if err != nil || !target.Addr().IsLoopback() {
		return nil, errors.New("a relay's server must be a loopback address with a port")
	}
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	r := &Relay{front: front, server: net.UDPAddrFromAddrPort(target), network: network}
	r.running.Go(r.serveClients)
	return r, nil
}

// HostPort is where clients reach the relay.
func (r *Relay) HostPort() string { return r.front.LocalAddr().String() }

// Close drops the datagrams that are still in flight.
func (r *Relay) Close() {
	_ = r.front.Close() // a loopback socket has nothing to flush
	r.running.Wait()
}

// serveClients gives each client a socket of its own towards the server.
func (r *Relay) serveClients() {
	backs := map[netip.AddrPort]*net.UDPConn{}
	receive(r.front, func(data []byte, client netip.AddrPort) {
		back := backs[client]
		if back == nil {
			var err error
			back, err = net.DialUDP("udp", nil, r.server)
			if err != nil {
				return
			}
			backs[client] = back
			r.running.Go(func() { r.serveReplies(back, client) })
		}
		r.pass(Datagram{Data: data, ToServer: true, Deliver: func(data []byte) { _, _ = back.Write(data) }})
	})
	for _, back := range backs {
		_ = back.Close()
	}
}

func (r *Relay) serveReplies(back *net.UDPConn, client netip.AddrPort) {
	receive(back, func(data []byte, _ netip.AddrPort) {
		r.pass(Datagram{Data: data, Deliver: func(data []byte) { _, _ = r.front.WriteToUDPAddrPort(data, client) }})
	})
}

func (r *Relay) pass(datagram Datagram) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.network(datagram)
}

func receive(conn *net.UDPConn, handle func(data []byte, from netip.AddrPort)) {
	buffer := make([]byte, 2048)
	for {
		size, from, err := conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			handle(slices.Clone(buffer[:size]), from)
		}
	}
}
