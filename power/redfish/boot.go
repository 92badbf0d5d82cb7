package redfish

import (
	"cmp"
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

// usbCD is Supermicro's name for the virtual drive. There, Cd is a real one.
const usbCD redfish.BootSourceOverrideTarget = "UsbCd"

var modes = map[power.Firmware]redfish.BootSourceOverrideMode{
	power.UEFI:   redfish.UEFIBootSourceOverrideMode,
	power.Legacy: redfish.LegacyBootSourceOverrideMode,
}

// override is the part of Boot that may be written: some BMCs refuse the rest,
// even unchanged. An empty field is left out.
type override struct {
	Enabled redfish.BootSourceOverrideEnabled `json:"BootSourceOverrideEnabled,omitempty"`
	Target  redfish.BootSourceOverrideTarget  `json:"BootSourceOverrideTarget,omitempty"`
	Mode    redfish.BootSourceOverrideMode    `json:"BootSourceOverrideMode,omitempty"`
}

var noOverride = override{Enabled: redfish.DisabledBootSourceOverrideEnabled, Target: redfish.NoneBootSourceOverrideTarget}

// isInactive checks both fields, as BMCs without an override show Once with None, or Disabled with Pxe.
func (o override) isInactive() bool {
	return o.Enabled == noOverride.Enabled || o.Target == noOverride.Target || o.Target == ""
}

func (o override) satisfies(want override) bool {
	sameMode := want.Mode == "" || o.Mode == want.Mode
	return sameMode && (want.isInactive() && o.isInactive() || o.Target == want.Target && (o.Enabled == want.Enabled || o.isLasting()))
}

// isLasting is true of every override on a virtual machine's BMC, whatever was asked for. RestoreBoot undoes it.
func (o override) isLasting() bool {
	return o.Enabled == redfish.ContinuousBootSourceOverrideEnabled && !o.isInactive()
}

func (o override) String() string {
	return strings.Join(strings.Fields(fmt.Sprint(o.Target, " ", o.Enabled, " ", o.Mode)), ", ")
}

// bootState is a system and its settings object, which is empty if it has none.
// A field that the settings object has is written there, and decides the next boot.
type bootState struct {
	system, settings *system
	// unread is why the settings object could not be read. Most hold no override, so the system alone may do.
	unread error
}

func (c *controller) readBoot(ctx context.Context) (bootState, error) {
	current, err := c.readSystem(ctx)
	if err != nil {
		return bootState{}, err
	}
	state := bootState{system: current, settings: &system{}}
	if link := current.Settings.SettingsObject.String(); link != "" {
		if err := c.client.Get(ctx, link, state.settings); err != nil && !transport.IsUnavailable(err) {
			if !current.Boot.Target.Present || errors.Is(err, power.ErrLogin) || ctx.Err() != nil {
				return bootState{}, err
			}
			state.unread = fmt.Errorf("reading the system's pending settings: %w", err)
		}
	}
	return state, nil
}

func (s bootState) next() override {
	pending, current := s.settings.Boot, s.system.Boot
	return override{
		Enabled: redfish.BootSourceOverrideEnabled(cmp.Or(pending.Enabled.Text, current.Enabled.Text)),
		Target:  redfish.BootSourceOverrideTarget(cmp.Or(pending.Target.Text, current.Target.Text)),
		Mode:    redfish.BootSourceOverrideMode(cmp.Or(pending.Mode.Text, current.Mode.Text)),
	}
}

// planOverride returns the override that gives the boot, with the present mode unless
// another is asked for, or else an error that names what the BMC lacks.
func (c *controller) planOverride(state bootState, boot power.Boot) (override, error) {
	want := noOverride
	want.Mode = state.next().Mode
	if boot.Device == power.NoOverride {
		return want, nil
	}
	pending, current := state.settings.Boot, state.system.Boot
	if !pending.Target.Present && !current.Target.Present {
		return want, fmt.Errorf("%w: %w", power.ErrUnsupported, power.ErrNoBootOverride)
	}
	targets := slices.Concat(pending.Targets, current.Targets, current.OldTargets)
	want.Enabled, want.Target = redfish.OnceBootSourceOverrideEnabled, redfish.PxeBootSourceOverrideTarget
	if boot.Device == power.ISO {
		want.Target = redfish.CdBootSourceOverrideTarget
		if slices.Contains(targets, string(usbCD)) {
			want.Target = usbCD
		}
	}
	// Continuous is never asked for in place of Once: real firmware reads it too late for it to be withdrawn safely.
	err := cmp.Or(
		c.checkAllowed("boot target", string(want.Target), targets),
		c.checkAllowed("kind of boot override", string(want.Enabled), slices.Concat(pending.Enableds, current.Enableds)),
	)
	mode := modes[boot.Firmware]
	if err != nil || mode == "" || mode == want.Mode {
		return want, err
	}
	if !pending.Mode.Present && !current.Mode.Present {
		return want, power.WithCause(fmt.Errorf("%w: it cannot choose between UEFI and legacy boot", power.ErrUnsupported), power.ErrBootMode)
	}
	want.Mode = mode
	return want, c.checkAllowed("boot mode", string(mode), slices.Concat(pending.Modes, current.Modes))
}

// checkAllowed assumes that a BMC that lists no allowable values accepts them all.
func (c *controller) checkAllowed(what, value string, offered []string) error {
	if len(offered) == 0 || slices.Contains(offered, value) {
		return nil
	}
	slices.Sort(offered)
	return fmt.Errorf("%w: it has no %s %s, only %s", power.ErrUnsupported, what, value, c.client.Quote(strings.Join(slices.Compact(offered), ", ")))
}

func (c *controller) CheckBoot(ctx context.Context, boot power.Boot) error {
	state, err := c.readBoot(ctx)
	if err != nil {
		return err
	}
	if _, err := c.planOverride(state, boot); err != nil || boot.Device != power.ISO {
		return err
	}
	if err := c.checkVirtualCDBoots(ctx, state.system); err != nil {
		return err
	}
	if drives, err := c.drives(ctx); len(drives) == 0 {
		return err
	}
	return nil
}

func (c *controller) SetNextBoot(ctx context.Context, boot power.Boot) error {
	state, err := c.readBoot(ctx)
	if err != nil {
		return err
	}
	want, err := c.planOverride(state, boot)
	if err != nil {
		return err
	}
	if targets := state.system.Boot.Targets; want.isInactive() && state.next().isLasting() && len(targets) > 0 && !slices.Contains(targets, "None") {
		// On such a BMC, the override is the boot order.
		_, err := c.RestoreBoot(ctx, power.ISO, "")
		return err
	}
	if want.isInactive() && state.next().isInactive() {
		if c.setOnce {
			return state.unread // it may be pending there
		}
		return nil
	}
	shown, err := c.setOverride(ctx, state, want)
	c.setOnce = err == nil && !want.isInactive() && !shown.isLasting()
	if err != nil && state.unread != nil {
		return fmt.Errorf("%w; before that, %w", err, state.unread)
	}
	return err
}

// setOverride returns what the BMC shows afterwards.
func (c *controller) setOverride(ctx context.Context, state bootState, want override) (override, error) {
	var firstRefusal error
	for _, body := range overrideBodies(state, want) {
		err := c.writeBoot(ctx, state, body)
		if transport.RefusalIn(err).HasStatus(http.StatusBadRequest) && !transport.RefusalIn(err).NotReady() {
			firstRefusal = cmp.Or(firstRefusal, err)
			continue
		}
		if transport.HadNoEffect(err) {
			return override{}, fmt.Errorf("setting the boot override: %w", err)
		}
		var readErr error
		state, readErr = c.awaitBoot(ctx, want)
		if readErr == nil && state.next().satisfies(want) {
			return state.next(), nil
		}
		if err := cmp.Or(err, readErr); err != nil {
			return override{}, fmt.Errorf("setting the boot override: %w", err)
		}
	}
	if state.next().satisfies(want) {
		return state.next(), nil // it refused to write what it already had
	}
	if firstRefusal != nil {
		return override{}, fmt.Errorf("the boot override (%s) was refused in every form: %w", want, firstRefusal)
	}
	return override{}, fmt.Errorf("the BMC accepted the boot override (%s) but shows (%s). Check for a pending job or a lockdown mode on the BMC",
		want, c.client.Quote(state.next().String()))
}

// overrideBodies lists the requests to try, as no single one suits every BMC. An
// unchanged mode is left out at first: iLO refuses it and it can hang iDRAC, but
// AMI requires it. Others refuse an unchanged Enabled.
func overrideBodies(state bootState, want override) []override {
	usual := want
	if want.Mode == state.next().Mode {
		usual.Mode = ""
	}
	all := []override{usual, want}
	if strings.EqualFold(state.system.Manufacturer.Text, "Supermicro") {
		// It resets a mode that is left out, and advertises nothing that says so.
		slices.Reverse(all)
	}
	if want.isInactive() || want.Enabled == state.next().Enabled {
		all = append(all, override{Target: want.Target, Mode: usual.Mode})
	}
	if want.isInactive() {
		all = append(all, override{Enabled: want.Enabled})
	}
	return slices.Compact(all)
}

func (c *controller) writeBoot(ctx context.Context, state bootState, body override) error {
	var pending override
	has := state.settings.Boot
	if has.Enabled.Present {
		pending.Enabled, body.Enabled = body.Enabled, ""
	}
	if has.Target.Present {
		pending.Target, body.Target = body.Target, ""
	}
	if has.Mode.Present {
		pending.Mode, body.Mode = body.Mode, ""
	}
	write := func(to *system, part override) error {
		if part == (override{}) {
			return nil
		}
		return c.client.Patch(ctx, to.Resource, struct{ Boot override }{part})
	}
	if err := write(state.settings, pending); err != nil {
		return err
	}
	return write(state.system, body)
}

// awaitBoot gives the BMC a moment to show an override, and returns what it showed last.
func (c *controller) awaitBoot(ctx context.Context, want override) (bootState, error) {
	const maxReads = 3
	pace := transport.NewBackoff(c.endpoint.TimeoutOrDefault())
	for try := 1; ; try++ {
		state, err := c.readBoot(ctx)
		if err != nil || state.next().satisfies(want) || try == maxReads || pace.Wait(ctx) != nil {
			return state, err
		}
	}
}
