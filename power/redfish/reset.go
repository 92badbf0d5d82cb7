package redfish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/redfish"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

func (c *controller) State(ctx context.Context) (power.State, error) {
	current, err := c.readSystem(ctx)
	switch {
	case err != nil:
		return power.Unknown, err
	case current.PowerState == redfish.OnPowerState:
		return power.On, nil
	case current.PowerState == redfish.OffPowerState:
		c.pressed = false
		return power.Off, nil
	default:
		return power.Unknown, nil
	}
}

func (c *controller) PowerOn(ctx context.Context) error {
	return c.reset(ctx, power.On, redfish.OnResetType, redfish.ForceOnResetType)
}

func (c *controller) ForceOff(ctx context.Context) error {
	return c.reset(ctx, power.Off, redfish.ForceOffResetType)
}

func (c *controller) Shutdown(ctx context.Context) error {
	return c.reset(ctx, power.Off, redfish.GracefulShutdownResetType, redfish.PushPowerButtonResetType)
}

func notCarriedOut(err error) error { return fmt.Errorf("%w: %w", power.ErrNotCarriedOut, err) }

// reset sends the first of some equivalent reset types that the BMC accepts. Its
// list of types is only a hint, so the usual one is tried even if it is missing.
func (c *controller) reset(ctx context.Context, goal power.State, equivalents ...redfish.ResetType) error {
	offered, err := c.resetTypes(ctx)
	if err != nil {
		return notCarriedOut(err)
	}
	kinds := slices.DeleteFunc(slices.Clone(equivalents), func(kind redfish.ResetType) bool { return !isOffered(offered, kind) })
	if !slices.Contains(kinds, equivalents[0]) {
		kinds = append(kinds, equivalents[0])
	}
	for _, kind := range kinds {
		err = c.sendReset(ctx, goal, kind)
		if !transport.HadNoEffect(err) {
			return err
		}
		refusal := transport.RefusalIn(err)
		if !refusal.HasStatus(http.StatusBadRequest) || !refusal.Mentions("ValueNotInList", "NotSupported", "ValueFormatError") {
			return notCarriedOut(err)
		}
	}
	if len(offered) == 0 {
		return notCarriedOut(fmt.Errorf("%w: it refuses the reset type %s: %w", power.ErrUnsupported, equivalents[0], err))
	}
	return notCarriedOut(fmt.Errorf("%w: it refuses the reset type %s, and offers %s",
		power.ErrUnsupported, equivalents[0], c.client.Quote(strings.Join(offered, ", "))))
}

// isOffered also finds a type that Supermicro has joined to the next one in its list.
func isOffered(offered []string, kind redfish.ResetType) bool {
	return slices.ContainsFunc(offered, func(value string) bool { return strings.HasPrefix(value, string(kind)) })
}

func (c *controller) resetTypes(ctx context.Context) ([]string, error) {
	known, err := c.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	action := known.Actions.Reset
	if action.Target == "" {
		err := fmt.Errorf("%w: the system %s has no Reset action", power.ErrUnsupported, c.client.Quote(c.SystemPath()))
		return nil, power.WithCause(err, power.ErrSystemPath)
	}
	if len(action.Types) > 0 || action.Info == "" {
		return action.Types, nil
	}
	var info actionInfo
	_ = c.client.Get(ctx, action.Info, &info) // the list is only a hint
	for _, parameter := range info.Parameters {
		if parameter.Name == "ResetType" {
			return parameter.AllowableValues, nil
		}
	}
	return nil, nil
}

// sendReset sends the command again only after "not ready".
func (c *controller) sendReset(ctx context.Context, goal power.State, kind redfish.ResetType) error {
	toggle := kind == redfish.PushPowerButtonResetType
	target := c.last.Actions.Reset.Target
	pace := transport.NewBackoff(c.client.NotReadyTimeout())
	for {
		if toggle {
			if press, err := c.mayPress(ctx); !press {
				return err
			}
		}
		reply, err := c.client.PostOnce(ctx, target, struct{ ResetType redfish.ResetType }{kind})
		if !transport.HadNoEffect(err) {
			c.pressed = toggle
			if err != nil {
				return err
			}
			return c.client.AwaitTask(ctx, reply, c.endpoint.TimeoutOrDefault())
		}
		refusal := transport.RefusalIn(err)
		if refusal.HasStatus(http.StatusBadRequest, http.StatusConflict) {
			// That is also how BMCs say that there is nothing to do.
			if state, _ := c.State(ctx); state == goal {
				return nil
			}
		}
		if !refusal.NotReady() || pace.WaitAtLeast(ctx, reply.RetryAfter()) != nil {
			return transport.WithContextError(ctx, err)
		}
	}
}

// mayPress guards the power button, which starts a machine that is off, or
// that an earlier press is about to switch off.
func (c *controller) mayPress(ctx context.Context) (bool, error) {
	state, err := c.State(ctx)
	switch {
	case err != nil:
		return false, transport.NoEffect(err)
	case state == power.Unknown && !c.pressed:
		return false, transport.NoEffect(errors.New("this BMC shuts down only by a press of the power button, " +
			"which is not safe while the power state is changing. Try again later"))
	default:
		return state == power.On && !c.pressed, nil
	}
}
