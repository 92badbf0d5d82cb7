package katello

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	viewID             = "content_view_id"
	environmentID      = "lifecycle_environment_id"
	viewEnvironmentIDs = "content_view_environment_ids"
	// keyEnvironment is what a key called its environment up to Katello 4.21.
	keyEnvironment = "environment_id"
)

var activationKey = declare(record.Kind{
	Name: "activation_key", Noun: "activation key", Route: "activation_keys", Wrapper: "activation_key", Model: "Katello::ActivationKey",
	Description: "What a host gets when it registers: content views, repositories and host collections. " +
		"Stock templates register with the keys that the parameter `kt_activation_keys` names.",
	InOrganization: true,
	Fields: []record.Field{
		nameField("key").ValidatedBy(parseKeyName), descriptionField(),
		record.Reference(viewID, "Its content view, if it has one only. Take both ids from a `foreman_katello_promotion`.").
			ComputedKeepOnRemove().DerivedFrom(viewEnvironmentIDs).ReadBy(onlyViewEnvironment("content_view", viewID)),
		record.Reference(environmentID, "That view's environment.").APIKey(keyEnvironment).
			ComputedKeepOnRemove().DerivedFrom(viewEnvironmentIDs).ReadBy(onlyViewEnvironment("lifecycle_environment", keyEnvironment)),
		record.References(viewEnvironmentIDs, "Its content view environments, in order, from Katello 4.15. It is an alternative to `content_view_id`.").
			ComputedKeepOnRemove().DerivedFrom(viewID, environmentID).ReadBy(viewEnvironmentsOf),
		record.Switches("content_overrides", "Whether a repository is enabled on the host, by its `content_label`.", overridesOf,
			func(ctx context.Context, client *foreman.Client, id foreman.ID, changes map[string]*bool) error {
				return client.OverrideContent(ctx, id, changes)
			}),
		record.Links("host_collection_ids", "host_collections", "The collections that a host joins."),
		maxHostsField(),
		record.String("release_version", "The release that a host is held to, such as `9.4`."),
		record.String("service_level", "The host's service level."),
		record.String("purpose_role", "The host's system purpose role."),
		record.String("purpose_usage", "The host's system purpose usage."),
	},
	Validate: validateActivationKey,
	CheckPlan: func(ctx context.Context, client *foreman.Client, config, _ record.Values, diags *diag.Diagnostics) {
		katello, _ := client.Plugin(ctx, foreman.Katello) // without its version, the read-back decides
		if !config[viewEnvironmentIDs].IsNull() && katello.Version != "" && !katello.AtLeast(4, 15) {
			diags.AddAttributeError(path.Root(viewEnvironmentIDs), viewEnvironmentIDs+" needs Katello 4.15",
				"This one is "+katello.Version+". Set "+viewID+" and "+environmentID+" instead.")
		}
	},
	BeforeWrite: adaptActivationKey,
})

var hostCollection = declare(record.Kind{
	Name: "host_collection", Noun: "host collection", Route: "host_collections", Wrapper: "host_collection", InOrganization: true,
	Description: "A named set of hosts. A host that registers leaves its collections for those of its activation keys, at every install.",
	Fields: []record.Field{
		nameField("collection"), descriptionField(), maxHostsField(),
		record.Links("host_ids", "hosts", "Its hosts. For one that registers, use the key's `host_collection_ids`.").
			ReadBy(func(stored foreman.Record) []foreman.ID { return foreman.Member[[]foreman.ID](stored, "host_ids") }),
	},
	BeforeWrite: func(_ context.Context, _ *foreman.Client, planned record.Values, _, body foreman.Record) error {
		addUnlimited(planned, body)
		return nil
	},
})

func maxHostsField() record.Field {
	return record.Int("max_hosts", "The most hosts that it may have. Without it there is no limit.").Between(1, math.MaxInt32).
		ReadBy(func(stored foreman.Record, _ int64) (json.RawMessage, bool) {
			if foreman.Member[bool](stored, "unlimited_hosts") {
				return nil, true
			}
			return stored["max_hosts"], true
		})
}

func addUnlimited(planned record.Values, body foreman.Record) {
	if body["max_hosts"] != nil {
		body["unlimited_hosts"] = record.ToJSON(!planned.IsSet("max_hosts"))
	}
}

// onlyViewEnvironment reads one part of a key's only content view environment, or before Katello 4.15 the flat id.
func onlyViewEnvironment(part, flatKey string) record.Reader[int64] {
	return func(stored foreman.Record, declared int64) (json.RawMessage, bool) {
		if rows := foreman.Member[[]foreman.Record](stored, "content_view_environments"); len(rows) == 1 {
			return idOf(part)(rows[0], declared)
		}
		return stored[flatKey], true
	}
}

func viewEnvironmentsOf(stored foreman.Record) (ids []int64) {
	for _, row := range foreman.Member[[]foreman.Record](stored, "content_view_environments") {
		ids = append(ids, foreman.Member[int64](foreman.Member[foreman.Record](row, "content_view"), "content_view_environment_id"))
	}
	return ids
}

func overridesOf(stored foreman.Record) map[string]bool {
	enabled := map[string]bool{}
	for _, row := range foreman.Member[[]foreman.Record](stored, "content_overrides") {
		if value := record.JSONText(row["value"]); record.JSONText(row["name"]) == "enabled" {
			enabled[record.JSONText(row["content_label"])] = value == "1" || value == "true"
		}
	}
	return enabled
}

func validateActivationKey(config record.Values, diags *diag.Diagnostics) {
	switch {
	case config.IsSet(viewEnvironmentIDs) && (config.IsSet(viewID) || config.IsSet(environmentID)):
		diags.AddAttributeError(path.Root(viewEnvironmentIDs), "Conflicting content for the activation key",
			"Set either "+viewEnvironmentIDs+", or "+viewID+" and "+environmentID+".")
	case config.IsSet(viewID) && config[environmentID].IsNull(), config.IsSet(environmentID) && config[viewID].IsNull():
		diags.AddAttributeError(path.Root(viewID), viewID+" and "+environmentID+" go together", "Set both, or neither.")
	}
}

// adaptActivationKey names the key's content in the form that this Katello reads. It ignores the other in silence.
func adaptActivationKey(ctx context.Context, client *foreman.Client, planned record.Values, current, body foreman.Record) error {
	addUnlimited(planned, body)
	if current != nil {
		body[record.OrganizationAttribute] = current[record.OrganizationAttribute] // an update wants it too
	}
	if body[viewID] == nil && body[keyEnvironment] == nil {
		return nil
	}
	view, environment := planned.ID(viewID), planned.ID(environmentID)
	id, err := client.ViewEnvironmentID(ctx, view, environment)
	switch {
	case errors.Is(err, foreman.ErrNoViewEnvironments):
		body[viewID], body[keyEnvironment] = record.ToJSON(view), record.ToJSON(environment)
		return nil
	case err != nil:
		return err
	case id == 0:
		return shared.WithNextStep(fmt.Errorf("content view %d is not in lifecycle environment %d", view, environment),
			"Promote it there first. Taking both ids from a foreman_katello_promotion makes Terraform wait for that.")
	}
	delete(body, viewID)
	delete(body, keyEnvironment)
	body[viewEnvironmentIDs] = record.ToJSON([]foreman.ID{id})
	return nil
}
