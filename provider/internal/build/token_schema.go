package build

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *buildTokenResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Installs a host once for each value of `triggers`: checks its machine, puts it in build mode and boots it. " +
			"It returns when the machine is on; `foreman_host_ready` or `foreman_hosts_ready` waits for the install. " +
			"With `rollout`, `healthy`, `before_install` or `after_install` it returns only when the host's turn has ended.\n\n" +
			"A machine that is in use is erased only with consent: `if_in_use` for a new token, `allow_reinstall` for changed triggers. " +
			"Destroying a token leaves the machine alone, and disarms only a build that was never booted or has expired. " +
			"The [safety guide](../guides/safety.md) has the rules.\n\n" +
			"Foreman permissions: `view_hosts`, `edit_hosts` and the four `*_params`; `view_audit_logs` and `view_facts` for an install without consent; " +
			"`power_hosts` for a VM or `foreman://`, and `ipmi_boot_hosts` for `foreman://`.",
		Attributes: map[string]schema.Attribute{
			"host_id": schema.Int64Attribute{Required: true, Validators: shared.ValidID(),
				MarkdownDescription: "The host to install. Changing it installs nothing, unless the new host is a new VM."},
			"triggers": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Any values. Each change asks for exactly one install, and nothing else does.",
			},
			"allow_reinstall": shared.OffByDefault("Consent to erase a machine in use when `triggers` changes. " +
				"It has no other effect, so leaving it on erases nothing."),
			"if_in_use": shared.UnstatedChoice("What a new token does if the machine is in use (it is on, or Foreman or its "+
				"firmware shows an install): `refuse`, `adopt` it as it is, or `erase` and install it.", defaultIfInUse, install.Adopt, install.Erase),
			"record_only": shared.UnstatedOff("Take `triggers` as installed without installing, whatever the machine's condition."),
			"adopt": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "A new token takes the machine as it is, even if it shows no sign of use. " +
					"Unlike `record_only` it can stay set: a later change of `triggers` asks for an install as usual.",
			},
			"boot": shared.UnstatedChoice("How the armed machine is started: from the `network`, from an `iso` (Redfish only), "+
				"by its `default` boot order, or `none`, which sends no power command and leaves booting to you.",
				defaultBoot, install.BootISO, install.BootDefault, install.BootNone),
			"boot_mode": schema.StringAttribute{
				Optional: true, Validators: shared.OneOf(power.UEFI, power.Legacy),
				MarkdownDescription: "`uefi` or `legacy`. By default Redfish leaves the mode as it is, and IPMI, which must state one, asks for UEFI if " +
					"the host's `pxe_loader` is a UEFI one.",
			},
			"iso_url": schema.StringAttribute{
				Optional: true, Validators: shared.ParsedBy(parseISOURL),
				MarkdownDescription: "The image for `boot = \"iso\"`, as the BMC can reach it. It is ejected once the installer has finished.",
			},
			"shutdown":     shared.UnstatedChoice(shared.ShutdownDescription, defaultShutdown, power.Graceful, power.GracefulThenForce),
			"grace_period": shared.GracePeriodAttribute(),
			"bmc":          shared.BMCAttribute(),
			"rollout": schema.SingleNestedAttribute{
				Optional: true,
				MarkdownDescription: "Gives the hosts of a group their turns a few at a time. After one fails it starts no more, in this run or a later one. " +
					"A rollout that reinstalls needs `healthy`.",
				Attributes: map[string]schema.Attribute{
					"group": schema.StringAttribute{
						Required: true, Validators: []validator.String{stringvalidator.LengthBetween(1, 200)},
						MarkdownDescription: "Tokens with the same group, on one provider block, take turns.",
					},
					"max_parallel": schema.Int64Attribute{
						Required: true, Validators: []validator.Int64{int64validator.AtLeast(1)},
						MarkdownDescription: "How many of the group may have their turn at once, within Terraform's `-parallelism`. " +
							"If its tokens differ, the lowest seen so far applies.",
					},
					"skip": schema.ListAttribute{
						Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues()},
						MarkdownDescription: "The names of hosts whose failure does not stop the group. A change of their `triggers` still reinstalls them.",
					},
				},
			},
			"healthy":        healthAttribute("When the installed host is up, which ends its turn."),
			"before_install": commandAttribute("Runs in the host's turn, before anything is changed, such as to drain it. If it fails, nothing is erased."),
			"after_install":  commandAttribute("Runs once the host is healthy. If it fails or is interrupted, the next apply runs it again."),
			"console":        consoleAttribute(),
			"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
				Create: true, Update: true, Delete: true,
				CreateDescription: shared.PowerTimeoutDescription + " Waiting for a turn does not count. In a turn, each command gets this " +
					"time again, and so does the wait until the host is healthy (by default 2 hours).",
				UpdateDescription: "The same, for a change of `triggers`.",
				DeleteDescription: "How long disarming may take.",
			}),

			"id": schema.StringAttribute{Computed: true,
				MarkdownDescription: "Names this build, and changes with each install. Give it to the wait."},
			"token": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "Foreman's build token. It keeps its value after the install, and is empty if this token armed nothing.",
			},
			"built_url": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "The URL, token included, that the machine calls to report its install. Empty if this token armed nothing.",
			},
			"status": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "The build as of the last refresh: `pending`, `installed`, `adopted`, `failed`, `expired`, `cancelled`, " +
					"`superseded` (by a build that this token did not start) or `unknown` (the host is gone).",
			},
			"adopted": schema.BoolAttribute{
				Computed:            true,
				MarkdownDescription: "`true` if the token was created with `adopt`, also after a later install. Otherwise null.",
			},
			"turn": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "`open` if a run ended during the host's turn, which the next apply finishes, or `failed` if the turn has stopped " +
					"its rollout. " +
					"Otherwise null.",
			},
			"iso_mounted": schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the build's ISO is still to be ejected."},
			"installs": schema.BoolAttribute{
				Computed: true,
				MarkdownDescription: "`false` in a plan that found nothing to install, which the apply is then held to. " +
					"It is unknown in a plan that may install, and afterwards says whether the apply did.",
			},
			"disruption": shared.DisruptionAttribute("erase a machine in use"),
			"on_apply": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "The worst that applying the plan can do to the machine, in words. Unlike a warning, it is kept in a saved plan.",
			},
		},
	}
}

