package ipmi

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/bougou/go-ipmi/pkg/crypto"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/rmcpplus"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

// Each copy of a step waits twice as long as the one before. After the last, the
// login starts again, since the BMC may have forgotten it.
const (
	stepTries      = 3
	challengeTries = 4 // BMCs are slowest when they look up the account
)

// statusUnspecified is not in the specification, but BMCs send it.
const statusUnspecified types.RmcpStatusCode = 0xff

// handshake is one attempt at the three exchanges that start a session: Open
// Session, RAKP 1 and 2, RAKP 3 and 4.
type handshake struct {
	link             *link
	suite            suite
	level            types.PrivilegeLevel
	username         string
	password         []byte
	key              power.Key
	consoleID, bmcID uint32
}

func newHandshake(link *link, endpoint power.Endpoint, suite suite, level types.PrivilegeLevel) *handshake {
	return &handshake{
		link: link, suite: suite, level: level,
		username: endpoint.Username, password: crypto.PadPassword20([]byte(endpoint.Password)), key: endpoint.Key,
		consoleID: binary.LittleEndian.Uint32(crypto.RandomBytes(4)) | 1, // never zero
	}
}

// step sends copies of a message, each under a new tag, until accept takes a reply.
// The first copy is sent and awaited even after a cancellation: only a login that has come as far as RAKP 2 can be withdrawn.
func (h *handshake) step(ctx context.Context, kind types.PayloadType, message []byte, tries int, accept func([]byte) bool) error {
	start := time.Now()
	for try := range tries {
		waiting := ctx
		if try == 0 {
			waiting = context.WithoutCancel(ctx)
		} else if err := context.Cause(ctx); err != nil {
			return err
		}
		h.link.tag++
		message[0] = h.link.tag
		err := h.link.exchange(waiting, protocol.BuildRMCPPlusPacket(uint8(kind), 0, 0, 0, message), h.link.interval<<try, accept)
		if err == nil {
			h.link.noteRoundTrip(time.Since(start))
		}
		if !errors.Is(err, errNoReply) {
			return err
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return errNoReply
}

// replyTo returns the status and the payload of a reply to one of the latest
// copies. Refusals can be as short as two bytes, with no session id.
func (h *handshake) replyTo(copies uint8, kind types.PayloadType, datagram []byte) (types.RmcpStatusCode, []byte, bool) {
	payload, ok := loginPayload(kind, datagram)
	if !ok || h.link.tag-payload[0] >= copies {
		return 0, nil, false
	}
	status := types.RmcpStatusCode(payload[1])
	if status == types.RmcpStatusCodeNoErrors {
		ok = len(payload) >= 8 && binary.LittleEndian.Uint32(payload[4:]) == h.consoleID
	}
	return status, payload, ok
}

// open names the privilege level explicitly, because some BMCs mishandle "the highest available".
// A BMC may answer with another suite than it was asked for, which is taken if it is among those allowed.
func (h *handshake) open(ctx context.Context, allowed []suite) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	request := rmcpplus.OpenSessionRequest{RequestedMaximumPrivilegeLevel: h.level, RemoteConsoleSessionID: h.consoleID}
	request.AuthenticationPayload, request.IntegrityPayload, request.ConfidentialityPayload =
		rmcpplus.NewAlgorithmPayloads(h.suite.auth, h.suite.integrity, types.CryptAlg_AES_CBC_128)
	var (
		status   types.RmcpStatusCode
		response rmcpplus.OpenSessionResponse
		before   = h.link.tag
	)
	err := h.step(ctx, types.PayloadTypeRmcpOpenSessionRequest, request.Pack(), stepTries, func(datagram []byte) (ok bool) {
		var payload []byte
		status, payload, ok = h.replyTo(h.link.tag-before, types.PayloadTypeRmcpOpenSessionResponse, datagram)
		if !ok || status != types.RmcpStatusCodeNoErrors {
			return ok
		}
		if response.Unpack(payload) != nil {
			return false
		}
		// On pyghmi's server, which substitutes its suite, each copy ends the session of the one before.
		h.link.path.substitutes = h.link.path.substitutes || response.AuthAlg != request.AuthAlg
		return !h.link.path.substitutes || payload[0] == h.link.tag
	})
	if err != nil {
		return err
	}
	if status != types.RmcpStatusCodeNoErrors {
		if err := transientFailure(status); err != nil {
			return err
		}
		return errSuiteRefused
	}
	h.bmcID = response.ManagedSystemSessionID
	for _, offered := range allowed {
		if response.AuthAlg == uint8(offered.auth) && response.IntegrityAlg == uint8(offered.integrity) && response.CryptAlg == request.CryptAlg {
			h.suite = offered
			return nil
		}
	}
	return errSuiteRefused
}

// authenticate withdraws a login that fails after the BMC's challenge.
func (h *handshake) authenticate(ctx context.Context) (*session, error) {
	ours := rmcpplus.RAKPMessage1{
		ManagedSystemSessionID: h.bmcID, RemoteConsoleRandomNumber: [16]byte(crypto.RandomBytes(16)),
		NameOnlyLookup: true, RequestedMaximumPrivilegeLevel: h.level,
		UsernameLength: uint8(len(h.username)), Username: []byte(h.username),
	}
	theirs, err := h.challenge(ctx, ours)
	if err != nil {
		return nil, err
	}
	ourRandom, theirRandom := ours.RemoteConsoleRandomNumber[:], theirs.ManagedSystemRandomNumber[:]
	expected := must(crypto.RAKP2AuthCode(h.suite.auth, h.consoleID, h.bmcID, ourRandom, theirRandom,
		theirs.ManagedSystemGUID[:], ours.Role(), h.username, h.password))
	if !crypto.Equal(expected, theirs.KeyExchangeAuthenticationCode) {
		h.abandon(types.RmcpStatusCodeInvalidIntegrityCheckValue)
		if h.link.path.substitutes {
			return nil, errChallengeDiffers
		}
		return nil, fmt.Errorf("%w: the user name or the password is wrong; it was tried only once, because BMCs lock accounts", power.ErrLogin)
	}
	if err := context.Cause(ctx); err != nil {
		h.abandon(types.RmcpStatusCodeNoResToCreateSess)
		return nil, err
	}
	key := cmp.Or(h.key, power.Key(h.password))
	sik := must(crypto.DeriveSIK(h.suite.auth, ourRandom, theirRandom, ours.Role(), h.username, key[:]))
	opened := &session{
		link: h.link, consoleID: h.consoleID, bmcID: h.bmcID, lastReply: time.Now(),
		keys: keys{suite: h.suite, k1: must(crypto.DeriveK1(h.suite.auth, sik)), k2: must(crypto.DeriveK2(h.suite.auth, sik))},
	}
	proof := must(crypto.RAKP3AuthCode(h.suite.auth, theirRandom, h.consoleID, ours.Role(), h.username, h.password))
	confirmation := must(crypto.RAKP4ICV(h.suite.auth, ourRandom, h.bmcID, theirs.ManagedSystemGUID[:], sik))
	if err := h.prove(ctx, opened, proof, confirmation); err != nil {
		return nil, err
	}
	return opened, nil
}

// challenge takes only the reply to the latest copy, because each copy may change the BMC's random number.
func (h *handshake) challenge(ctx context.Context, ours rmcpplus.RAKPMessage1) (rmcpplus.RAKPMessage2, error) {
	theirs := rmcpplus.RAKPMessage2{AuthAlg: h.suite.auth}
	var status types.RmcpStatusCode
	err := h.step(ctx, types.PayloadTypeRAKPMessage1, ours.Pack(), challengeTries, func(datagram []byte) (ok bool) {
		var payload []byte
		status, payload, ok = h.replyTo(1, types.PayloadTypeRAKPMessage2, datagram)
		return ok && (status != types.RmcpStatusCodeNoErrors || theirs.Unpack(payload) == nil)
	})
	if err == nil && status != types.RmcpStatusCodeNoErrors {
		err = h.failure(status, fmt.Errorf("%w (%s): the user name is unknown, or the account is locked, "+
			"disabled for IPMI over LAN or below %s level", power.ErrLogin, status, levelName(h.level)))
	}
	if errors.Is(err, errNoReply) {
		err = errNameIgnored
	}
	return theirs, err
}

func (h *handshake) prove(ctx context.Context, opened *session, proof, confirmation []byte) error {
	request := rmcpplus.RAKPMessage3{ManagedSystemSessionID: h.bmcID, KeyExchangeAuthenticationCode: proof}
	var (
		status    types.RmcpStatusCode
		confirmed bool
		before    = h.link.tag
	)
	err := h.step(ctx, types.PayloadTypeRAKPMessage3, request.Pack(), stepTries, func(datagram []byte) (ok bool) {
		// ipmi_sim answers a second copy inside the session, which confirms the keys as well.
		_, confirmed = opened.keys.signed(datagram)
		if confirmed {
			status = types.RmcpStatusCodeNoErrors
			return true
		}
		var payload []byte
		status, payload, ok = h.replyTo(h.link.tag-before, types.PayloadTypeRAKPMessage4, datagram)
		if !ok || status != types.RmcpStatusCodeNoErrors {
			return ok
		}
		response := rmcpplus.RAKPMessage4{AuthAlg: h.suite.auth}
		ok = response.Unpack(payload) == nil
		confirmed = crypto.Equal(confirmation, response.IntegrityCheckValue)
		return ok
	})
	switch {
	case err != nil:
	case status != types.RmcpStatusCodeNoErrors:
		err = h.failure(status, errProofRejected)
	case !confirmed && h.key == power.Key{}:
		err = fmt.Errorf("%w: the password is right, but %w", power.ErrLogin, power.ErrKeyRequired)
	case !confirmed:
		err = fmt.Errorf("%w: the password is right, but %w", power.ErrLogin, power.ErrWrongKey)
	default:
		return nil
	}
	// The BMC may have started the session all the same. But pyghmi's server dies of a logout unless the proof has reached it.
	if errors.Is(err, errNoReply) || !opened.end(1) {
		h.abandon(types.RmcpStatusCodeNoResToCreateSess)
	}
	return err
}

// failure turns the status of a RAKP message into an error.
func (h *handshake) failure(status types.RmcpStatusCode, otherwise error) error {
	if status == types.RmcpStatusCodeInvalidRole || status == types.RmcpStatusCodeUnauthorizedRoleOfPriLevel {
		return levelRefused(h.level)
	}
	if err := transientFailure(status); err != nil {
		return err
	}
	return otherwise
}

// transientFailure is nil for a status that a retry would not change.
func transientFailure(status types.RmcpStatusCode) error {
	switch status {
	case types.RmcpStatusCodeNoResToCreateSess, types.RmcpStatusCodeNoResToCreateSessAtRole:
		return errNoSlot
	case types.RmcpStatusCodeInvalidSessionID, types.RmcpStatusCodeInactiveSessionID, statusUnspecified:
		return errLoginDropped
	default:
		return nil
	}
}

// abandon frees the slot of a login that will not be completed. The BMC need not answer.
// It must follow RAKP 2: pyghmi's server dies of a RAKP 3 that comes earlier.
func (h *handshake) abandon(reason types.RmcpStatusCode) {
	request := rmcpplus.RAKPMessage3{RmcpStatusCode: reason, ManagedSystemSessionID: h.bmcID}
	_ = h.step(context.Background(), types.PayloadTypeRAKPMessage3, request.Pack(), 1, func(datagram []byte) bool {
		_, _, ok := h.replyTo(1, types.PayloadTypeRAKPMessage4, datagram)
		return ok
	})
}
