package catalog

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var organization = func() *record.Kind {
	kind := taxonomy("organization", "An organization. Foreman gives a new one its default templates, and Katello its Library. "+
		"Katello would delete its hosts and its content along with it, so it must have none.",
		record.Links("location_ids", "locations", "The locations that it is linked to."))
	kind.Permissions.Note = "On Katello, deleting it needs `view_hosts`, `view_activation_keys`, `view_content_views`, `view_products` " +
		"and `view_lifecycle_environments`, with no filter."
	kind.Create = func(ctx context.Context, client *foreman.Client, body foreman.Record) (foreman.ID, error) {
		return client.CreateOrganization(ctx, body)
	}
	kind.Delete = deleteOrganization
	return kind
}()

func deleteOrganization(ctx context.Context, client *foreman.Client, organization foreman.Record) error {
	hasKatello, err := client.HasKatello(ctx)
	if err != nil {
		return err
	}
	if !hasKatello {
		return client.DeleteRecord(ctx, foreman.Organizations, organization.ID())
	}
	const next = "Nothing was changed. Delete or move them first, or remove the organization from the state."
	sort, example, err := client.OrganizationHolds(ctx, organization.ID())
	switch {
	case err != nil:
		return fmt.Errorf("checking that it is empty: %w", err)
	case sort != "":
		return shared.WithNextStep(fmt.Errorf("it still has %s, such as %s, which Katello would delete with it", sort, example), next)
	case foreman.Member[int](organization, "hosts_count") > 0:
		return shared.WithNextStep(errors.New("it still has hosts, which Katello would delete with it"), next)
	}
	return client.DeleteKatelloOrganization(ctx, organization.ID())
}
