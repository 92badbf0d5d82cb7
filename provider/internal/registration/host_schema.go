package registration

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// hostFields are the attributes of foreman_registered_host: those that are the same as foreman_host's, and those that are added below.
var hostFields = field.Table[foreman.Host]{
	hostattr.FQDN, hostattr.MAC, hostattr.IP, hostattr.IP6,
	hostattr.Parameters, hostattr.ParameterTypes, hostattr.SecretParameters, hostattr.SecretParametersVersion, hostattr.SecretParameterNames,
}

const untilConfigured = " It is left alone until it is configured, and cleared when it is removed from the configuration."

var (
	idField = hostFields.Add(field.Number("id", shared.ReadOnly, func(h *foreman.Host) *foreman.ID { return &h.ID },
		"The host's id in Foreman. It changes if the record is deleted and the machine recreates it."))

	registeredAtField = hostFields.Add(field.Timestamp("registered_at", func(h *foreman.Host) foreman.Time { return h.InitiatedAt },
		"When the last registration began, in RFC 3339 form. Null for a record that was created from facts or a report."))

	hostgroupField = hostFields.Add(field.Number("hostgroup_id", shared.ComputedResetOnRemove, func(h *foreman.Host) *foreman.ID { return &h.HostgroupID },
		"The host group."+untilConfigured+" The host keeps its realm, Puppet proxies and compute resource: to get those of a group, register in it."))

	commentField = hostFields.Add(field.String("comment", shared.ComputedResetOnRemove, func(h *foreman.Host) *string { return &h.Comment },
		shared.ParseTrimmed, "Free text."+untilConfigured))

	// nameField is not mapped to the record: it says which machine to wait for, and never renames one.
	nameField = hostFields.Add(field.Custom[foreman.Host]("name", schema.StringAttribute{
		Required: true, Validators: shared.ParsedBy(foreman.ParseHostName),
		MarkdownDescription: "The full name under which the machine registers, as `hostname -f` prints it there. " +
			"Changing it waits for the new name, and then deletes the record of the old one.",
	}))

	machineIDField = hostFields.Add(field.Custom[foreman.Host]("machine_id", schema.StringAttribute{
		Optional: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
		MarkdownDescription: "Any value that changes when the machine is replaced, such as the `id` of its resource. " +
			"A change waits for a new registration, and deletes nothing. Without it, the old machine's registration is mistaken for the new one's.",
	}))

	waitForField = hostFields.Add(field.Custom[foreman.Host]("wait_for", schema.StringAttribute{
		Optional: true, Validators: shared.OneOf(hosts.GoalRegistration, hosts.GoalRecord),
		MarkdownDescription: "`registration` (the default) waits until the registration script has reported that it finished. " +
			"`record` waits only for a record that is not in build mode, regardless of `machine_id`: " +
			"use it for a machine that appears through its Puppet facts or reports.",
	}))

	allowTakeoverField = hostFields.Add(field.Custom[foreman.Host]("allow_takeover", schema.BoolAttribute{
		Optional: true,
		MarkdownDescription: "Lets a create, or a new `name`, take over a record that another `foreman_registered_host` claimed from another directory, " +
			"workspace or backend, or with release 0.1.0. Without it, the apply fails because the name is taken.",
	}))

	disruptionField = hostFields.Add(field.Custom[foreman.Host]("disruption", shared.DisruptionAttribute("delete the record of the old `name`")))

	timeoutsField = hostFields.Add(field.Custom[foreman.Host]("timeouts", timeouts.Attributes(context.Background(), timeouts.Opts{
		Create: true, CreateDescription: "How long to wait for the machine. Defaults to `30m`.",
		Update: true, UpdateDescription: "The same, for a new `name` or `machine_id`.",
	})))
)

func (r *hostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The record of a machine that something else creates and that registers itself, usually with a `foreman_registration_command`. " +
			"It waits for the registration, manages the host group, the comment and the configured parameters, and deletes the record on destroy. " +
			"It never changes build mode or power, and it refuses a record that Foreman manages or that a `foreman_host` created. " +
			"After a failed wait, applying again waits again.\n\n" +
			"It refuses a record that another workspace has claimed, unless `allow_takeover` is set. " +
			"If the provider's `url` leads to another Foreman, or to a rebuilt one, the host that has the stored id there is neither changed nor deleted.\n\n" +
			"Destroy warns and keeps the record if another `foreman_registered_host` has taken it over, as with `create_before_destroy`, " +
			"or if a machine has registered on it since the plan. " +
			"The host parameter `" + hosts.RegistrationStamp + "` is reserved for the provider, and says who has claimed the record.\n\n" +
			"~> A machine registers once. Replacing this resource alone, or renaming it without a `moved` block, " +
			"deletes a record that no machine will register again. " +
			"A machine that sends facts or a report after its record was deleted recreates the record, " +
			"unless Foreman's `create_new_host_when_facts_are_uploaded` and `create_new_host_when_report_is_uploaded` are off.\n\n" +
			"Foreman permissions: `view_hosts`, `edit_hosts`, `destroy_hosts`, `view_params`, `create_params`, `edit_params` and `destroy_params`.",
		Attributes: hostFields.Attributes(),
	}
}

func (r *hostResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := hostFields.Decode(ctx, req.Config.Raw, &resp.Diagnostics)
	common.ValidateWriteOnly(hostFields, config, path.Empty(), &resp.Diagnostics)
	common.ValidateParameters(config, &resp.Diagnostics)
}
