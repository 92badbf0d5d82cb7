package build

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/boolvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/shared"
)

// sharing says whether a foreman_host_ready may leave its host to a foreman_hosts_ready.
type sharing struct {
	SharedWait types.Bool `tfsdk:"shared_wait"`
	Blocking   types.Bool `tfsdk:"blocking"`
}

// skippedBuild is what the last refresh saw of a build whose wait was skipped. As an attribute, it would show in plans as drift.
type skippedBuild struct {
	ID     string        `json:"id"`
	Status marker.Status `json:"status"`
}

const skippedBuildKey shared.PrivateKey[skippedBuild] = "skipped_build"

func sharingAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"shared_wait": schema.BoolAttribute{
			Optional:   true,
			Validators: []validator.Bool{boolvalidator.AlsoRequires(path.MatchRoot("build_id")), boolvalidator.ConflictsWith(path.MatchRoot("tcp_port"))},
			MarkdownDescription: "For a module such as `modules/rack`, in which a later `foreman_hosts_ready` waits for each host that was `skipped`. " +
				"Once ten waits run at a time, this one gives up its slot, with that `status`. " +
				"It waits again if the install fails, or if `shared_wait` is removed before the other wait has passed.",
		},
		"blocking": schema.BoolAttribute{
			Optional: true, MarkdownDescription: "With `shared_wait`, keep the slot, because what depends on this resource needs the finished install.",
		},
	}
}

func (s sharing) givesWay() bool { return s.SharedWait.ValueBool() && !s.Blocking.ValueBool() }

func isSkipped(status types.String) bool {
	return status.ValueString() == string(install.StatusSkipped)
}

// staysSkipped reports whether what depends on a skipped wait may go on without it.
func (m hostReadyModel) staysSkipped(seen skippedBuild) bool {
	if !m.SharedWait.ValueBool() || m.Blocking.IsUnknown() {
		return false
	}
	if seen.ID != m.BuildID.ValueString() {
		return true
	}
	switch seen.Status {
	case marker.StatusFailed, marker.StatusExpired, marker.StatusCancelled:
		return false
	case marker.StatusPending:
		return m.givesWay()
	default:
		return true
	}
}

// Read follows a skipped wait's install until that has succeeded. Any other wait has ended, and stays ended.
func (r *hostReadyResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var status, buildID types.String
	diags.Append(req.State.GetAttribute(ctx, path.Root("status"), &status)...)
	if !isSkipped(status) || !r.IsConfigured() || r.RequireClient(diags) == nil {
		return
	}
	var hostID int64
	diags.Append(req.State.GetAttribute(ctx, path.Root("host_id"), &hostID)...)
	diags.Append(req.State.GetAttribute(ctx, path.Root("build_id"), &buildID)...)
	if diags.HasError() || skippedBuildKey.Get(ctx, req.Private, diags) == (skippedBuild{buildID.ValueString(), marker.StatusInstalled}) {
		return
	}
	now, err := r.Installer.BuildStatus(ctx, foreman.ID(hostID), buildID.ValueString())
	r.Report(diags, nil, err)
	if err == nil {
		skippedBuildKey.Set(ctx, resp.Private, skippedBuild{buildID.ValueString(), now}, diags)
	}
}
