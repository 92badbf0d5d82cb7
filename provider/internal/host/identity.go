package host

import (
	"context"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

var _ resource.ResourceWithIdentity = (*hostResource)(nil)

// hostIdentity leaves the name out, because a host can be renamed.
type hostIdentity struct {
	ID types.Int64 `tfsdk:"id"`
}

func (r *hostResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"id": identityschema.Int64Attribute{RequiredForImport: true, Description: "Foreman's number for the host."},
	}}
}

// identifyHost is needed in every operation, since some CLIs store no identity between them.
func identifyHost(ctx context.Context, state tfsdk.State, identity *tfsdk.ResourceIdentity, diags *diag.Diagnostics) {
	var host hostIdentity
	diags.Append(state.GetAttribute(ctx, path.Root("id"), &host.ID)...)
	diags.Append(identity.Set(ctx, host)...)
}

// importedHostID is the text of an import by id, or the number of one by identity.
func importedHostID(ctx context.Context, req resource.ImportStateRequest, diags *diag.Diagnostics) string {
	if req.ID != "" || req.Identity == nil || req.Identity.Raw.IsNull() {
		return req.ID
	}
	var host hostIdentity
	diags.Append(req.Identity.Get(ctx, &host)...)
	return strconv.FormatInt(host.ID.ValueInt64(), 10)
}
