// Package bmcaccount has foreman_bmc_account.
package bmcaccount

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
	"terraform-provider-foreman/provider/internal/shared"
)

var (
	hostIDPath   = path.Root("host_id")
	usernamePath = path.Root("username")
	passwordPath = path.Root("password_wo")
	rolePath     = path.Root("role")
)

type model struct {
	HostID          types.Int64  `tfsdk:"host_id"`
	BMC             types.Object `tfsdk:"bmc"`
	Username        types.String `tfsdk:"username"`
	Role            types.String `tfsdk:"role"`
	Password        types.String `tfsdk:"password_wo"`
	PasswordVersion types.Int64  `tfsdk:"password_wo_version"`
	Enabled         types.Bool   `tfsdk:"enabled"`
}

func (r *accountResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	bmc := shared.BMCAttribute()
	bmc.MarkdownDescription = "How the BMC is reached, as on `foreman_build_token`. The account that logs in must be an administrator."
	roles := stringvalidator.OneOf(string(power.RoleAdministrator), string(power.RoleOperator), string(power.RoleReadOnly))
	resp.Schema = schema.Schema{
		MarkdownDescription: "An account on a BMC, over Redfish or IPMI. Each new password is confirmed by a login. Destroying the resource removes " +
			"the account, unless the provider block has credentials with its name. It needs Terraform or OpenTofu 1.11. " +
			"See [Hardware](../guides/hardware.md#manage-bmc-accounts).\n\n" +
			"Foreman permissions, with `host_id`: `view_hosts`, `edit_hosts` and the four `*_params`.",
		Attributes: map[string]schema.Attribute{
			"host_id": schema.Int64Attribute{
				Optional: true, Validators: shared.ValidID(),
				MarkdownDescription: "The machine's host. The BMC is then checked against that record, and `bmc.address` defaults to its BMC interface. " +
					"Without it, Foreman is not needed.",
			},
			"bmc": bmc,
			"username": schema.StringAttribute{
				Required: true, Validators: []validator.String{shared.ParseValidator(checkUsername)},
				PlanModifiers:       []planmodifier.String{stringplanmodifier.RequiresReplace()},
				MarkdownDescription: "Over IPMI, at most 16 bytes. Changing it replaces the account.",
			},
			"role": schema.StringAttribute{
				Required:            true,
				Validators:          []validator.String{roles},
				MarkdownDescription: "`Administrator`, `Operator` or `ReadOnly`, which IPMI calls user.",
			},
			"password_wo": schema.StringAttribute{
				Required: true, WriteOnly: true, Sensitive: true, Validators: []validator.String{shared.ParseValidator(checkPassword)},
				MarkdownDescription: "Over IPMI, at most 20 bytes. It is never stored, and no BMC shows it, so a change made elsewhere is not seen.",
			},
			"password_wo_version": schema.Int64Attribute{Required: true, MarkdownDescription: "Change this to set `password_wo` again."},
			"enabled": schema.BoolAttribute{
				Computed: true, Default: booldefault.StaticBool(true),
				MarkdownDescription: "False if someone has disabled the account. The next apply enables it.",
			},
		},
	}
}

// checkUsername refuses a colon because it ends the name in HTTP Basic authentication.
func checkUsername(name string) error {
	if name == "" || name != strings.TrimSpace(name) || strings.Contains(name, ":") || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New("write a name with no colon, no control character and no space at either end")
	}
	return nil
}

func checkPassword(password string) error {
	if password == "" || strings.ContainsFunc(password, unicode.IsControl) {
		return errors.New("the password must not be empty or have a control character, such as the line break at the end of a file")
	}
	return nil
}

func (r *accountResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	diags := &resp.Diagnostics
	var config model
	diags.Append(req.Config.Get(ctx, &config)...)
	switch address := shared.BMCSettings(ctx, config.BMC, diags).Address; {
	case address.Protocol == machine.ViaForeman:
		diags.AddAttributeError(shared.BMCPath.AtName("address"), "The machine's own BMC is needed",
			"Foreman's BMC proxy controls only the power. Set bmc.address to the redfish:// or ipmi:// address of the BMC.")
	case config.HostID.IsNull() && shared.AllKnown(ctx, config.BMC) && address.Host == "":
		diags.AddAttributeError(shared.BMCPath, "No machine is named", "Set bmc.address, or the host_id of a host that has a BMC interface.")
	case address.Protocol == power.IPMI:
		config.checkFitsIPMI(diags)
	}
}

func (m model) checkFitsIPMI(diags *diag.Diagnostics) {
	if err := ipmi.CheckUsername(m.Username.ValueString()); err != nil {
		diags.AddAttributeError(usernamePath, "The name is too long", shared.Sentence(err.Error()))
	}
	if err := ipmi.CheckPassword(m.Password.ValueString()); err != nil {
		diags.AddAttributeError(passwordPath, "The password is too long", shared.Sentence(err.Error()))
	}
}
