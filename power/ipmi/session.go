package ipmi

import (
	"context"
	"errors"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	// The specification lets a session idle for 60 s, and ipmi_sim for 30 s.
	idleLimit = 20 * time.Second
	// A BMC acknowledges only the first close that reaches it, so a lost
	// acknowledgement costs all the tries.
	closeTries = 6
	closeLimit = 3 * time.Second
	// Request numbers reserved for a power command and the closes.
	spareNumbers = 4
)

type session struct {
	link             *link
	keys             keys
	consoleID, bmcID uint32

	datagrams  uint32
	requests   uint8
	lastReply  time.Time
	unanswered bool
	// unasked, if set, is given the datagrams that arrive during a request and are not IPMI messages.
	unasked func(datagram []byte)
}

func (s *session) expired() bool { return s.unanswered || time.Since(s.lastReply) > idleLimit }

// usable is false before request numbers would be used again, so that no
// delayed reply can be mistaken for the answer to a later request.
func (s *session) usable() bool {
	return !s.expired() && s.requests < requestNumbers-spareNumbers
}

// send sends up to tries copies of a request, and returns the data of the first reply.
func (s *session) send(ctx context.Context, request types.Request, tries int) ([]byte, error) {
	return s.sendWithWait(ctx, request, tries, s.link.interval)
}

func (s *session) sendWithWait(ctx context.Context, request types.Request, tries int, wait time.Duration) ([]byte, error) {
	s.requests++
	number, command := s.requests%requestNumbers, request.Command()
	var answer reply
	accept := func(datagram []byte) bool {
		message, ok := s.keys.unseal(s.consoleID, datagram)
		if ok {
			answer, ok = unpackReply(command, message)
		} else if s.unasked != nil {
			s.unasked(datagram)
		}
		return ok && answer.number == number
	}
	err := errNoReply
	for ; tries > 0 && errors.Is(err, errNoReply) && ctx.Err() == nil; tries-- {
		s.datagrams++
		err = s.link.exchange(ctx, s.keys.seal(s.bmcID, s.datagrams, packRequest(number, request)), wait, accept)
	}
	if err != nil {
		if cause := context.Cause(ctx); cause != nil {
			return nil, cause
		}
		s.unanswered = true
		return nil, err
	}
	s.lastReply, s.unanswered = time.Now(), false
	if answer.code != types.CodeOK {
		return nil, refusal{command, answer.code}
	}
	return answer.data, nil
}

// end logs out, whatever has been cancelled, and reports whether the BMC acknowledged it.
func (s *session) end(tries int) bool {
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	for range triesOnUnspecifiedError {
		_, err := s.send(ctx, &app.CloseSessionRequest{SessionID: s.bmcID}, tries)
		if !isTransient(err) && !hasCode(err, types.CodeUnspecifiedError) {
			return err == nil
		}
	}
	return false
}
