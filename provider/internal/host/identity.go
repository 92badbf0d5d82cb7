package host

import (
	"context"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/provider/internal/host/hostattr"
)

var _ resource.ResourceWithIdentity = (*hostResource)(nil)

// hostIdentity leaves the name out, because a host can be renamed.
type hostIdentity struct {
	ID types.Int64 `tfsdk:"id"`
}

func (r *hostResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		hostattr.ID.Name: identityschema.Int64Attribute{RequiredForImport: true, Description: "The host's id in Foreman."},
	}}
}

// setIdentity is needed in every operation, since some CLIs store no identity between them.
func setIdentity(ctx context.Context, state tfsdk.State, identity *tfsdk.ResourceIdentity, diags *diag.Diagnostics) {
	var host hostIdentity
	diags.Append(state.GetAttribute(ctx, hostattr.ID.Path(), &host.ID)...)
	diags.Append(identity.Set(ctx, host)...)
}

// importID is what the user gave to import: an id, a name, or the id in an identity.
func importID(ctx context.Context, req resource.ImportStateRequest, diags *diag.Diagnostics) string {
	if req.ID != "" || req.Identity == nil || req.Identity.Raw.IsNull() {
		return req.ID
	}
	var host hostIdentity
	diags.Append(req.Identity.Get(ctx, &host)...)
	return strconv.FormatInt(host.ID.ValueInt64(), 10)
}
