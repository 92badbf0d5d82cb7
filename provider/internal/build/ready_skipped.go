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
	"terraform-provider-foreman/provider/internal/shared"
)

// This file is about a foreman_host_ready that has left its host to a foreman_hosts_ready.

// skippedBuild is what the last refresh saw of a build whose wait was skipped. As an attribute, it would show in plans as drift.
type skippedBuild struct {
	ID      string          `json:"id"`
	Verdict install.Verdict `json:"verdict"`
}

const skippedBuildKey shared.PrivateKey[skippedBuild] = "skipped_build"

func sharedWaitAttribute() schema.Attribute {
	return schema.BoolAttribute{
		Optional: true, Validators: []validator.Bool{boolvalidator.AlsoRequires(path.MatchRoot("build_id"))},
		MarkdownDescription: "For a module such as `modules/rack`, in which a later `foreman_hosts_ready` waits for each host that was `skipped`. " +
			"Once ten waits run at a time, this one gives up its slot, with that `status`. " +
			"The next apply waits again, unless Foreman shows that the host is installed and, by `check_once`, healthy.",
	}
}

func isSkipped(status types.String) bool {
	return status.ValueString() == string(install.StatusSkipped)
}

// staysSkipped reports whether what depends on a skipped wait may go on without it. In doubt, the shared wait decides if there is one.
func (m hostReadyModel) staysSkipped(seen skippedBuild) bool {
	if seen.ID != m.BuildID.ValueString() || seen.Verdict == install.VerdictUnknown {
		return m.SharedWait.ValueBool()
	}
	return seen.Verdict == install.VerdictPassed
}

// Read follows a skipped wait's build until that has passed. Any other wait has ended, and stays ended.
func (r *hostReadyResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state hostReadyModel
	diags.Append(req.State.Get(ctx, &state)...)
	if !isSkipped(state.Status) || !r.IsConfigured() || r.RequireClient(diags) == nil {
		return
	}
	buildID := state.BuildID.ValueString()
	if skippedBuildKey.Get(ctx, req.Private, diags) == (skippedBuild{buildID, install.VerdictPassed}) {
		return
	}
	verdict, err := r.Installer.VerdictOn(ctx, foreman.ID(state.HostID.ValueInt64()), buildID, !state.Healthy.IsNull())
	r.Report(diags, nil, err)
	if err == nil {
		skippedBuildKey.Set(ctx, resp.Private, skippedBuild{buildID, verdict}, diags)
	}
}
