package ipmi

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	// A power command's reply is given this many intervals before it is searched for.
	powerCommandIntervals = 6
	// followUps stays within the 16 sequence numbers by which a BMC lets a datagram be overtaken.
	followUps = 10
	// A BMC that ignores this many exact copies of a request, sent over four intervals, drops duplicates.
	duplicateTests = 16
	exactCopies    = 6
)

// fate is what is known of a command that got no reply.
type fate int

const (
	// mayHaveArrived forbids sending the command again.
	mayHaveArrived fate = iota
	// neverArrived means that the BMC has sent nothing that could be its reply.
	neverArrived
	// untraced means that a reply was lost, which may as well have been that of a later request.
	untraced
)

// receipt is a reply's sequence number, and the number of the request that it answers.
type receipt struct {
	sequence uint32
	request  uint8
}

// deliver has a command carried out at most once. The fate counts only if the error is errNoReply.
//
// A BMC that follows the specification drops a datagram that it has seen, so the same bytes are sent again. Others, such as ipmi_sim
// and pyghmi's, carry out every copy. But a BMC numbers the datagrams that it sends, and a gap in those numbers shows a lost reply.
func (s *session) deliver(ctx context.Context, request types.Request, level types.PrivilegeLevel) (fate, error) {
	// Spare copies of the last request may have been answered after the copy whose reply was taken.
	before, spare := s.latest, s.copies-1
	s.received = []receipt{}
	command := s.newCall(request)
	datagram := s.seal(command)
	if _, err := s.exchange(ctx, command, datagram, powerCommandIntervals*s.link.interval); !errors.Is(err, errNoReply) {
		return mayHaveArrived, err
	}
	asked, err := s.followUp(ctx)
	if err != nil {
		return mayHaveArrived, errNoReply
	}
	drops := s.dropsDuplicates(ctx, asked, level)
	traced := s.trace(command, before, spare, asked)
	if !drops {
		return traced, errNoReply
	}
	_, err = repeat(ctx, exactCopies, func() ([]byte, error) { return s.exchange(ctx, command, datagram, s.link.interval) })
	return mayHaveArrived, err
}

// followUp is the requests that were made after a command until one was answered. The first lowers the session's
// privilege level and the others ask for it, so the answer also tells whether the first arrived.
type followUp struct {
	first, last  call
	lastDatagram []byte
	count        uint32
	firstArrived bool
	// reply is the BMC's sequence number of the answer.
	reply uint32
}

func (s *session) followUp(ctx context.Context) (asked followUp, err error) {
	level, err := repeat(ctx, followUps, func() ([]byte, error) {
		asked.count++
		if asked.count == 1 {
			asked.first = s.newCall(&app.SetSessionPrivilegeLevelRequest{PrivilegeLevel: types.PrivilegeLevelUser})
			asked.last = asked.first
		} else {
			asked.last = s.newCall(&app.SetSessionPrivilegeLevelRequest{PrivilegeLevel: types.PrivilegeLevelUnspecified})
		}
		asked.lastDatagram = s.seal(asked.last)
		// Only the latest is awaited, so a BMC that has become slow needs longer waits.
		return s.exchange(ctx, asked.last, asked.lastDatagram, time.Duration(asked.count)*s.link.interval)
	})
	asked.reply = s.latest
	asked.firstArrived = len(level) > 0 && types.PrivilegeLevel(level[0]&0x0f) == types.PrivilegeLevelUser
	if _, refused := errors.AsType[refusal](err); refused {
		return asked, nil // a refusal has a sequence number too
	}
	return asked, err
}

// dropsDuplicates finds that out with the last follow-up. If it is true, the session has its privilege level again.
func (s *session) dropsDuplicates(ctx context.Context, asked followUp, level types.PrivilegeLevel) bool {
	replies := 0
	for range duplicateTests {
		if _, err := s.exchange(ctx, asked.last, asked.lastDatagram, 4*s.link.interval/duplicateTests); !errors.Is(err, errNoReply) {
			replies++
		}
	}
	// One may be the network's copy of the first reply.
	if replies > 1 {
		return false
	}
	// The silence shows nothing if the network has failed meanwhile, or if the BMC's numbers show lost replies.
	_, err := s.send(ctx, &app.SetSessionPrivilegeLevelRequest{PrivilegeLevel: level}, followUps-int(asked.count)+1)
	return err == nil && s.latest != asked.reply && s.latest-asked.reply <= s.copies
}

// trace accounts for the datagrams that the BMC has sent between the reply before a command and that to its follow-up.
func (s *session) trace(command call, before, spare uint32, asked followUp) fate {
	answered := func(c call) bool {
		return slices.ContainsFunc(s.received, func(r receipt) bool { return r.request == c.number })
	}
	// Some BMCs do not count.
	if sent := asked.reply - before; sent == 0 || sent > requestNumbers || answered(command) {
		return mayHaveArrived
	}
	var missing uint32
	for sequence := before + 1; sequence != asked.reply; sequence++ {
		if !slices.ContainsFunc(s.received, func(r receipt) bool { return r.sequence == sequence }) {
			missing++
		}
	}
	if asked.firstArrived && !answered(asked.first) && missing > 0 {
		missing--
	}
	switch others := spare + max(asked.count, 2) - 2; {
	case missing == 0:
		return neverArrived
	case missing <= others:
		return untraced
	default:
		return mayHaveArrived
	}
}
