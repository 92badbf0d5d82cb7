package registration

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"

	"terraform-provider-foreman/provider/internal/shared"
)

type commandEphemeral struct{ *shared.ProviderData }

var _ ephemeral.EphemeralResourceWithConfigure = (*commandEphemeral)(nil)

// NewCommandEphemeral returns the foreman_registration_command ephemeral resource.
func NewCommandEphemeral() ephemeral.EphemeralResource {
	return &commandEphemeral{}
}

func (e *commandEphemeral) Metadata(_ context.Context, req ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_registration_command"
}

func (e *commandEphemeral) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.ProviderData, _ = req.ProviderData.(*shared.ProviderData)
}

func (e *commandEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = ephemeralschema.Schema{
		MarkdownDescription: commandPurpose + "It is never stored in a plan or state, " +
			"so it can be used only in a write-only attribute or a provisioner. " +
			"It needs Terraform 1.10 or OpenTofu 1.11; the resource of the same name works everywhere.\n\n" +
			"Each plan and each apply asks for a new command. Foreman stores no record of one." + commandPermissions,
		Attributes: map[string]ephemeralschema.Attribute{},
	}
	for name, attribute := range commandAttributes() {
		resp.Schema.Attributes[name] = attribute
	}
}

func (e *commandEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var model commandModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	model.generate(ctx, e.ProviderData, &resp.Diagnostics)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
	}
}
