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
	// Request numbers reserved for a power command, the search for its reply, and the closes.
	spareNumbers = 6 + followUps
)

type session struct {
	link             *link
	keys             keys
	consoleID, bmcID uint32

	datagrams  uint32
	requests   uint8
	copies     uint32 // of the latest request
	lastReply  time.Time
	unanswered bool
	// received holds the replies since a power command, and is nil before. latest is the BMC's sequence number of the last reply accepted.
	received []receipt
	latest   uint32
	// unasked, if set, is given the datagrams that arrive during a request and are not IPMI messages.
	unasked func(datagram []byte)
}

func (s *session) expired() bool { return s.unanswered || time.Since(s.lastReply) > idleLimit }

// usable is false before request numbers would be used again, so that no
// delayed reply can be mistaken for the answer to a later request.
func (s *session) usable() bool {
	return !s.expired() && s.requests < requestNumbers-spareNumbers
}

// call is a request whose copies all have one number, so that a reply to any of them answers it.
type call struct {
	request types.Request
	number  uint8
}

func (s *session) newCall(request types.Request) call {
	s.requests++
	s.copies = 0
	return call{request, s.requests % requestNumbers}
}

// seal gives each copy of a call the session's next sequence number, so that no BMC takes it for a duplicate.
func (s *session) seal(c call) []byte {
	s.datagrams++
	s.copies++
	return s.keys.seal(s.bmcID, s.datagrams, packRequest(c.number, c.request))
}

// send sends up to tries copies of a request, and returns the data of the first reply.
func (s *session) send(ctx context.Context, request types.Request, tries int) ([]byte, error) {
	c := s.newCall(request)
	return repeat(ctx, tries, func() ([]byte, error) { return s.exchange(ctx, c, s.seal(c), s.link.interval) })
}

// repeat makes an exchange until it is answered.
func repeat(ctx context.Context, tries int, exchange func() ([]byte, error)) ([]byte, error) {
	for ; ; tries-- {
		data, err := exchange()
		if tries == 1 || !errors.Is(err, errNoReply) || ctx.Err() != nil {
			return data, err
		}
	}
}

// exchange sends one datagram of a call, and returns the data of the reply.
func (s *session) exchange(ctx context.Context, c call, datagram []byte, wait time.Duration) ([]byte, error) {
	command := c.request.Command()
	var answer reply
	err := s.link.exchange(ctx, datagram, wait, func(datagram []byte) bool {
		message, sequence, ok := s.keys.unsealPayload(types.PayloadTypeIPMI, s.consoleID, datagram)
		if !ok {
			if s.unasked != nil {
				s.unasked(datagram)
			}
			return false
		}
		if s.received != nil && len(message) > requestNumberAt {
			s.received = append(s.received, receipt{sequence, message[requestNumberAt] >> 2})
		}
		answer, ok = unpackReply(command, message)
		if !ok || answer.number != c.number {
			return false
		}
		s.latest = sequence
		return true
	})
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
