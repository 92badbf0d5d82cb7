package host

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

func (r *hostResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	validateConfig(hostattr.Table.Decode(ctx, req.Config.Raw, &resp.Diagnostics), &resp.Diagnostics)
}

func validateConfig(config hostattr.Values, diags *diag.Diagnostics) {
	common.ValidateWriteOnly(hostattr.Table, config, path.Empty(), diags)
	if config.IsSet(hostattr.OwnerType) && !config.Has(hostattr.OwnerID) {
		common.Invalid(diags, hostattr.OwnerType.Path(), "owner_type requires owner_id. Set owner_id too.")
	}
	if _, err := vmAttributesOf(config); err != nil {
		common.Invalid(diags, hostattr.ComputeAttributes.Path(), "Write the VM's settings as one JSON object, as in jsonencode({ cpus = 2 }).")
	}
	if config.IsSet(hostattr.ImageID) && config.IsSet(hostattr.ProvisionMethod) && !hostattr.ProvisionsByImage(config) {
		common.Invalid(diags, hostattr.ProvisionMethod.Path(),
			`A host with an image_id is cloned from that image. Remove provision_method, or set it to "image".`)
	}
	validateContent(config, diags)
	common.ValidateParameters(config, diags)

	interfaces := hostattr.InterfacesOf(config)
	for _, identifier := range slices.Sorted(maps.Keys(interfaces)) {
		nic, at := interfaces[identifier], hostattr.InterfacePath(identifier)
		common.ValidateWriteOnly(nicattr.Table, nic, at, diags)
		if !nic.IsUnknown(nicattr.Type) {
			validateInterfaceType(nic, at, diags)
		}
		if nic.Bool(nicattr.Primary) {
			validatePrimary(config, nic, at, diags)
		}
	}
	for _, f := range nicattr.Table.With(field.UniqueInHost) {
		validateUnique(interfaces, f, diags)
	}
	validateLinks(interfaces, diags)
	validateDNSNames(config, interfaces, diags)
}

func validateInterfaceType(config nicattr.Values, at path.Path, diags *diag.Diagnostics) {
	nic := interfaceFromConfig(config)
	for _, f := range nicattr.Table.Where(config.IsSet) {
		if len(f.InterfaceTypes) > 0 && !slices.Contains(f.InterfaceTypes, nic.Type) {
			common.Invalid(diags, at.AtName(f.Name), "Foreman keeps %s only on an interface with type = %q, and this one's type is %q. "+
				"Change the type, or remove %[1]s.", f.Name, f.InterfaceTypes[0], nic.Type)
		}
	}
	switch {
	case config.IsSet(nicattr.Virtual) && (config.Bool(nicattr.Virtual) != nic.Virtual || nic.Virtual && nic.Type == foreman.TypeBMC):
		common.Invalid(diags, at.AtName(nicattr.Virtual.Name),
			"Bonds, bridges and interfaces with attached_to are virtual, and a BMC is not. Remove this setting: it follows from the others.")
	case config.IsSet(nicattr.Tag) && !config.Has(nicattr.AttachedTo) && !config.Has(nicattr.Virtual):
		common.Invalid(diags, at.AtName(nicattr.Tag.Name), "A VLAN needs attached_to, the identifier of its parent interface.")
	case config.IsSet(nicattr.Tag) && config.IsSet(nicattr.Virtual) && !config.Bool(nicattr.Virtual):
		common.Invalid(diags, at.AtName(nicattr.Tag.Name), "Foreman keeps tag only on a virtual interface. Set attached_to, and remove virtual.")
	}
}

func validatePrimary(host hostattr.Values, nic nicattr.Values, at path.Path, diags *diag.Diagnostics) {
	if nic.IsSet(nicattr.Name) {
		common.Invalid(diags, at.AtName(nicattr.Name.Name), "The primary interface has the host's name. Remove this one.")
	}
	for _, onHost := range hostattr.Table.With(field.SharedWithPrimary) {
		if onNIC := onHost.OnPrimary; nic.IsSet(onNIC) && host.IsSet(onHost) && !nic[onNIC].Equal(host[onHost]) {
			common.Invalid(diags, at.AtName(onNIC.Name),
				"The primary interface's %s is the host's, which is %s. Set it in one place.", onNIC.Name, host[onHost])
		}
	}
}

// validateUnique rejects a value of the field that two interfaces have.
func validateUnique(interfaces interfaceMap, f *nicattr.Field, diags *diag.Diagnostics) {
	holders := map[string]string{}
	for _, identifier := range slices.Sorted(maps.Keys(interfaces)) {
		config := interfaces[identifier]
		nic := interfaceFromConfig(config)
		value := f.Get(&nic)
		// A virtual or unmanaged interface may share a NIC's MAC.
		mayShare := f == nicattr.MAC && (!isKnownPhysical(config) || !nic.Managed)
		if mayShare || f.Matches(&foreman.Interface{}, value) {
			continue
		}
		if other, taken := holders[value.String()]; taken {
			common.Invalid(diags, interfaceFieldPath(identifier, f), "The interface %s has %s = %s too, and only one can.", other, f.Name, value)
		} else {
			holders[value.String()] = identifier
		}
	}
}

// validateDNSNames rejects a name that two interfaces are given in the same domain.
func validateDNSNames(host hostattr.Values, interfaces interfaceMap, diags *diag.Diagnostics) {
	type dnsName struct {
		name   string
		domain foreman.ID
	}
	holders := map[dnsName]string{}
	if name := host.Parsed(hostattr.Name, foreman.ParseHostName); host.IsSet(hostattr.DomainID) {
		holders[dnsName{name, host.ID(hostattr.DomainID)}] = "The host"
	}
	for _, identifier := range slices.Sorted(maps.Keys(interfaces)) {
		nic := interfaces[identifier]
		key := dnsName{nic.Parsed(nicattr.Name, foreman.ParseHostName), nic.ID(nicattr.DomainID)}
		if key.name == "" || nic.IsUnknown(nicattr.DomainID) || nic.Bool(nicattr.Primary) {
			continue
		}
		if other, taken := holders[key]; taken {
			common.Invalid(diags, interfaceFieldPath(identifier, nicattr.Name), "%s is named %s too, in the same domain. Choose another name.", other, key.name)
		}
		holders[key] = "The interface " + identifier
	}
}
