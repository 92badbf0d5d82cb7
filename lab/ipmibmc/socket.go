package ipmibmc

import (
	"net"
	"slices"
	"time"

	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/lab/fault"
)

// A session's sequence window spans 32 datagrams, and there are a few sessions.
const rememberedDatagrams = 128

// socket stands between the network and go-ipmi's server, which offers no hook
// for the login steps and does not drop duplicates.
type socket struct {
	*net.UDPConn
	bmc    *BMC
	recent []string
}

func (s *socket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		size, from, err := s.UDPConn.ReadFrom(buffer)
		if err != nil {
			return 0, nil, err
		}
		if !s.bmc.silent.Load() && !s.intercept(buffer[:size], from) {
			return size, from, nil
		}
	}
}

// intercept reports whether it has dealt with the datagram.
func (s *socket) intercept(datagram []byte, from net.Addr) bool {
	sessionID, _, kind, _, payload, ok := protocol.ParseRMCPPlusHeader(datagram)
	if !ok || types.AuthType(datagram[4]) != types.AuthTypeRMCPPlus {
		return false
	}
	if s.bmc.config.Quirks.OnlyIPMI15 {
		return true
	}
	if step, ok := loginSteps[types.PayloadType(kind)]; ok {
		go s.answerLogin(step, slices.Clone(payload), from)
		return true
	}
	if sessionID == 0 || s.bmc.config.Quirks.AcceptsDuplicates {
		return false
	}
	if slices.Contains(s.recent, string(datagram)) {
		return true
	}
	s.recent = append(s.recent[max(0, len(s.recent)-rememberedDatagrams):], string(datagram))
	return false
}

func (s *socket) answerLogin(step loginStep, request []byte, from net.Addr) {
	if len(request) < shortestLoginMessage {
		return
	}
	var response []byte
	switch s.bmc.serve(fault.Request{Path: step.name}, func() { response = step.answer(s.bmc, request) }) {
	case noReply:
		return
	case errorReply:
		response = loginRefusal(request, statusUnspecified)
	case ownReply:
	}
	if response != nil {
		_, _ = s.WriteTo(protocol.BuildRMCPPlusPacket(uint8(step.reply), 0, 0, 0, response), from) // a datagram may be lost
	}
}

// outcome is how a request is answered.
type outcome int

const (
	ownReply outcome = iota
	errorReply
	noReply
)

// serve shows a request to the tap, and does its work if and when the fault allows.
func (b *BMC) serve(request fault.Request, work func()) outcome {
	time.Sleep(b.config.Quirks.Latency)
	request.Server, request.Method = b.config.Machine.Name, "IPMI"
	switch b.config.Tap.See(request) {
	case fault.Refused:
		return noReply
	case fault.ServerError:
		return errorReply
	case fault.DoneButError:
		work()
		return errorReply
	case fault.ReplyLost:
		work()
		return noReply
	case fault.Late:
		b.config.Tap.Defer(work)
		return noReply
	default:
		work()
		return ownReply
	}
}
