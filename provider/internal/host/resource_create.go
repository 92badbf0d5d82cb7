package host

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *hostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	c := newChange(ctx, req.Config.Raw, diags)
	c.Plan = hostattr.Table.Decode(ctx, req.Plan.Raw, diags)
	client := r.RequireHosts(diags)
	ctx, cancel := common.WithTimeout(ctx, c.Plan[hostattr.Timeouts], timeouts.Value.Create, defaultCreateTimeout, diags)
	defer cancel()
	r.readView(ctx, c)
	if diags.HasError() {
		return
	}
	created, err := c.create(ctx, client, r.ProviderData)
	if created.Host == nil {
		c.reportError("create", err)
		return
	}
	if err != nil {
		diags.AddError(c.summary("finish creating"), shared.Explain(err)+"\n\nThe record is in the state as tainted, and the next apply replaces it.")
	}

	// The record exists, so an interrupt must not keep it out of the state.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), client.Timeout())
	defer cancel()
	host := created.Host
	r.Installer.Hosts.Own(install.OwnHost{Record: host})
	c.recordCreation(created)
	if err == nil {
		host, err = c.finishRecovery(ctx, client, created)
	}
	c.warnOfSharedAddresses(created.AddressCheck, host)
	mismatches := c.fillComputed(c.asConfigured(host))
	if created.Resumed {
		// The group may have changed since the record was filled from it.
		r.Installer.Hosts.Declare(host.ID, host.Name, c.declaration())
	}
	if err == nil {
		common.ReportMismatches(diags, c.summary("create"), mismatches)
		c.checkCreatedVM(ctx, client, host)
		if err := c.writeRoles(ctx, client, host.ID); err != nil {
			c.reportError("create", err)
		}
	}
	resp.State.Raw = hostattr.Table.Encode(ctx, c.Plan, diags)
	common.PrivateKey.Set(ctx, resp.Private, *c.Private, diags)
	setIdentity(ctx, resp.State, resp.Identity, diags)
}

func (c *change) create(ctx context.Context, client *hosts.Client, provider *shared.ProviderData) (hosts.Creation, error) {
	want := c.newRecord()
	want.OrganizationID = cmp.Or(want.OrganizationID, foreman.ID(provider.OrganizationID.ValueInt64()))
	want.LocationID = cmp.Or(want.LocationID, foreman.ID(provider.LocationID.ValueInt64()))
	want.AnsibleRoleIDs = rolesOf(c.Plan)
	if err := c.prepareVM(ctx, client, want); err != nil {
		return hosts.Creation{}, err
	}
	if err := c.overlayContent(ctx, client, want, &foreman.Host{}); err != nil {
		return hosts.Creation{}, err
	}
	input := hosts.NewHost{Host: want, Inherited: c.inheritedFields(), Origin: cmp.Or(provider.Origin, shared.StateOrigin()), InUse: install.IsPutToUse}
	parameters := common.ParametersOf(c.Config)
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		input.Parameters = append(input.Parameters, parameters[name].ParameterInput)
	}
	return client.CreateHost(ctx, input)
}

// recordCreation puts into the private state that this resource created the record, and perhaps its VM.
func (c *change) recordCreation(created hosts.Creation) {
	c.Private.Stamp = created.Stamp
	c.Private.Record = new(hosts.KeyOf(created.Host))
	if !c.Config.Has(hostattr.UUID) {
		c.Private.CreatedVM = created.Host.UUID
		c.Private.ClonePending = c.Config.Has(hostattr.ImageID) && !created.Host.IsVM()
	}
	if created.Unstamped != nil {
		c.Diags.AddWarning("The new VM of host "+c.name()+" could not be marked as new",
			shared.Explain(created.Unstamped)+"\n\nA build token will treat it as in use. To install it, set if_in_use = \"erase\", or apply with -replace.")
	}
}

// finishRecovery handles a record that was found in Foreman rather than returned by the create. It reports its own error.
func (c *change) finishRecovery(ctx context.Context, client *hosts.Client, created hosts.Creation) (*foreman.Host, error) {
	switch {
	case created.Resumed:
		c.Diags.AddWarning("Host "+c.name()+" was already created by an earlier apply",
			"Record "+created.Host.ID.String()+" was created by the same request from this workspace, but was not in the state. "+
				"It has been taken over, and no second record was created.")
		host, err := c.resendSecrets(ctx, client, created.Host)
		if err != nil {
			c.reportError("create", err)
		}
		return host, err
	case created.Recovered != nil:
		c.Diags.AddWarning("Host "+c.name()+" was created in spite of an error",
			shared.Sentence(created.Recovered.Error())+"\n\nThe record was found in Foreman and is in the state. "+
				"If one of Foreman's orchestration steps failed, fix the cause and apply with -replace to run it again.")
	}
	return created.Host, nil
}

// resendSecrets is for a record that an earlier apply created, perhaps with other passwords.
func (c *change) resendSecrets(ctx context.Context, client *hosts.Client, host *foreman.Host) (*foreman.Host, error) {
	want := host.Clone()
	want.RootPassword = c.Config.PasswordToSend(nil, hostattr.RootPassword)
	for identifier, config := range hostattr.InterfacesOf(c.Config) {
		if nic := findInterface(want, identifier, nil); nic != nil {
			nic.Password = config.PasswordToSend(nil, nicattr.Password)
		}
	}
	if err := c.WriteParameters(ctx, client, host); err != nil {
		return host, err
	}
	updated, _, err := client.UpdateHost(ctx, host, want)
	return cmp.Or(updated, host), err
}
