package ipmi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/command/transport"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

const (
	// solInstance is the machine's first serial port.
	solInstance = 1
	// statusDeactivating is the bit of a packet's status by which the BMC ends serial-over-LAN.
	statusDeactivating = 0x10
	// Some BMCs answer each acknowledgement with their next packet, so acknowledging every duplicate would multiply them.
	repeatAckAfter = 20 * time.Millisecond

	// A keepalive is sent after this many resend intervals: 5 s by default, and always well within idleLimit.
	intervalsPerKeepalive = 10
	// Their product stays below the 15 lost datagrams after which a BMC ignores the session.
	keepaliveTries, missedKeepalives = 3, 4
)

var (
	errOneSession = power.WithCause(errors.New("the BMC allows only one IPMI session, which power commands need"), power.ErrUnsupported)
	errConsoleOff = power.WithCause(errors.New("serial-over-LAN is turned off: turn it on in the BMC's settings, and for this account"), power.ErrUnsupported)
	errNoConsole  = power.WithCause(errors.New("the BMC does not support serial-over-LAN"), power.ErrUnsupported)
	errCleartext  = power.WithCause(errors.New("the BMC cannot encrypt serial-over-LAN: update its firmware"), power.ErrUnsupported)
)

// console is serial-over-LAN in a session of its own. That session outlives its request numbers,
// which is safe because it sends no power command and no keystroke.
type console struct {
	controller *controller
	// owner is the session that the BMC named as the console's just after the activation, or zero if it names none.
	owner  uint32
	active bool
	// output holds what has arrived and is not yet copied.
	output bytes.Buffer

	last         types.SOLPayloadPacket
	lastDatagram uint32
	lastAck      time.Time
}

