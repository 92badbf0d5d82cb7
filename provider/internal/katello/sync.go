package katello

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
)

var repositorySync = &oneShot{
	name: "katello_sync", verb: "sync", noun: "repository", target: "repository_id", timeout: 4 * time.Hour,
	does:        "Syncs a repository",
	memory:      "Until Foreman cleans it up, the task has a digest of them as its request id",
	permissions: "`sync_products`",
	position:    "id",
	outputs: map[string]schema.Attribute{
		"id": schema.StringAttribute{Computed: true, MarkdownDescription: "The task's id. It changes with each sync, so it can trigger a publication."},
	},
	run: func(ctx context.Context, client *foreman.Client, order order) (outputs, error) {
		task, err := runOnce(ctx, client,
			func() ([]foreman.Task, error) { return client.SyncsWith(ctx, order.target, order.stamp, order.after) },
			func() (foreman.Task, error) { return client.StartSync(ctx, order.target, order.stamp) },
			order.progress)
		return outputs{"id": types.StringValue(task.ID)}, err
	},
}
