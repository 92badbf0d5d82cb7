package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// onlyOnType are the attributes that Foreman would drop from other types of interface.
var onlyOnType = map[string][]foreman.InterfaceType{
	"attached_devices": {foreman.TypeBond, foreman.TypeBridge},
	"mode":             {foreman.TypeBond},
	"bond_options":     {foreman.TypeBond},
	"bmc_provider":     {foreman.TypeBMC},
	"username":         {foreman.TypeBMC},
	"password_wo":      {foreman.TypeBMC},
	"attached_to":      {foreman.TypeInterface},
	"tag":              {foreman.TypeInterface},
}

func (r *hostResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := ValuesOf(ctx, req.Config.Raw, &resp.Diagnostics)
	check := Check{&resp.Diagnostics}
	check.Versioned(config, path.Empty(), "root_password_wo")
	check.Versioned(config, path.Empty(), SecretParameters)
	if config.Settles("owner_type") && !config.declares("owner_id") {
		check.refuse(path.Root("owner_type"), "owner_type says what owner_id names. Set owner_id too.")
	}
	if config.Settles("compute_attributes") {
		if _, err := config.vmAttributes(); err != nil {
			check.refuse(path.Root("compute_attributes"), "Write the VM's settings as one JSON object, as in jsonencode({ cpus = 2 }).")
		}
	}
	if config.Settles("image_id") && config.Settles("provision_method") && !config.provisionsByImage() {
		check.refuse(path.Root("provision_method"), `A host with an image_id is cloned from that image. Remove provision_method, or set it to "image".`)
	}
	check.Parameters(config)
	check.interfaces(config)
}

// Settles reports whether an attribute has a value that is already known.
func (v Values) Settles(name string) bool { return v.declares(name) && !v.Unknown(name) }

type Check struct{ Diags *diag.Diagnostics }

func (c Check) refuse(at path.Path, format string, args ...any) {
	c.Diags.AddAttributeError(at, "Invalid "+at.String(), fmt.Sprintf(format, args...))
}

func (c Check) Versioned(config Values, parent path.Path, secret string) {
	version := secret + "_version"
	if config.Settles(secret) && !config.declares(version) {
		c.refuse(parent.AtName(secret), "A plan cannot see a write-only value change. Set %s = 1 beside it, and raise that to send a new one.", version)
	}
	if config.Settles(version) && !config.declares(secret) {
		c.refuse(parent.AtName(version), "There is no %s for this to be the version of. Set both, or remove both to clear it in Foreman.", secret)
	}
}

func (c Check) Parameters(config Values) {
	declaredBy, complete := map[string]string{}, true
	kinds := config.parameterTypes()
	for _, attribute := range append(slices.Clone(plainParameterMaps), SecretParameters) {
		complete = complete && !config.Unknown(attribute)
		for name, value := range ValueAs[types.Map](config[attribute]).Elements() {
			at, kind := path.Root(attribute).AtMapKey(name), kinds[name]
			if other := declaredBy[name]; other != "" {
				c.refuse(at, "The parameter %s is in %s too. Keep it in one of them.", name, other)
			}
			if declaredBy[name] = attribute; shared.IsSet(value) && !kind.Accepts(ValueAs[types.String](value).ValueString()) {
				c.refuse(at, "This is not a valid %s, which parameter_types says that it is.", kind)
			}
		}
	}
	for name := range kinds {
		if complete && declaredBy[name] == "" {
			c.refuse(path.Root("parameter_types").AtMapKey(name), "No parameter named %s is declared. Declare it, or remove its type.", name)
		}
	}
}

func (c Check) interfaces(config Values) {
	interfaces := config.interfaces()
	holders := map[string]string{}
	for _, identifier := range slices.Sorted(maps.Keys(interfaces)) {
		declared, at := interfaces[identifier], interfacePath(identifier)
		nic := declaredInterface(declared)
		c.Versioned(declared, at, "password_wo")
		if !declared.Unknown("type") {
			c.interfaceKind(declared, nic, at)
		}
		hasOwnMAC := nic.MAC != "" && nic.Physical() && nic.Managed && !slices.ContainsFunc([]string{"type", "virtual", "attached_to", "managed"}, declared.Unknown)
		for name, unique := range map[string]bool{"primary": nic.Primary, "provision": nic.Provision, "mac": hasOwnMAC, "ip": nic.IP != "", "ip6": nic.IP6 != ""} {
			claim := name + " = " + interfaceTable.Named(name).Get(&nic).String()
			if other, taken := holders[claim]; unique && taken {
				c.refuse(at.AtName(name), "The interface %s has %s too, and only one can.", other, claim)
			} else if unique {
				holders[claim] = identifier
			}
		}
		if nic.Primary && declared.Settles("name") {
			c.refuse(at.AtName("name"), "The primary interface has the host's name. Remove this one.")
		}
		for _, name := range sharedWithPrimary {
			if nic.Primary && declared.Settles(name) && config.Settles(name) && declared.Changes(config, name) {
				c.refuse(at.AtName(name), "The primary interface's %s is the host's, which is %s. Set it in one place.", name, config[name])
			}
		}
	}
}

func (c Check) interfaceKind(declared Values, nic foreman.Interface, at path.Path) {
	for name, kinds := range onlyOnType {
		if declared.Settles(name) && !slices.Contains(kinds, nic.Type) {
			c.refuse(at.AtName(name), "Foreman keeps %s only on an interface with type = %q, and this one's is %q.", name, kinds[0], nic.Type)
		}
	}
	switch {
	case declared.Settles("virtual") && (declared.Flag("virtual") != nic.Virtual || nic.Virtual && nic.Type == foreman.TypeBMC):
		c.refuse(at.AtName("virtual"), "Bonds, bridges and interfaces with attached_to are virtual, and a BMC is not. Remove this setting: it follows from the others.")
	case declared.Settles("tag") && !declared.declares("attached_to") && !declared.declares("virtual"):
		c.refuse(at.AtName("tag"), "A VLAN needs attached_to, the identifier of the interface under it.")
	}
}

// parseLayout drops the carriage returns of a file from Windows.
func parseLayout(text string) (string, error) {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), nil
}

func parseProvisionMethod(text string) (string, error) {
	return SingleWord(strings.ToLower(strings.TrimSpace(text)))
}

func (v Values) provisionsByImage() bool {
	return shared.Validated(ValueAs[types.String](v["provision_method"]), parseProvisionMethod) == string(foreman.ProvisionImage)
}

// parseLoader gives a loader of Foreman's core its spelling, and leaves others for Foreman to judge.
func parseLoader(text string) (string, error) {
	if loader, err := anyCaseOf(
		"None", "PXELinux BIOS", "PXELinux UEFI", "Grub UEFI", "Grub2 BIOS", "Grub2 ELF", "Grub2 UEFI", "Grub2 UEFI SecureBoot", "Grub2 UEFI HTTP",
		"Grub2 UEFI HTTPS", "Grub2 UEFI HTTPS SecureBoot", "iPXE Embedded", "iPXE UEFI HTTP", "iPXE Chain BIOS", "iPXE Chain UEFI",
	)(text); err == nil {
		return loader, nil
	}
	return TrimmedText(text)
}
