package host

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

// ModifyPlan computes the whole plan from the configuration and the prior state,
// so that only what the apply can really change is left unknown.
func (r *hostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	c := newChange(ctx, req.Config.Raw, diags)
	c.loadState(ctx, req.State.Raw, req.Private)
	if diags.HasError() {
		return
	}
	var client *hosts.Client
	if r.IsConfigured() {
		client = r.RequireHosts(diags)
	}
	if req.Plan.Raw.IsNull() {
		c.warnOfDeletion(ctx, client)
		r.planDeletion(ctx, c, client)
		return
	}

	r.readSources(ctx, c, client)
	r.readView(ctx, c)
	if diags.HasError() {
		return
	}
	c.planValues()
	c.keepMigratedState()
	if c.State != nil {
		replacedHostKey.Set(ctx, resp.Private, replacedHost{recordKey(c.State, c.Private), destroysVM(c.State), isShownUnused(c.State)}, diags)
		resp.RequiresReplace = c.planReplacement(ctx, client)
	}
	switch {
	case c.State == nil:
		c.validateNewHost()
		r.planCreation(ctx, c, client, replacedHostKey.Get(ctx, req.Private, diags))
	case len(resp.RequiresReplace) > 0:
		c.warnOfReplacement(resp.RequiresReplace)
		c.warnOfDeletion(ctx, client)
		r.announceReplacedRecord(ctx, c, client)
	default:
		c.validateUpdate()
		r.refuseEditDuringWipe(ctx, c, client)
		c.warnOfUpdate()
		c.warnOfUpdateInBuildMode(ctx, client)
		r.planEdit(ctx, c, client)
	}
	if len(resp.RequiresReplace) == 0 {
		c.checkLinkTargets(ctx, client)
	}
	if client != nil {
		r.Installer.Hosts.Declare(c.State.ID(hostattr.ID), c.Config.Parsed(hostattr.Name, foreman.ParseHostName), c.declaration())
	}
	if client != nil && len(resp.RequiresReplace) == 0 {
		c.checkPlugins(ctx, client)
		r.checkRolesPlugin(ctx, c)
		c.checkGuestProperties(ctx, client)
		c.checkSubnets(func(id foreman.ID) (foreman.Subnet, bool) {
			return r.Installer.Catalog.SettledSubnet(ctx, client.Client, id)
		})
	}
	resp.Plan.Raw = hostattr.Table.Encode(ctx, c.Plan, diags)
}

// planValues fills in c.Plan. It sends no request.
func (c *change) planValues() {
	c.Plan = hostattr.Table.Plan(c.Config, c.State, c.Private.WasConfigured)
	c.Plan[hostattr.OnApply] = c.State[hostattr.OnApply]
	c.Plan[hostattr.InUse] = c.State[hostattr.InUse]
	c.planName()
	staysAUser := c.Config.Has(hostattr.OwnerID) && c.State.Text(hostattr.OwnerType) == "User"
	if c.planMayDiffer(hostattr.OwnerID) && !staysAUser {
		c.markUnknown(hostattr.OwnerType)
	}
	if c.planMayDiffer(hostattr.HostgroupID) {
		c.planGroupChange()
	}
	c.planSystemParts()
	c.planMedium()
	c.planInterfaces()
	c.planVM()
	c.PlanParameters()
	if c.State == nil {
		c.planNewHost()
	}
}

func (c *change) planName() {
	if c.nameMatchesState() || !c.planMayDiffer(hostattr.Name) {
		return
	}
	c.markUnknown(hostattr.FQDN, hostattr.ShortName)
	name := c.Config.Parsed(hostattr.Name, foreman.ParseHostName)
	short, domain, isFull := strings.Cut(name, ".")
	if name != "" {
		c.Plan[hostattr.ShortName] = types.StringValue(short)
	}
	// A full name may choose another domain.
	_, oldDomain, _ := strings.Cut(c.State.Text(hostattr.FQDN), ".")
	if name == "" || isFull && (domain != oldDomain || !c.State.Has(hostattr.DomainID)) {
		c.markUnknown(hostattr.DomainID)
	}
}

// mayChangeDomain is false for a domain_id that is removed from the configuration, if the host group has the same one.
func (c *change) mayChangeDomain(primary string) bool {
	inheritsSame := primary != "" && c.removesDomain() && c.State.Has(hostattr.DomainID) &&
		suppliedBy(c.sources.group, hostattr.DomainID).Equal(c.State[hostattr.DomainID])
	return c.planMayDiffer(hostattr.DomainID) && !inheritsSame
}

// nameMatchesState reports whether the configured name is the host's current full or short name.
func (c *change) nameMatchesState() bool {
	name := c.Config.Parsed(hostattr.Name, foreman.ParseHostName)
	return name != "" && (name == c.State.Text(hostattr.FQDN) || name == c.State.Text(hostattr.ShortName))
}
