package registration

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *hostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	c := r.newChange(diags)
	c.Config = c.decode(ctx, req.Config.Raw)
	c.loadState(ctx, req.State.Raw, req.Private)
	if diags.HasError() {
		return
	}
	if !req.Plan.Raw.IsNull() {
		c.planValues()
		resp.Plan.Raw = hostFields.Encode(ctx, c.Plan, diags)
	}
	if !r.IsConfigured() {
		return
	}
	client := r.RequireHosts(diags)
	if client == nil {
		return
	}
	// A failure to read is ignored here: the refresh or the apply, which checks again, reports it.
	if c.State != nil && !resp.Plan.Raw.Equal(req.State.Raw) {
		if host, err := client.RecentHost(ctx, c.State.ID(idField)); err == nil {
			c.reportError("change or delete", cmp.Or(client.CheckRegisteredRecord(host, c.priorRegistrant()), hosts.CheckSelfRegistered(host)))
			if req.Plan.Raw.IsNull() || c.mayDeleteOldRecord() {
				c.admitDeletion(ctx, host)
			}
		}
	}
	if c.Config.IsSet(nameField) && c.renames() {
		if host, err := client.HostWithFullName(ctx, storedName(c.Config)); err == nil {
			c.reportError("take over", hosts.CheckSelfRegistered(host))
			holder := common.PrivateKey.Get(ctx, req.Private, diags).Stamp
			c.warnIfClaimed(host, holder)
			// Only the second call of a replacement has a stamp and no state.
			if c.State == nil && holder != "" && holder == hosts.RegistrationHolder(host) {
				c.admitDeletion(ctx, host)
			}
		}
	}
}

// planValues fills in c.Plan. It needs no server.
func (c *change) planValues() {
	c.Plan = hostFields.Plan(c.Config, c.State, c.Private.WasConfigured)
	c.PlanParameters()
	if !c.waitsForMachine() {
		return
	}
	c.Plan.MarkUnknown(c.Config, hostFields.Mapped()...)
	c.Plan[disruptionField] = shared.Disruption(c.mayDeleteOldRecord())
	// The wait is for a record with exactly this name.
	if name := storedName(c.Config); name != "" {
		c.Plan[hostattr.FQDN] = types.StringValue(name)
	}
	if c.Config.IsSet(nameField) && c.mayDeleteOldRecord() {
		c.Diags.AddWarning("The record of host "+c.State.Text(hostattr.FQDN)+" will be deleted", "That happens once "+c.name()+" has registered in its place.")
	}
}

// mayDeleteOldRecord reports whether an update is, or may be, to another name.
func (c *change) mayDeleteOldRecord() bool {
	return c.State != nil && c.renames() && storedName(c.Config) != c.State.Text(hostattr.FQDN)
}

// deletionOf counts every registered machine as in use, since it ran a system in order to register.
func deletionOf(host *foreman.Host) install.Deletion {
	return install.Deletion{Record: host, Use: "it has registered itself"}
}

func (c *change) admitDeletion(ctx context.Context, host *foreman.Host) {
	if !c.Diags.HasError() {
		notes, err := c.provider.Installer.AdmitDeletion(ctx, deletionOf(host))
		c.provider.Report(c.Diags, notes, err)
	}
}

// warnIfClaimed only warns, because the same apply may destroy the holder first.
// In the plan of a replacement, holder is the stamp of the resource that is being replaced.
func (c *change) warnIfClaimed(host *foreman.Host, holder string) {
	registrant := c.plannedRegistrant()
	registrant.Holder = holder
	if err := registrant.CheckClaim(host); errors.Is(err, hosts.ErrRegistrationHeld) {
		c.Diags.AddAttributeWarning(nameField.Path(), "The name "+host.Name+" is taken", shared.Sentence(err.Error())+"\n\n"+claimedAdvice)
	}
}
