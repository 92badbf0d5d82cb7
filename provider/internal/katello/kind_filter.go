package katello

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

const filtersKey = "filters"

var filters = record.Blocks("filter", "Limits what a publication takes from the repositories. Filters that were never listed here are left alone.",
	record.Children{
		ListKey: filtersKey, Under: filtersOf, MatchedBy: []string{"name", "type"},
		Fields: []record.Field{
			nameField("filter"), descriptionField(),
			record.Choice("type", "What it filters", "rpm", "deb", "docker", "package_group", "modulemd", "erratum", "erratum_id", "erratum_date").
				Required().NormalizedBy(storedFilterType),
			record.Bool("inclusion", "Whether it keeps only what its rules match. Otherwise it drops that."),
			record.Bool("original_packages", "Whether an `rpm` filter also matches every package that has no erratum."),
			record.Bool("original_module_streams", "Whether a `modulemd` filter also matches every stream that has no erratum."),
			record.Links("repository_ids", "repositories", "The only repositories of the view that it applies to."),
			rules,
		},
	})

var rules = record.Blocks("rule", "What the filter matches. A rule that is not listed here is deleted.", record.Children{
	ListKey: "rules", Exclusive: true,
	Under: func(_ foreman.Collection, filter foreman.ID) foreman.Collection {
		all := foreman.Collection{Root: foreman.KatelloAPI, Route: "content_view_filters"}
		return foreman.Collection{Root: foreman.KatelloAPI, Route: "rules", Wrapper: "rule"}.Under(all, filter)
	},
	Fields: []record.Field{
		record.String("name", "The name of a package, a tag or a package group. That of a package or a tag may have wildcards."),
		record.String("architecture", "A package's architecture."),
		record.String("version", "A package's exact version."),
		record.String("min_version", "A package's lowest version."),
		record.String("max_version", "A package's highest version."),
		record.String("uuid", "A package group's `uuid`."),
		record.Reference("module_stream_id", "A module stream.").APIKey("module_stream_ids").ReadFrom("module_stream_id").SentAsList(),
		record.String("errata_id", "One erratum, such as `RHSA-2026:0101`."),
		record.String("start_date", "The first day of a range of errata, as in `2026-01-31`.").ValidatedBy(parseDay),
		record.String("end_date", "The last day of that range.").ValidatedBy(parseDay),
		record.Choice("date_type", "Which date of an erratum counts", "issued", "updated").ComputedKeepOnRemove(),
		record.Strings("types", "The errata in that range: `security`, `bugfix` or `enhancement`.", shared.ParseWord).ComputedKeepOnRemove(),
	},
})

func filtersOf(views foreman.Collection, view foreman.ID) foreman.Collection {
	return foreman.Collection{Root: foreman.KatelloAPI, Route: "filters", Wrapper: "filter"}.Under(views, view)
}

// storedFilterType knows that Katello has one type of filter for errata, and tells by the rules how it works.
func storedFilterType(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(text, "erratum") {
		return "erratum"
	}
	return text
}

func addFilters(ctx context.Context, client *foreman.Client, view foreman.Record) error {
	if string(view["filtered"]) == "false" {
		return nil
	}
	rows, err := client.Records(ctx, filtersOf(foreman.ContentViews, view.ID()), nil)
	view[filtersKey] = record.ToJSON(rows)
	view["filtered"] = record.ToJSON(len(rows) > 0) // older releases lack it
	return err
}

// ruleAttributes has, by type of filter, the attributes that a rule takes. It must have one of the first needed.
var ruleAttributes = map[string]struct {
	names  []string
	needed int
}{
	"rpm":           {[]string{"name", "architecture", "version", "min_version", "max_version"}, 1},
	"deb":           {[]string{"name", "architecture", "version", "min_version", "max_version"}, 1},
	"docker":        {[]string{"name"}, 1},
	"package_group": {[]string{"uuid", "name"}, 1},
	"modulemd":      {[]string{"module_stream_id"}, 1},
	"erratum":       {[]string{"errata_id", "start_date", "end_date", "types", "date_type"}, 4},
}

func validateRules(config record.Values, diags *diag.Diagnostics) {
	for i, filter := range config.Blocks("filter") {
		filterType := storedFilterType(filter.Text("type"))
		takes, isKnown := ruleAttributes[filterType]
		if !isKnown {
			continue
		}
		for j, rule := range filter.Blocks("rule") {
			at := path.Root("filter").AtListIndex(i).AtName("rule").AtListIndex(j)
			for name := range rule {
				if rule.IsFilledIn(name) && !slices.Contains(takes.names, name) {
					diags.AddAttributeError(at.AtName(name), "A rule of type "+filterType+" has no "+name, "It takes "+strings.Join(takes.names, ", ")+".")
				}
			}
			needed := takes.names[:takes.needed]
			if len(rule) > 0 && !slices.ContainsFunc(needed, func(name string) bool { return !rule[name].IsNull() }) {
				diags.AddAttributeError(at, "This rule matches nothing", "Set "+strings.Join(needed, " or ")+".")
			}
		}
	}
}
