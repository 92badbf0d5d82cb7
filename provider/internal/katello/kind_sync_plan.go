package katello

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
)

const customCron = "custom cron"

var syncPlan = declare(record.Kind{
	Name: "sync_plan", Noun: "sync plan", Route: "sync_plans", Wrapper: "sync_plan", InOrganization: true,
	Description: "A schedule by which Katello syncs the products that name it in their `sync_plan_id`.",
	Fields: []record.Field{
		nameField("plan"), descriptionField(),
		record.Choice("interval", "How often it runs", "hourly", "daily", "weekly", customCron).Required(),
		record.String("cron_expression", "The schedule, for the interval `custom cron`.").ValidatedBy(parseCron),
		record.String("sync_date", "When it starts, as in `2026-01-31 02:00:00 +0000` or RFC 3339.").Required().
			ValidatedBy(parseSyncDate).NormalizedBy(func(text string) string {
			normal, _ := parseSyncDate(text) // it returns what it cannot read as it is
			return normal
		}),
		// A new schedule would start enabled.
		record.Bool("enabled", "Whether it runs.").Required().SentWith("interval", "cron_expression", "sync_date"),
	},
	Validate: func(config record.Values, diags *diag.Diagnostics) {
		isCustom := strings.EqualFold(strings.TrimSpace(config.Text("interval")), customCron)
		if config.IsSet("interval") && config["cron_expression"].IsKnown() && isCustom != config.IsFilledIn("cron_expression") {
			diags.AddAttributeError(path.Root("cron_expression"), "cron_expression does not match interval",
				`Set cron_expression together with interval = "custom cron", and only then.`)
		}
	},
	// This is the one record that can be created only under its organization.
	Create: func(ctx context.Context, client *foreman.Client, body foreman.Record) (foreman.ID, error) {
		organizations := foreman.Collection{Root: foreman.KatelloAPI, Route: "organizations"}
		plans := foreman.Collection{Root: foreman.KatelloAPI, Route: "sync_plans"}
		return client.CreateRecord(ctx, plans.Under(organizations, foreman.Member[foreman.ID](body, record.OrganizationAttribute)), body)
	},
})
