package katello

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var lifecycleEnvironment = declare(record.Kind{
	Name: "lifecycle_environment", Noun: "lifecycle environment", Route: "environments", Wrapper: "environment", Model: "Katello::KTEnvironment",
	Description:    "A stage on the path that content takes from Library to hosts. It is not destroyed while a content view is in it.",
	Permissions:    record.Permissions{Suffix: "lifecycle_environments"},
	InOrganization: true,
	Fields: []record.Field{
		nameField("environment"), labelField(), descriptionField(),
		record.Reference("prior_id", "The environment before it. If that has a successor and is not Library, the new one goes between them. "+
			"It changes only when another is inserted or destroyed.").Required().ReadBy(idOf("prior")),
		record.Int("successor_id", "The environment after it.").ReadOnly().ReadBy(idOf("successor")),
		record.Bool("library", "Whether it is the organization's Library.").ReadOnly(),
	},
	BeforeWrite: func(_ context.Context, _ *foreman.Client, _ record.Values, current, body foreman.Record) error {
		if current == nil || body["prior_id"] == nil {
			return nil
		}
		return shared.WithNextStep(errors.New("Katello cannot move an environment to another prior_id"),
			"Undo the change, or make the environment again with `terraform apply -replace`.")
	},
	BeforeDelete: func(ctx context.Context, client *foreman.Client, stored foreman.Record) error {
		views, err := client.ContentViewsIn(ctx, stored.ID())
		if err != nil {
			return err
		}
		// The count includes the views that the account may not see.
		count := max(len(views), foreman.Member[int](foreman.Member[foreman.Record](stored, "counts"), "content_views"))
		if count == 0 {
			return nil
		}
		return shared.WithNextStep(fmt.Errorf("that would also withdraw the %d content views in it: %s", count, namesOf(views)),
			"Remove them from the environment first, or remove it from the state with `terraform state rm`.")
	},
})
