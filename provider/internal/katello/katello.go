// Package katello declares Katello's records (kind_*.go) for package record, and has the resources that move
// content: the one-shot sync and publication, which are actions too, and the promotion.
package katello

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
)

var kinds = []*record.Kind{
	activationKey, contentCredential, contentView, hostCollection, lifecycleEnvironment, product, redHatRepository, repository, syncPlan,
}

// Resources returns Katello's resources.
func Resources() []func() resource.Resource {
	return append(record.Resources(kinds), repositorySync.newResource, publication.newResource, newPromotionResource)
}

// DataSources returns Katello's data sources.
func DataSources() []func() datasource.DataSource { return record.DataSources(kinds) }

// Actions returns Katello's actions.
func Actions() []func() action.Action {
	return []func() action.Action{repositorySync.newAction, publication.newAction}
}

func declare(k record.Kind) *record.Kind {
	k.Name = "katello_" + k.Name
	k.Plugin, k.Root = foreman.Katello, foreman.KatelloAPI
	return record.Declare(k)
}

func nameField(noun string) *record.Scalar[string] {
	return record.String("name", "The "+noun+"'s name.").Required()
}

func descriptionField() record.Field { return record.String("description", "A description.") }

func labelField() record.Field {
	return record.String("label", "Its name in paths and URLs. Katello makes one from the name.").
		ComputedKeepOnRemove().RequiresReplace().ValidatedBy(parseLabel)
}

func namesOf(records []foreman.Ref) string {
	names := make([]string, len(records))
	for i, each := range records {
		names[i] = each.Name
	}
	return strings.Join(names, ", ")
}
