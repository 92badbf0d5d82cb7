package host

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *hostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	setIdentity(ctx, req.State, resp.Identity, diags)
	c := newChange(ctx, req.Config.Raw, diags)
	c.Plan = hostattr.Table.Decode(ctx, req.Plan.Raw, diags)
	c.loadState(ctx, req.State.Raw, req.Private)
	client := r.RequireHosts(diags)
	ctx, cancel := common.WithTimeout(ctx, c.Plan[hostattr.Timeouts], timeouts.Value.Update, defaultTimeout, diags)
	defer cancel()
	r.readView(ctx, c)
	if diags.HasError() {
		return
	}
	c.keepMigratedPasswords()
	key := recordKey(c.State, c.Private)
	other, err := r.Installer.Records.Stranger(ctx, key)
	if other != nil {
		r.Report(diags, nil, install.NotOurRecord(key, other, install.SettingName))
		return
	}
	var before *foreman.Host
	if err == nil {
		before, err = c.storedHost(ctx, client)
	}
	if err != nil {
		c.reportError("update", err)
		return
	}
	defer r.Installer.Hosts.Applied(before.ID)
	declaration := c.declaration()
	after, err := c.update(ctx, client, r.ProviderData, before)

	// What was written must reach the state, even after an interrupt.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), client.Timeout())
	defer cancel()
	if err != nil {
		after, _ = client.Host(ctx, before.ID) // the update's error is the one to report
	}
	if after == nil {
		c.reportError("update", err)
		return
	}
	state := c.stateAfterUpdate(before, c.asConfigured(after), err)
	c.Private.Record = new(hosts.KeyOf(after))
	declaration.Unknown = nil
	r.Installer.Hosts.Declare(after.ID, after.Name, declaration)
	if !diags.HasError() && c.planChanges(hostattr.ComputeAttributes) {
		c.recordVM(ctx, client, after)
	}
	resp.State.Raw = hostattr.Table.Encode(ctx, state, diags)
	common.PrivateKey.Set(ctx, resp.Private, *c.Private, diags)
}

// storedHost is the host that the update starts from. If the update is self-contained, it is built from the state and not read.
func (c *change) storedHost(ctx context.Context, client *hosts.Client) (*foreman.Host, error) {
	if !c.isSelfContained() {
		return client.Host(ctx, c.State.ID(hostattr.ID))
	}
	var host foreman.Host
	for _, f := range hostattr.Table.Mapped() {
		f.Set(&host, c.State[f])
	}
	return &host, nil
}

func (c *change) isSelfContained() bool {
	for _, f := range hostattr.Table.Where(c.planChanges) {
		if !f.Is(field.SelfContained) {
			return false
		}
	}
	return true
}

// wasRead reports whether storedHost read the host from Foreman.
func wasRead(stored *foreman.Host) bool { return stored.Interfaces != nil }

func (c *change) update(ctx context.Context, client *hosts.Client, provider *shared.ProviderData, stored *foreman.Host) (*foreman.Host, error) {
	want := c.overlay(stored)
	for _, f := range hostattr.Table.With(field.ForcesReplacement) {
		if !f.Get(want).Equal(f.Get(stored)) {
			f.Set(want, f.Get(stored))
		}
	}
	// Foreman requires an organization and a location.
	want.OrganizationID = cmp.Or(want.OrganizationID, foreman.ID(provider.OrganizationID.ValueInt64()), stored.OrganizationID)
	want.LocationID = cmp.Or(want.LocationID, foreman.ID(provider.LocationID.ValueInt64()), stored.LocationID)
	if err := c.inherit(ctx, client, want, stored); err != nil {
		return nil, err
	}
	if wasRead(stored) {
		if err := c.overlayContent(ctx, client, want, stored); err != nil {
			return nil, err
		}
		c.overlayInterfaces(want, stored)
		if err := provider.Installer.BeforeHostEdit(ctx, install.HostEdit{Before: stored, After: want, Moved: movedMACs(c.Config)}); err != nil {
			return nil, err
		}
		if err := c.updateVM(ctx, client, stored); err != nil {
			return nil, err
		}
		if err := c.writeRoles(ctx, client, stored.ID); err != nil {
			return nil, err
		}
		// The host is written last, because its update is the only one that can fail after it is saved.
		if err := c.WriteParameters(ctx, client, stored); err != nil {
			return nil, err
		}
	}
	host, addresses, err := client.UpdateHost(ctx, stored, want)
	if c.clearRejectedParts(want, err) {
		host, addresses, err = client.UpdateHost(ctx, stored, want)
	}
	if err != nil {
		return nil, &hostSaveError{err}
	}
	c.updateInheritedFields(ctx, client, host)
	c.warnOfSharedAddresses(addresses, host)
	return host, nil
}

// hostSaveError is a failure of an update's last step.
type hostSaveError struct{ error }

func (e *hostSaveError) Unwrap() error { return e.error }
