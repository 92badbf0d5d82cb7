package registration

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	hostresource "terraform-provider-foreman/provider/internal/host"
	"terraform-provider-foreman/provider/internal/shared"
)

const untilDeclared = " It is left alone until it is declared, and cleared when it stops being declared."

var registeredHostTable = hostresource.Fields[foreman.Host]{
	hostresource.HostNumber("id", hostresource.IsReported, func(h *foreman.Host) *foreman.ID { return &h.ID }, "Foreman's number for the host. It changes if the record is deleted and the machine brings it back."),
	hostresource.Table.Named("fqdn"), hostresource.Table.Named("mac"), hostresource.Table.Named("ip"), hostresource.Table.Named("ip6"),
	hostresource.HostDerived("registered_at", func(h *foreman.Host) string { return hostresource.HostMoment(h.InitiatedAt) },
		"When the last registration began, in RFC 3339 form. Null for a record that facts or a report made."),
	hostresource.HostNumber("hostgroup_id", hostresource.IsFilled, func(h *foreman.Host) *foreman.ID { return &h.HostgroupID },
		"The host group."+untilDeclared+" The host keeps its realm, Puppet proxies and compute resource: to take those of a group, register in it."),
	hostresource.HostText("comment", hostresource.IsFilled, func(h *foreman.Host) *string { return &h.Comment }, hostresource.TrimmedText, "Free text."+untilDeclared),
}

var registeredHostSchema = sync.OnceValue(func() schema.Schema {
	attributes := hostresource.HostParameterAttributes()
	delete(attributes, "guest_properties")
	for _, f := range registeredHostTable {
		attributes[f.Name] = f.Attribute()
	}
	attributes["name"] = schema.StringAttribute{
		Required: true, Validators: shared.ParsedBy(foreman.ParseHostName),
		MarkdownDescription: "The whole name under which the machine registers, as `hostname -f` prints it there. " +
			"Changing it waits for the new name, and then deletes the record of the old one.",
	}
	attributes["machine_id"] = schema.StringAttribute{
		Optional: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
		MarkdownDescription: "Any value that changes when the machine is replaced, such as the `id` of its resource. " +
			"A change waits for a new registration, and deletes nothing. Without it, the old machine's registration passes for the new one's.",
	}
	attributes["wait_for"] = schema.StringAttribute{
		Optional: true, Validators: shared.OneOf(hosts.GoalRegistration, hosts.GoalRecord),
		MarkdownDescription: "`registration` (the default) waits until the registration script has reported its end. " +
			"`record` waits only for a record that is not in build mode, whatever `machine_id` says: use it for a machine that appears through its Puppet facts or reports.",
	}
	attributes["allow_takeover"] = schema.BoolAttribute{
		Optional: true,
		MarkdownDescription: "Lets a create, or a new `name`, take over a record that another `foreman_registered_host` claimed from another directory, " +
			"workspace or backend, or with release 0.1.0. Without it, the apply fails because the name is taken.",
	}
	attributes["timeouts"] = timeouts.Attributes(context.Background(), timeouts.Opts{
		Create: true, CreateDescription: "How long to wait for the machine. Defaults to `30m`.",
		Update: true, UpdateDescription: "The same, for a new `name` or `machine_id`.",
	})
	return schema.Schema{
		MarkdownDescription: "The record of a machine that something else creates and that registers itself, usually with a `foreman_registration_command`. " +
			"It waits for the registration, manages the host group, the comment and the declared parameters, and deletes the record on destroy. " +
			"It never touches build mode or power, and it refuses a record that Foreman manages or that a `foreman_host` created. " +
			"After a failed wait, applying again waits again.\n\n" +
			"It refuses a record that another workspace holds, unless `allow_takeover` is set. " +
			"If the provider's `url` leads to another Foreman, or to a rebuilt one, the host that has the stored id there is neither changed nor deleted.\n\n" +
			"Destroy leaves, with a warning, a record that another `foreman_registered_host` has taken over, as with `create_before_destroy`, " +
			"or on which a machine has registered since the plan. The host parameter `" + hosts.RegistrationStamp + "` is the provider's own, and tells who holds the record.\n\n" +
			"~> A machine registers once. Replacing this resource alone, or renaming it without a `moved` block, deletes a record that no machine will register again. " +
			"And a machine that sends facts or a report after its record was deleted brings it back, " +
			"unless Foreman's `create_new_host_when_facts_are_uploaded` and `create_new_host_when_report_is_uploaded` are off.\n\n" +
			"Foreman permissions: `view_hosts`, `edit_hosts`, `destroy_hosts`, `view_params`, `create_params`, `edit_params` and `destroy_params`.",
		Attributes: attributes,
	}
})

func (r *registeredHostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = registeredHostSchema()
}

func (r *registeredHostResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config, check := registeredValuesOf(ctx, req.Config.Get, &resp.Diagnostics), hostresource.Check{Diags: &resp.Diagnostics}
	check.Versioned(config, path.Empty(), hostresource.SecretParameters)
	check.Parameters(config)
}

// valuesSource is the Get of a configuration, a plan or a state.
type valuesSource func(ctx context.Context, target any) diag.Diagnostics

func registeredValuesOf(ctx context.Context, get valuesSource, diags *diag.Diagnostics) hostresource.Values {
	var object types.Object
	if diags.Append(get(ctx, &object)...); object.IsNull() {
		return nil
	}
	return object.Attributes()
}

func registeredObject(v hostresource.Values) types.Object {
	return v.Object(hostresource.AttributeTypesOf(registeredHostSchema().Attributes))
}
