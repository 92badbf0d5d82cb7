package serve

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-foreman/internal/idtag"
)

func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	defer s.warnings.track()()
	return callDetachable(ctx, s.frameworkServer.ValidateResourceConfig, req)
}

func (s server) ValidateDataResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest,
) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return callDetachable(ctx, s.frameworkServer.ValidateDataResourceConfig, req)
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	return callDetachable(ctx, s.frameworkServer.ReadDataSource, req)
}

func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	defer s.warnings.track()()
	if req.RawState != nil {
		req.RawState.JSON = withoutOnApply(req.RawState.JSON)
	}
	return callDetachable(ctx, s.frameworkServer.UpgradeResourceState, req)
}

// withoutOnApply drops what the last plan said, which Terraform made its apply store. Every run starts from the
// upgraded state, so the text shows neither as drift nor in a plan without a refresh.
func withoutOnApply(state []byte) []byte {
	const attribute = "on_apply"
	var members map[string]json.RawMessage
	if !bytes.Contains(state, []byte(attribute)) || json.Unmarshal(state, &members) != nil {
		return state
	}
	if bytes.HasPrefix(members[attribute], []byte(`"Nothing`)) {
		return state // a refresh by release 0.1.0 stored this, and no plan
	}
	delete(members, attribute)
	encoded, _ := json.Marshal(members) // it was decoded from JSON
	return encoded
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	end := s.warnings.track()
	resp, err := callDetachable(ctx, s.frameworkServer.ReadResource, req)
	end()
	if err == nil {
		resp.Diagnostics = s.warnings.merge(ctx, resp.Diagnostics)
	}
	return resp, err
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	s.size.count(req.TypeName)
	end := s.warnings.track()
	resp, err := s.planWithTags(ctx, req)
	end()
	switch {
	case err != nil:
	case isSecondCallOfReplacement(req):
		resp.Diagnostics = s.warnings.deferWarnings(resp.Diagnostics)
	default:
		resp.Diagnostics = s.warnings.merge(ctx, resp.Diagnostics)
	}
	return resp, err
}

// isSecondCallOfReplacement reports whether Terraform drops the warnings of a call.
func isSecondCallOfReplacement(req *tfprotov6.PlanResourceChangeRequest) bool {
	if req.PriorState == nil || len(req.PriorPrivate) == 0 {
		return false
	}
	isNull, err := req.PriorState.IsNull()
	return err == nil && isNull
}

func (s server) planWithTags(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	var tags idtag.Call
	if req.Config != nil {
		tags.HostID = idtag.Read(req.Config.MsgPack, "host_id")
	}
	resp, err := callDetachable(idtag.With(ctx, &tags), s.frameworkServer.PlanResourceChange, req)
	if err == nil && tags.ID != 0 && resp.PlannedState != nil {
		resp.PlannedState.MsgPack, err = idtag.Write(resp.PlannedState.MsgPack, "id", tags.ID)
	}
	return resp, err
}
