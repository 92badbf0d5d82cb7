package record

import (
	"context"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// OrganizationAttribute is what Kind.InOrganization adds.
const OrganizationAttribute = "organization_id"

func organizationField() Field {
	return Reference(OrganizationAttribute, "Its organization. Defaults to the provider's `organization_id`, or else to the account's only one.").
		ComputedKeepOnRemove().RequiresReplace()
}

// inOrganization gives a collection the default organization, if its kind needs one and it has none.
func (s store) inOrganization(ctx context.Context, in foreman.Collection) (foreman.Collection, error) {
	if !s.InOrganization || in.OrganizationID != 0 {
		return in, nil
	}
	if shared.IsSet(s.provider.OrganizationID) {
		in.OrganizationID = foreman.ID(s.provider.OrganizationID.ValueInt64())
		return in, nil
	}
	visible, err := s.client.Records(ctx, foreman.Collection{Root: s.Root, Route: "organizations"}, nil)
	if err != nil {
		return in, err
	}
	if len(visible) != 1 {
		return in, shared.WithNextStep(fmt.Errorf("a %s belongs to one organization, and the account sees %d", s.Noun, len(visible)),
			"Set organization_id here or in the provider block. For an import, give the record's id.")
	}
	in.OrganizationID = visible[0].ID()
	return in, nil
}
