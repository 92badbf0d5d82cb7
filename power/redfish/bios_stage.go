package redfish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// settingsBody is a write of BIOS attributes or of the boot order. Its apply time is never Immediate, which may restart the machine.
type settingsBody struct {
	Attributes map[string]attributeValue `json:",omitempty"`
	Boot       bootOrderBody             `json:",omitzero"`
	ApplyTime  applyTime                 `json:"@Redfish.SettingsApplyTime,omitzero"`
}

type bootOrderBody struct{ BootOrder []string }

func (c *controller) rereadBIOSState(ctx context.Context) (*biosState, error) {
	if _, err := c.readSystem(ctx); err != nil {
		return nil, err
	}
	return c.readBIOSState(ctx)
}

func (c *controller) StageBIOS(ctx context.Context, want power.BIOSValues) error {
	s, err := c.rereadBIOSState(ctx)
	if err != nil {
		return fmt.Errorf("reading the BIOS settings: %w", err)
	}
	next := s.nextValues()
	missing := want.MissingFrom(next)
	if missing.IsEmpty() {
		return nil
	}
	attributes := map[string]attributeValue{}
	for name, value := range want.Attributes {
		attributes[name] = attributeValue(value)
	}
	// A BMC with jobs takes one change until the next start, so Secure Boot has to be part of it.
	if s.hasSecureBootAttribute() && want.SecureBoot != nil {
		attributes[secureBootAttribute] = attributeValue{power.Text, secureBootWords[*want.SecureBoot]}
		missing.SecureBoot = nil
	}
	order := slices.Concat(want.BootOrder, slices.DeleteFunc(slices.Clone(next.BootOrder), func(reference string) bool {
		return slices.Contains(want.BootOrder, reference)
	}))
	if s.isDeferred() {
		return errors.New("other BIOS settings wait for a maintenance window, and would be applied with these. Let them run, or delete their job on the BMC")
	}
	if len(s.openJobs()) > 0 {
		s, err = c.cancelJobs(ctx, s, attributes)
		if err != nil {
			return err
		}
	}
	if slices.Equal(order, s.nextValues().BootOrder) {
		order = nil
	}
	if err := c.writeSettings(ctx, s, attributes, order); err != nil || missing.SecureBoot == nil {
		return err
	}
	if err := c.client.PatchNoWait(ctx, s.secureBoot.Resource, struct{ SecureBootEnable bool }{*want.SecureBoot}); err != nil {
		return fmt.Errorf("writing Secure Boot: %w", err)
	}
	return nil
}

// cancelJobs makes room for another change, and adds to attributes what the jobs were to apply.
func (c *controller) cancelJobs(ctx context.Context, s *biosState, attributes map[string]attributeValue) (*biosState, error) {
	for name, value := range s.changedAttributes() {
		if value.Kind == power.Opaque || s.current.Attributes[name].Kind == power.Opaque {
			return nil, fmt.Errorf("a scheduled BIOS job changes %s, which cannot be copied to a new job. Let a restart run it first", c.client.Quote(name))
		}
		if _, declared := attributes[name]; !declared {
			attributes[name] = value
		}
	}
	for _, open := range s.openJobs() {
		if open.state() == power.JobRunning {
			return nil, fmt.Errorf("%w: it is running BIOS job %s. Apply again once that has ended", power.ErrBusy, c.client.Quote(open.id()))
		}
		if err := c.deleteJob(ctx, open); err != nil {
			return nil, fmt.Errorf("replacing the scheduled BIOS job %s: %w", c.client.Quote(open.id()), err)
		}
	}
	return c.rereadBIOSState(ctx)
}

// writeSettings leaves at most one job, which the last write makes.
func (c *controller) writeSettings(ctx context.Context, s *biosState, attributes map[string]attributeValue, order []string) error {
	// A current value is written only to take back a pending one, and a pending one only if it lacks its job.
	changed := s.changedAttributes()
	maps.DeleteFunc(attributes, func(name string, value attributeValue) bool {
		pending, isPending := changed[name]
		return !isPending && value == s.current.Attributes[name] || isPending && value == pending && !s.usesJobs
	})
	leavesJobToOrder := s.usesJobs && order != nil
	if err := c.writeAttributes(ctx, s, attributes, !leavesJobToOrder); err != nil || order == nil {
		return err
	}
	if err := c.writeBootOrder(ctx, s, order); err != nil || !leavesJobToOrder {
		return err
	}
	s, err := c.rereadBIOSState(ctx)
	if err != nil || len(s.openJobs()) > 0 {
		return err
	}
	return c.writeAttributes(ctx, s, attributes, true)
}

// writeAttributes goes by the standard, and then tries the other resource: Supermicro shows pending values in one and takes them at the other.
func (c *controller) writeAttributes(ctx context.Context, s *biosState, attributes map[string]attributeValue, schedule bool) error {
	if len(attributes) == 0 {
		return nil
	}
	first, second := s.pending.Resource, s.current.Resource
	if first.Link() == "" {
		first = transport.ResourceAt(s.current.pendingLink())
	}
	if s.current.Settings.SettingsObject == "" {
		first, second = second, first
	}
	body := settingsBody{Attributes: attributes}
	err := c.patchSettings(ctx, first, body, schedule && s.current.Settings.listsOnReset())
	if transport.RefusalIn(err).HasStatus(http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
		err = c.patchSettings(ctx, second, body, false)
	}
	if err != nil {
		return fmt.Errorf("writing the BIOS attributes: %w", err)
	}
	return nil
}

func (c *controller) writeBootOrder(ctx context.Context, s *biosState, order []string) error {
	target, schedule := s.system.Resource, false
	if s.systemSettings.Boot.Order != nil {
		target, schedule = s.systemSettings.Resource, s.system.Settings.listsOnReset()
	}
	if err := c.patchSettings(ctx, target, settingsBody{Boot: bootOrderBody{order}}, schedule); err != nil {
		return fmt.Errorf("writing the boot order: %w", err)
	}
	return nil
}

func (a settingsAnnotation) listsOnReset() bool {
	return slices.Contains(a.SupportedApplyTimes, onReset)
}

// patchSettings states the apply time if asked to. Dell makes no job without it, and Lenovo refuses it although it lists it.
func (c *controller) patchSettings(ctx context.Context, target transport.Resource, body settingsBody, schedule bool) error {
	if schedule {
		timed := body
		timed.ApplyTime = applyTime{onReset}
		err := c.client.PatchNoWait(ctx, target, timed)
		if refusal := transport.RefusalIn(err); !refusal.HasStatus(http.StatusBadRequest) || !refusal.Mentions("PropertyUnknown", "SettingsApplyTime") {
			return err
		}
	}
	return c.client.PatchNoWait(ctx, target, body)
}