func parseISOURL(text string) (string, error) {
	text = strings.TrimSpace(text)
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https", "nfs", "cifs", "smb"}, parsed.Scheme):
		return "", errors.New("write the image's address as an http://, https://, nfs://, cifs:// or smb:// URL")
	case parsed.User != nil:
		return "", errors.New("the URL must not hold a user name or password, because it is kept in the state")
	}
	return text, nil
}

func (r *buildTokenResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config buildTokenModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() || config.Boot.IsUnknown() {
		return
	}
	contradiction := func(attribute, detail string) {
		resp.Diagnostics.AddAttributeError(path.Root(attribute), "Contradictory boot settings", detail)
	}
	boot := shared.Choice[install.Boot](config.Boot)
	protocol := shared.BMCSettings(ctx, config.BMC, &resp.Diagnostics).Address.Protocol
	switch {
	case boot != install.BootISO && shared.IsSet(config.ISOURL):
		contradiction("iso_url", `iso_url is used only with boot = "iso". Set that, or remove iso_url.`)
	case boot == install.BootISO && config.ISOURL.IsNull():
		contradiction("iso_url", `boot = "iso" needs the image's address in iso_url.`)
	case boot == install.BootISO && (protocol == power.IPMI || protocol == machine.ViaForeman):
		contradiction("boot", `boot = "iso" needs Redfish virtual media, which `+string(protocol)+
			`:// (IPMI, or Foreman's proxy) does not have. Use a redfish:// address, or boot = "network".`)
	}
	if (boot == install.BootNone || boot == install.BootDefault) && shared.IsSet(config.BootMode) {
		contradiction("boot_mode", `boot_mode is part of a boot override, and boot = "`+string(boot)+`" sets none. Remove one of them.`)
	}
	if boot != install.BootNone {
		return
	}
	for name, value := range map[string]attr.Value{
		"rollout": config.Rollout, "healthy": config.Healthy, "before_install": config.BeforeInstall, "after_install": config.AfterInstall,
	} {
		if shared.IsSet(value) {
			contradiction(name, "With "+name+` the token waits for the install, and with boot = "none" the provider starts none. Remove one of them.`)
		}
	}
}
