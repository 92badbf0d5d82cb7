package relay

import (
	"sync/atomic"
	"testing"
)

func TestImpairmentLosesAndDuplicatesAtItsRates(t *testing.T) {
	const total = 10000
	var delivered atomic.Int32
	lost, network := 0, Impairment{Loss: 0.2}.Network(1)
	for range total {
		before := delivered.Load()
		network(Datagram{Deliver: func([]byte) { delivered.Add(1) }})
		if delivered.Load() == before {
			lost++
		}
	}
	if lost < 1800 || lost > 2200 {
		t.Errorf("lost %d of %d datagrams, want about a fifth", lost, total)
	}

	copies := make(chan []byte, 2)
	Impairment{Duplicate: 1, Delay: 1}.Network(1)(Datagram{Data: []byte("x"), Deliver: func(data []byte) { copies <- data }})
	if got := string(<-copies) + string(<-copies); got != "xx" {
		t.Errorf("got %q, want two copies", got)
	}
}
