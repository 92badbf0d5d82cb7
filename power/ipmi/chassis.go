package ipmi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/power"
)

// powerTries is how often a power command that did not arrive is sent.
const powerTries = 6

var (
	errUnacknowledged = fmt.Errorf("%w: the power command was never acknowledged, so it may yet take effect; "+
		"check the machine's power, and the network to the BMC", power.ErrUnreachable)
	errNeverArrived = fmt.Errorf("%w: the network lost the power command; check the network to the BMC", power.ErrUnreachable)
)

func (c *controller) State(ctx context.Context) (power.State, error) {
	var status chassis.GetChassisStatusResponse
	if err := c.read(ctx, &chassis.GetChassisStatusRequest{}, &status); err != nil {
		return power.Unknown, err
	}
	if status.PowerIsOn {
		return power.On, nil
	}
	return power.Off, nil
}

func (c *controller) PowerOn(ctx context.Context) error {
	err := c.switchPower(ctx, chassis.ChassisControlPowerUp, power.On)
	if !errors.Is(err, power.ErrNotCarriedOut) {
		c.expiringBoot = nil
	}
	return err
}

func (c *controller) ForceOff(ctx context.Context) error {
	return c.switchPower(ctx, chassis.ChassisControlPowerDown, power.Off)
}

func (c *controller) Shutdown(ctx context.Context) error {
	return c.switchPower(ctx, chassis.ChassisControlSoftShutdown, power.Off)
}

// switchPower sends the command again only if the BMC has refused it, or if it has had no effect and its session is closed.
func (c *controller) switchPower(ctx context.Context, control chassis.ChassisControl, goal power.State) error {
	wasUntraced := false
	for try := 1; ; try++ {
		traced, err := c.sendPower(ctx, control, goal)
		if traced == untraced && control != chassis.ChassisControlSoftShutdown {
			// Unlike a press of the power button, "on" and "off" show in the state soon, and change nothing a second time.
			wasUntraced = true
			traced, err = c.awaitEffect(ctx, goal)
		}
		switch {
		case err == nil:
			return nil
		case traced == neverArrived && try < powerTries:
		case wasUntraced && errors.Is(err, power.ErrNotCarriedOut):
			return errUnacknowledged
		default:
			return err
		}
	}
}

// awaitEffect takes a command for lost if the power has not changed within the time-out.
func (c *controller) awaitEffect(ctx context.Context, goal power.State) (fate, error) {
	pace := backoff.Backoff{First: c.link.interval, Max: 4 * c.link.interval, Deadline: time.Now().Add(c.endpoint.TimeoutOrDefault())}
	for {
		waitErr := pace.Wait(ctx)
		switch state, err := c.State(ctx); {
		case err != nil:
			return mayHaveArrived, errUnacknowledged
		case state == goal:
			return mayHaveArrived, nil
		case waitErr != nil:
			return neverArrived, errUnacknowledged
		}
	}
}

// sendPower repeats the command only while the BMC refuses it. The fate is mayHaveArrived unless the network has lost something.
func (c *controller) sendPower(ctx context.Context, control chassis.ChassisControl, goal power.State) (fate, error) {
	if goal == power.On {
		if err := c.renewExpiredOverride(ctx); err != nil {
			return mayHaveArrived, fmt.Errorf("%w: %w", power.ErrNotCarriedOut, err)
		}
	}
	limited, cancel := c.withTimeout(ctx)
	defer cancel()
	var (
		outcomeUnknown error // why the command may have been carried out, despite an error
		traced         fate
	)
	err := retry(limited, func() (bool, error) {
		// This also proves the session alive, so that the command is not sent on an expired one.
		if state, err := c.State(limited); err != nil || state == goal {
			return false, err
		}
		if err := context.Cause(limited); err != nil {
			return false, err
		}
		// Once the command is out, the search for its outcome has time-outs of its own.
		delivery, err := c.session.deliver(ctx, &chassis.ChassisControlRequest{ChassisControl: control}, c.level)
		c.logoutAfterWrite()
		if err == nil {
			return false, nil
		}
		state, readErr := c.State(ctx)
		switch {
		case state == goal:
			return false, nil
		case errors.Is(err, errNoReply) && readErr == nil && delivery == neverArrived:
			traced = neverArrived
			return false, errNeverArrived
		case errors.Is(err, errNoReply):
			outcomeUnknown = errUnacknowledged
			if delivery == untraced {
				traced = untraced
			}
		case hasCode(err, types.CodeInsufficientPrivilege) || errors.Is(err, power.ErrUnsupported):
			return c.raisePrivilege(limited, err), err
		// The state counts because the refusal may be of a duplicate, after the first copy worked.
		case readErr == nil && (hasCode(err, busyCodes...) || hasCode(err, codeWrongState)):
			return true, err
		default:
			outcomeUnknown = err
		}
		return false, outcomeUnknown
	})
	switch {
	case outcomeUnknown != nil:
		return traced, outcomeUnknown
	case err != nil:
		return traced, fmt.Errorf("%w: %w", power.ErrNotCarriedOut, err)
	default:
		return traced, nil
	}
}
