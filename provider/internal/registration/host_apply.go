package registration

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/shared"
)

const defaultWaitTimeout = 30 * time.Minute

// apply completes the plan, and reports whether Foreman now shows it.
func (c *change) apply(ctx context.Context, client *hosts.Client) bool {
	c.Private.Stamp = cmp.Or(c.Private.Stamp, c.workspace+rand.Text()[:12])
	found := c.findRecord(ctx, client)
	if found == nil {
		return false
	}
	host := c.write(ctx, client, found.ID)
	if host == nil && c.State == nil {
		// A failed create stores no state, so its claim would block the next apply.
		if err := client.ReleaseRegistration(ctx, found.ID, c.Private.Stamp); err != nil {
			c.Diags.AddWarning("Host "+c.name()+" may still be claimed", shared.Explain(err)+"\n\nIf the next apply finds the name taken, import the host.")
		}
	}
	if host != nil && c.State != nil && c.renames() && host.ID != c.State.ID(idField) {
		c.deleteRecord(ctx, client)
	}
	if c.Diags.HasError() {
		return false
	}
	c.Plan[disruptionField] = types.BoolNull()
	c.identity = identityOf(client, host)
	c.Private.RecordConfig(c.Config, host)
	return true
}

// findRecord returns nil after adding an error.
func (c *change) findRecord(ctx context.Context, client *hosts.Client) *foreman.Host {
	if !c.waitsForMachine() {
		host, err := client.RegisteredHost(ctx, c.priorRegistrant())
		c.reportError("update", err)
		return host
	}
	if c.State != nil {
		// The wait searches by name, and would not notice that this is another Foreman.
		if _, err := client.RegisteredHost(ctx, c.priorRegistrant()); err != nil && !errors.Is(err, foreman.ErrNotFound) {
			c.reportError("update", err)
			return nil
		}
	}
	return c.waitForRegistration(ctx, client)
}

// waitForRegistration returns nil after adding an error.
func (c *change) waitForRegistration(ctx context.Context, client *hosts.Client) *foreman.Host {
	timeout := timeouts.Value.Update
	if c.State == nil {
		timeout = timeouts.Value.Create
	}
	ctx, cancel := common.WithTimeout(ctx, c.Plan[timeoutsField], timeout, defaultWaitTimeout, c.Diags)
	defer cancel()
	if c.Diags.HasError() {
		return nil
	}
	goal := cmp.Or(shared.Choice[hosts.RegistrationGoal](shared.ValueAs[types.String](c.Config[waitForField])), hosts.GoalRegistration)
	host, err := client.AwaitRegistration(ctx, c.plannedRegistrant(), goal)
	if err == nil && !c.renames() {
		err = client.CheckRegisteredRecord(host, c.priorRegistrant())
	}
	switch summary := "Host " + c.name() + " has not registered"; {
	case err == nil:
		return host
	case errors.Is(err, context.DeadlineExceeded):
		c.Diags.AddError(summary, shared.Explain(err)+"\n\nCheck that the machine runs its registration command, that the command had not expired, "+
			"and that \"hostname -f\" there prints this name. Nothing was changed in Foreman.")
	case errors.Is(err, hosts.ErrRegistrationFailed):
		c.Diags.AddError(summary, shared.Explain(err)+"\n\nFix the error, register the machine again, and run apply again.")
	default:
		c.reportError("take over", err)
	}
	return nil
}

// write claims the record and sends what differs. It returns the host as it was read back, or nil after adding an error.
func (c *change) write(ctx context.Context, client *hosts.Client, id foreman.ID) *foreman.Host {
	parameters := c.Change
	if id != c.State.ID(idField) {
		parameters.State = nil // the state describes another record
	}
	stored, err := client.ClaimRegistration(ctx, id, c.plannedRegistrant())
	if err == nil {
		err = parameters.WriteParameters(ctx, client, stored)
	}
	if err != nil {
		c.reportError("update", err)
		return nil
	}
	want := stored.Clone()
	hostFields.Overlay(want, c.Plan, c.Config, nil, c.Private.WasConfigured)
	host, _, err := client.UpdateHost(ctx, stored, want)
	if foreman.OutcomeUnknown(err) {
		host, _ = client.Host(ctx, id) // if this fails too, the update's error is reported
		if host != nil && len(fieldMismatches(want, host)) == 0 {
			err = nil
		}
	}
	if err != nil {
		c.reportError("update", err)
		return nil
	}
	if mismatches := append(parameters.ParameterMismatches(host), fieldMismatches(want, host)...); len(mismatches) > 0 {
		common.ReportMismatches(c.Diags, "Cannot update host "+c.name(), mismatches)
		return nil
	}
	for _, f := range hostFields.Mapped().Where(c.Plan.IsUnknown) {
		c.Plan[f] = f.Get(host)
	}
	return host
}

// fieldMismatches are the writable fields in which a host differs from what was sent.
func fieldMismatches(want, host *foreman.Host) (mismatches []field.Mismatch) {
	for _, f := range hostFields.Mapped() {
		if f.Mode != shared.ReadOnly && !f.Matches(host, f.Get(want)) {
			mismatches = append(mismatches, f.Mismatch(path.Empty(), host))
		}
	}
	return mismatches
}

// deleteRecord deletes the record in the state, unless it now belongs to another resource or machine.
func (c *change) deleteRecord(ctx context.Context, client *hosts.Client) {
	registeredAt, _ := time.Parse(time.RFC3339, c.State.Text(registeredAtField)) // null is the zero time
	beforeDelete := func(ctx context.Context, host *foreman.Host) error {
		if _, err := c.provider.Installer.AdmitDeletion(ctx, deletionOf(host)); err != nil {
			return err
		}
		return marker.KeepUse(ctx, client, host)
	}
	err := client.DeleteRegisteredHost(ctx, c.priorRegistrant(), foreman.Time{Time: registeredAt}, beforeDelete)
	_, refused := errors.AsType[*install.Refusal](err)
	switch name := c.State.Text(nameField); {
	case refused:
		c.provider.Report(c.Diags, nil, err)
	case errors.Is(err, hosts.ErrTakenOver):
		c.Diags.AddWarning("Host "+name+" was left in Foreman",
			"Another foreman_registered_host has taken the record over, as happens with create_before_destroy. This resource was only removed from the state.")
	case errors.Is(err, hosts.ErrRegisteredAgain):
		c.Diags.AddWarning("Host "+name+" was left in Foreman",
			shared.Sentence(err.Error())+" The record may be a new machine's. If it is not, delete it in Foreman.")
	default:
		addHostError(c.Diags, "Cannot delete host "+name, err)
	}
}
