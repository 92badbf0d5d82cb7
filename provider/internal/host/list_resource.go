package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

var _ list.ListResourceWithConfigure = (*hostResource)(nil)

// NewListResource returns the foreman_host list resource.
func NewListResource() list.ListResource { return &hostResource{} }

// listBatch is how many hosts are read before they are handed to the CLI.
const listBatch = 64

func (r *hostResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds hosts for `terraform query` to import, oldest first. It needs Terraform 1.14. " +
			"Terraform stops at the block's `limit`, which is 100 by default, and a warning then says how many hosts match.\n\n" +
			"Foreman permissions: `view_hosts`, and `view_params` to import parameters.",
		Attributes: map[string]schema.Attribute{
			searchAttribute: schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A search as on Foreman's hosts page, such as `hostgroup_title = metal/storage`. By default every host matches.",
			},
		},
	}
}

func (r *hostResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var diags diag.Diagnostics
	var search types.String
	diags.Append(req.Config.GetAttribute(ctx, path.Root(searchAttribute), &search)...)
	found := r.search(ctx, search.ValueString(), &diags)
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	if req.Limit > 0 && int64(len(found)) > req.Limit {
		diags.AddWarning(fmt.Sprintf("Only %d of %d matching hosts are listed", req.Limit, len(found)),
			fmt.Sprintf("Set limit = %d in the list block to get them all.", len(found)))
		found = found[:req.Limit]
	}
	stream.Results = func(push func(list.ListResult) bool) {
		for batch := range slices.Chunk(found, listBatch) {
			results := make([]*list.ListResult, len(batch))
			var reads sync.WaitGroup
			for i, ref := range batch {
				reads.Go(func() { results[i] = r.listResult(ctx, req, ref) })
			}
			reads.Wait()
			for _, result := range results {
				if result == nil {
					continue
				}
				// Only a result can carry a warning, so the first one does.
				result.Diagnostics.Append(diags...)
				diags = nil
				if !push(*result) {
					return
				}
			}
		}
	}
}

func (r *hostResource) search(ctx context.Context, search string, diags *diag.Diagnostics) []foreman.Ref {
	client := r.RequireHosts(diags)
	if diags.HasError() {
		return nil
	}
	found, err := client.SearchHosts(ctx, search)
	if err != nil {
		diags.AddAttributeError(path.Root(searchAttribute), "Cannot search for hosts", shared.Explain(err))
	}
	return found
}

// listResult is nil for a host that has been deleted since the search.
func (r *hostResource) listResult(ctx context.Context, req list.ListRequest, ref foreman.Ref) *list.ListResult {
	result := req.NewListResult(ctx)
	result.DisplayName = ref.Name
	result.Diagnostics.Append(result.Identity.Set(ctx, hostIdentity{types.Int64Value(int64(ref.ID))})...)
	if !req.IncludeResource {
		return &result
	}
	// Search results have no interfaces, so each host is read.
	switch host, err := r.Hosts.RecentHost(ctx, ref.ID); {
	case errors.Is(err, foreman.ErrNotFound):
		return nil
	case err != nil:
		shared.AddError(&result.Diagnostics, "Cannot read host "+ref.Name, err, nil)
	default:
		result.Resource.Raw = hostattr.Table.Encode(ctx, importedState(host, ""), &result.Diagnostics)
	}
	return &result
}
