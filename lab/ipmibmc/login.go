package ipmibmc

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/handlers"
	"github.com/bougou/go-ipmi/pkg/rmcpplus"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	// Every login message starts with a tag, a status or a level, two spare bytes and a session id.
	shortestLoginMessage = 8

	statusUnspecified types.RmcpStatusCode = 0xff
)

type loginStep struct {
	name   string
	reply  types.PayloadType
	answer func(b *BMC, request []byte) []byte // nil means no reply
}

var loginSteps = map[types.PayloadType]loginStep{
	types.PayloadTypeRmcpOpenSessionRequest: {"open-session", types.PayloadTypeRmcpOpenSessionResponse, (*BMC).openSession},
	types.PayloadTypeRAKPMessage1:           {"rakp-1", types.PayloadTypeRAKPMessage2, (*BMC).challenge},
	types.PayloadTypeRAKPMessage3:           {"rakp-3", types.PayloadTypeRAKPMessage4, (*BMC).finishLogin},
}

func loginRefusal(request []byte, status types.RmcpStatusCode) []byte {
	return []byte{request[0], uint8(status), 0, 0, 0, 0, 0, 0}
}

func statusOf(message []byte) types.RmcpStatusCode { return types.RmcpStatusCode(message[1]) }

func sessionOf(request []byte) uint32 { return binary.LittleEndian.Uint32(request[4:]) }

// The library's handlers put every failure into the response as well, so their errors are dropped.
func (b *BMC) openSession(request []byte) []byte {
	response, _ := handlers.HandleOpenSession(context.Background(), b.state, request)
	if status := statusOf(response); b.config.Quirks.IgnoresOtherSuites && status > types.RmcpStatusCodeNoResToCreateSess {
		return nil
	}
	return response
}

func (b *BMC) challenge(request []byte) []byte {
	quirks := b.config.Quirks
	b.mu.Lock()
	locked := quirks.LockAfter > 0 && b.lockoutCount >= quirks.LockAfter
	b.mu.Unlock()
	if locked {
		b.countFailure()
		return b.refuseLogin(request, types.RmcpStatusCodeUnauthorizedName)
	}
	var message rmcpplus.RAKPMessage1
	if session, err := b.state.Sessions.Get(sessionOf(request)); err == nil && quirks.NeedsOneLevel &&
		message.Unpack(request) == nil && session.MaxPrivilege != bmc.PrivilegeLevel(message.RequestedMaximumPrivilegeLevel) {
		return b.refuseLogin(request, types.RmcpStatusCodeInvalidRole)
	}
	response, _ := handlers.HandleRAKP1(context.Background(), b.state, request)
	return response
}

func (b *BMC) refuseLogin(request []byte, status types.RmcpStatusCode) []byte {
	_ = b.state.Sessions.Close(sessionOf(request)) // it may have ended already
	return loginRefusal(request, status)
}

func (b *BMC) finishLogin(request []byte) []byte {
	id := sessionOf(request)
	response, _ := handlers.HandleRAKP3(context.Background(), b.state, request)
	switch statusOf(response) {
	// The second is the echo of a client that found the password wrong by itself.
	case types.RmcpStatusCodeUnauthorizedName, types.RmcpStatusCodeInvalidIntegrityCheckValue:
		b.countFailure()
	case types.RmcpStatusCodeNoErrors:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.forgetEndedSessions()
		if !slices.Contains(b.sessions, id) {
			b.sessions = append(b.sessions, id)
		}
		b.lockoutCount = 0
	}
	return response
}

func (b *BMC) countFailure() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failedLogins++
	b.lockoutCount++
}

func (b *BMC) forgetEndedSessions() {
	b.sessions = slices.DeleteFunc(b.sessions, func(id uint32) bool {
		_, err := b.state.Sessions.Get(id)
		return err != nil
	})
}
