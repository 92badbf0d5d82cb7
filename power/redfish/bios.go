package redfish

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

var _ power.BIOSController = (*controller)(nil)

const (
	onReset = "OnReset"
	// secureBootAttribute is Secure Boot among the attributes of a BIOS whose changes are jobs.
	secureBootAttribute = "SecureBoot"
)

var secureBootWords = map[bool]string{true: "Enabled", false: "Disabled"}

// settingsAnnotation is @Redfish.Settings: where a resource's changes go, and how the last ones went.
type settingsAnnotation struct {
	SettingsObject      common.Link
	SupportedApplyTimes []string
	Time                string
	Messages            []common.ErrExtendedInfo
}

type applyTime struct{ ApplyTime string }

// attributeValue is a power.Value in JSON.
type attributeValue power.Value

func (v *attributeValue) UnmarshalJSON(data []byte) error {
	text := string(data)
	number, isNumber := power.NumberValue(text)
	switch {
	case isNumber:
		*v = attributeValue(number)
	case text == "true" || text == "false":
		*v = attributeValue{power.Boolean, text}
	case strings.HasPrefix(text, `"`):
		v.Kind = power.Text
		return json.Unmarshal(data, &v.Text)
	}
	return nil
}

func (v attributeValue) MarshalJSON() ([]byte, error) {
	if v.Kind == power.Text {
		return json.Marshal(v.Text)
	}
	return []byte(v.Text), nil
}

// biosResource is Bios, or its settings object.
type biosResource struct {
	transport.Resource
	Attributes map[string]attributeValue
	Settings   settingsAnnotation `json:"@Redfish.Settings"`
	ApplyTime  applyTime          `json:"@Redfish.SettingsApplyTime"`
}

type secureBoot struct {
	transport.Resource
	SecureBootEnable                      *bool
	SecureBootCurrentBoot, SecureBootMode string
}

// biosState is every resource that holds firmware settings. One that the BMC lacks is zero.
type biosState struct {
	current, pending       biosResource
	secureBoot             secureBoot
	system, systemSettings system
	// usesJobs is true if pending values count only while a job is scheduled for them.
	usesJobs bool
	jobs     []job
}

// getIfPresent leaves into as it is if the BMC lacks the resource.
func (c *controller) getIfPresent(ctx context.Context, link string, into transport.Decodable) error {
	if link == "" {
		return nil
	}
	if err := c.client.Get(ctx, link, into); !transport.IsUnavailable(err) {
		return err
	}
	return nil
}

// pendingLink guesses AMI's name for a settings object that is not linked, which it is only while it has values.
func (b *biosResource) pendingLink() string {
	if b.Settings.SettingsObject != "" || len(b.Attributes) == 0 {
		return b.Settings.SettingsObject.String()
	}
	return pathOf(b.Link()) + "/SD"
}

func (c *controller) readBIOSState(ctx context.Context) (*biosState, error) {
	known, err := c.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	s := &biosState{system: *known}
	if err := c.getIfPresent(ctx, known.Bios.String(), &s.current); err != nil {
		return nil, err
	}
	// A BMC that can wait for a maintenance window does so with a job.
	if slices.Contains(s.current.Settings.SupportedApplyTimes, "AtMaintenanceWindowStart") {
		s.jobs, s.usesJobs, err = c.readBIOSJobs(ctx)
		if err != nil {
			return nil, err
		}
	}
	if err := c.getIfPresent(ctx, s.current.pendingLink(), &s.pending); err != nil {
		return nil, err
	}
	if err := c.getIfPresent(ctx, known.SecureBoot.String(), &s.secureBoot); err != nil {
		return nil, err
	}
	if len(known.Boot.Order) > 0 {
		err = c.getIfPresent(ctx, known.Settings.SettingsObject.String(), &s.systemSettings)
	}
	return s, err
}

func (c *controller) BIOS(ctx context.Context) (power.BIOS, error) {
	s, err := c.readBIOSState(ctx)
	if err != nil {
		return power.BIOS{}, fmt.Errorf("reading the BIOS settings: %w", err)
	}
	bios := power.BIOS{
		Current: s.currentValues(), Next: s.nextValues(), NoPlatformKey: s.lacksPlatformKey(),
		AppliedAt: s.current.Settings.Time, Outcome: c.client.QuoteMessages(s.current.Settings.Messages),
	}
	for _, found := range s.jobs {
		if found.state() != power.JobScheduled || !s.isDeferred() {
			bios.Jobs = append(bios.Jobs, power.BIOSJob{ID: c.client.Quote(found.id()), State: found.state(), Message: c.client.QuoteMessages(found.Messages)})
		}
	}
	return bios, nil
}

func (s *biosState) lacksPlatformKey() bool { return s.secureBoot.SecureBootMode == "SetupMode" }

// isDeferred reports whether someone has put the pending values off until a maintenance window.
func (s *biosState) isDeferred() bool {
	return strings.Contains(s.pending.ApplyTime.ApplyTime, "MaintenanceWindow")
}

func (s *biosState) openJobs() []job {
	return slices.DeleteFunc(slices.Clone(s.jobs), func(found job) bool { return found.state() == power.JobEnded })
}

func (s *biosState) hasSecureBootAttribute() bool {
	word := s.current.Attributes[secureBootAttribute].Text
	return s.usesJobs && (word == secureBootWords[true] || word == secureBootWords[false])
}

func (s *biosState) currentValues() power.BIOSValues {
	values := power.BIOSValues{Attributes: map[string]power.Value{}, SecureBoot: s.secureBoot.SecureBootEnable, BootOrder: s.system.Boot.Order}
	for name, value := range s.current.Attributes {
		values.Attributes[name] = power.Value(value)
	}
	switch {
	case s.hasSecureBootAttribute():
		values.SecureBoot = new(s.current.Attributes[secureBootAttribute].Text == secureBootWords[true])
	case values.SecureBoot != nil && s.secureBoot.SecureBootCurrentBoot != "":
		values.SecureBoot = new(s.secureBoot.SecureBootCurrentBoot == secureBootWords[true])
	}
	return values
}

// changedAttributes are the pending values that differ from the current ones. Many BMCs list every attribute as pending.
func (s *biosState) changedAttributes() map[string]attributeValue {
	changed := maps.Clone(s.pending.Attributes)
	maps.DeleteFunc(changed, func(name string, value attributeValue) bool { return value == s.current.Attributes[name] })
	return changed
}

func (s *biosState) nextValues() power.BIOSValues {
	values := s.currentValues()
	if !s.hasSecureBootAttribute() && s.secureBoot.SecureBootEnable != nil {
		values.SecureBoot = new(*s.secureBoot.SecureBootEnable && !s.lacksPlatformKey())
	}
	if s.isDeferred() || s.usesJobs && len(s.openJobs()) == 0 {
		return values
	}
	for name, value := range s.changedAttributes() {
		if value.Kind != power.Opaque && values.Attributes[name].Kind != power.Opaque {
			values.Attributes[name] = power.Value(value)
		}
	}
	if s.hasSecureBootAttribute() {
		values.SecureBoot = new(values.Attributes[secureBootAttribute].Text == secureBootWords[true])
	}
	if order := s.systemSettings.Boot.Order; len(order) > 0 {
		values.BootOrder = order
	}
	return values
}