// OpenConsole logs in and activates serial-over-LAN. It never takes the console from another viewer, and
// does not wait for a free session. An error that wraps power.ErrLogin, ErrPrivilegeTooLow or ErrUnsupported is permanent.
func OpenConsole(ctx context.Context, endpoint power.Endpoint) (power.Console, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	endpoint.OnNoFreeSession = func() { giveUp(errNoSlot) }
	controller, err := open(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	ctx, cancel := controller.withTimeout(ctx)
	defer cancel()
	c := &console{controller: controller}
	// Not every BMC answers this.
	var sessions app.GetSessionInfoResponse
	if c.ask(ctx, &app.GetSessionInfoRequest{}, &sessions) == nil && sessions.PossibleActiveSessions == 1 {
		err = errOneSession
	} else {
		err = retry(ctx, func() (bool, error) { return c.activate(ctx) })
	}
	if err != nil {
		_ = c.Close() // the first error says more
		return nil, err
	}
	return c, nil
}

// ask makes a request in the console's own session, and never logs in again.
func (c *console) ask(ctx context.Context, request types.Request, response types.Response) error {
	data, err := c.controller.session.send(ctx, request, keepaliveTries)
	if err != nil {
		return err
	}
	return response.Unpack(data)
}

func (c *console) readOwner(ctx context.Context) (uint32, error) {
	var info transport.GetPayloadInstanceInfoResponse
	err := c.ask(ctx, &transport.GetPayloadInstanceInfoRequest{PayloadType: types.PayloadTypeSOL, PayloadInstance: solInstance}, &info)
	return info.SessionID, err
}

// activate ignores the UDP port in the reply, which is wrong behind address translation.
func (c *console) activate(ctx context.Context) (again bool, err error) {
	session := c.controller.session
	session.unasked = c.receive
	c.active = true
	_, err = session.send(ctx, &transport.ActivatePayloadRequest{
		PayloadType: types.PayloadTypeSOL, PayloadInstance: solInstance, EnableEncryption: true, EnableAuthentication: true,
	}, triesBeforeNewSession)
	inUse := hasCode(err, types.CodeActivatePayloadAlreadyActive, types.CodeActivatePayloadActivationLimitReached)
	if err == nil || inUse {
		c.owner, _ = c.readOwner(ctx) // not every BMC tells
		// If a reply was lost, it is the first copy of this request that has taken the console.
		if err == nil || c.owner == session.bmcID {
			return false, nil
		}
	}
	c.active = false
	switch {
	case inUse:
		return false, power.ErrConsoleInUse
	case hasCode(err, types.CodeActivatePayloadTypeDisabled):
		return false, errConsoleOff
	case hasCode(err, types.CodeActivatePayloadCannotActivateWithEncryption):
		return false, errCleartext
	case errors.Is(err, power.ErrUnsupported):
		return false, errNoConsole
	default:
		return isTransient(err) || c.controller.raisePrivilege(ctx, err), err
	}
}

// receive acknowledges a packet of serial-over-LAN, and keeps the characters that are new.
func (c *console) receive(datagram []byte) {
	session := c.controller.session
	if session == nil {
		return
	}
	payload, number, ok := session.keys.unsealPayload(types.PayloadTypeSOL, session.consoleID, datagram)
	var packet types.SOLPayloadPacket
	if !ok || packet.Unpack(payload) != nil {
		return
	}
	if packet.ControlByte&statusDeactivating != 0 {
		c.active = false
	}
	isOvertaken := c.last.SequenceNumber != 0 && int32(number-c.lastDatagram) < 0
	if packet.SequenceNumber == 0 || isOvertaken {
		return
	}
	characters := packet.CharacterData
	// A packet that is sent again may have grown since.
	if packet.SequenceNumber == c.last.SequenceNumber {
		characters = bytes.TrimPrefix(characters, c.last.CharacterData)
		if len(characters) == 0 && time.Since(c.lastAck) < repeatAckAfter {
			return
		}
	}
	c.output.Write(characters)
	c.last, c.lastDatagram, c.lastAck = packet, number, time.Now()

	ack := types.SOLPayloadPacket{AckedSequenceNumber: packet.SequenceNumber, AcceptedCharacterCount: uint8(min(len(packet.CharacterData), 0xff))}
	session.datagrams++
	_, _ = session.link.conn.Write(session.keys.sealPayload(types.PayloadTypeSOL, session.bmcID, session.datagrams, ack.Pack())) // the BMC resends
}

func (c *console) Copy(ctx context.Context, w io.Writer) error {
	link := c.controller.link
	period := min(intervalsPerKeepalive*link.interval, idleLimit/2)
	due, missed := time.Now().Add(period), 0
	for {
		if _, err := c.output.WriteTo(w); err != nil {
			return err
		}
		if !c.active {
			return power.ErrConsoleClosed
		}
		err := link.receive(ctx, time.Until(due), func(datagram []byte) bool {
			c.receive(datagram)
			return true
		})
		if errors.Is(err, errNoReply) && ctx.Err() == nil {
			err = c.keepAlive(ctx)
			due = time.Now().Add(period)
			missed++
			if err == nil {
				missed = 0
			}
		}
		switch {
		case ctx.Err() != nil:
			_, _ = c.output.WriteTo(w) // the cause says more
			return context.Cause(ctx)
		case errors.Is(err, errNoReply) && missed < missedKeepalives:
		case err != nil:
			return fmt.Errorf("the console's connection was lost: %w", err)
		}
	}
}

// keepAlive also finds out whether the console is still this session's, since a BMC may end it without notice.
func (c *console) keepAlive(ctx context.Context) error {
	owner, err := c.readOwner(ctx)
	if errors.Is(err, power.ErrUnreachable) {
		return err
	}
	if err == nil && c.owner != 0 && owner != c.owner {
		c.active = false
	}
	return nil
}

// Close checks first that the console is still this session's, because a deactivation would disconnect any viewer.
func (c *console) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	if c.active && c.keepAlive(ctx) == nil && c.active {
		// If this fails, the logout frees the console too.
		_, _ = c.controller.session.send(ctx, &transport.DeactivatePayloadRequest{PayloadType: types.PayloadTypeSOL, PayloadInstance: solInstance}, 1)
	}
	c.active = false
	return c.controller.Close()
}
