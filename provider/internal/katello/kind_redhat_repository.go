package katello

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var redHatRepository = declare(record.Kind{
	Name: "redhat_repository", Noun: "Red Hat repository", Route: foreman.Repositories.Route, Wrapper: "repository", Model: foreman.Repositories.Model,
	Description:    "Enables a repository from the organization's subscription manifest. Its `id` is a repository's like any other." + keptWhilePublished,
	Permissions:    record.Permissions{Suffix: "products"},
	InOrganization: true,
	FindBy:         []string{"content_label", "name"},
	Fields: append([]record.Field{
		record.String("content_label", "The label of its repository set, such as `rhel-9-for-x86_64-baseos-rpms`.").Required().RequiresReplace(),
		record.String("releasever", "The release, such as `9` or `9.4`, if the set has several.").ComputedKeepOnRemove().RequiresReplace().ReadFrom("minor"),
		record.String("basearch", "The architecture, if the set has several, as those before RHEL 8 do.").
			ComputedKeepOnRemove().RequiresReplace().ReadFrom("arch"),
		record.Reference("product_id", "Its product. Set it if several offer the set.").ComputedKeepOnRemove().RequiresReplace().ReadBy(idOf("product")),
		record.String("name", "The name that Katello gives it.").ReadOnly(),
	}, syncFields()...),
	Create:       enableRepository,
	BeforeDelete: refuseIfPublished,
})

// enableRepository takes two requests, since enabling accepts none of a repository's settings.
func enableRepository(ctx context.Context, client *foreman.Client, body foreman.Record) (foreman.ID, error) {
	set, err := findRepositorySet(ctx, client, body)
	if err != nil {
		return 0, err
	}
	substitutions, settings := foreman.Record{}, maps.Clone(body)
	for _, key := range []string{"releasever", "basearch"} {
		if body[key] != nil {
			substitutions[key] = body[key]
		}
	}
	for _, key := range []string{"releasever", "basearch", "content_label", "product_id", record.OrganizationAttribute} {
		delete(settings, key)
	}
	id, err := client.EnableRepository(ctx, set, substitutions)
	if foreman.OutcomeUnknown(err) && !errors.Is(err, foreman.ErrServer) && set.EnabledAs(substitutions) == 0 {
		after, _ := findRepositorySet(ctx, client, body) // without it, the outcome stays unknown
		id = after.EnabledAs(substitutions)
		if id != 0 {
			err = nil
		}
	}
	if err != nil && strings.Contains(err.Error(), "already enabled") {
		return 0, shared.WithNextStep(err, "To manage the existing repository, import it.")
	}
	if err != nil || len(settings) == 0 {
		return id, err
	}
	return id, client.UpdateRecord(ctx, foreman.Repositories, id, settings)
}

func findRepositorySet(ctx context.Context, client *foreman.Client, body foreman.Record) (foreman.RepositorySet, error) {
	label, productID := foreman.Member[string](body, "content_label"), foreman.Member[foreman.ID](body, "product_id")
	sets, err := client.RepositorySets(ctx, foreman.Member[foreman.ID](body, record.OrganizationAttribute), label)
	sets = slices.DeleteFunc(sets, func(set foreman.RepositorySet) bool { return productID != 0 && set.Product.ID != productID })
	switch {
	case err != nil:
		return foreman.RepositorySet{}, err
	case len(sets) == 1:
		return sets[0], nil
	case len(sets) == 0:
		return foreman.RepositorySet{}, shared.WithNextStep(fmt.Errorf("no repository set has the label %q", label),
			"Check content_label and product_id, and that the organization's manifest has a subscription for it.")
	}
	var offers []string
	for _, set := range sets {
		offers = append(offers, fmt.Sprintf("%s (id %d)", set.Product.Name, set.Product.ID))
	}
	return foreman.RepositorySet{}, shared.WithNextStep(
		fmt.Errorf("several products offer %q: %s", label, strings.Join(offers, ", ")), "Set product_id to one of them.")
}
