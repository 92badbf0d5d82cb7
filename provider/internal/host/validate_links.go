package host

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// Foreman stores any identifier as a bond's member or a VLAN's parent. A wrong one shows only when the installed machine has no network.

// link is one interface's mention of another.
type link struct {
	from, to string
	field    *nicattr.Field
}

// linksOf returns the links that are known, in a fixed order.
func linksOf(interfaces interfaceMap) (links []link) {
	for _, identifier := range slices.Sorted(maps.Keys(interfaces)) {
		nic := interfaces[identifier]
		if nic.IsSet(nicattr.AttachedTo) {
			links = append(links, link{identifier, nic.Text(nicattr.AttachedTo), nicattr.AttachedTo})
		}
		for _, member := range shared.ValueAs[types.List](nic[nicattr.AttachedDevices]).Elements() {
			if shared.IsSet(member) {
				links = append(links, link{identifier, shared.ValueAs[types.String](member).ValueString(), nicattr.AttachedDevices})
			}
		}
	}
	return links
}

// validateLinks rejects the links that no host could have.
func validateLinks(interfaces interfaceMap, diags *diag.Diagnostics) {
	links, masters := linksOf(interfaces), map[string]string{}
	for _, l := range links {
		at, isMember := interfaceFieldPath(l.from, l.field), l.field == nicattr.AttachedDevices
		switch {
		case isBuiltOn(links, l.to, l.from):
			common.Invalid(diags, at, "This makes %s a part of itself. Name the interfaces that lie below it.", l.from)
		case interfaceFromConfig(interfaces[l.to]).Type == foreman.TypeBMC:
			common.Invalid(diags, at, "%s is a BMC, which the installed system does not have as an interface. Name a NIC.", l.to)
		case isMember && masters[l.to] != "" && masters[l.to] != l.from:
			common.Invalid(diags, at, "%s is a member of %s too, and can be in only one bond or bridge. Remove it from one.", l.to, masters[l.to])
		case isMember && !nicattr.CanBeMember(l.to):
			common.Invalid(diags, at, "Foreman allows only letters, digits and . : _ - in a member's identifier. Rename %q.", l.to)
		case isMember:
			masters[l.to] = l.from
		}
	}
	for identifier, nic := range interfaces {
		if length := len(strings.Join(interfaceFromConfig(nic).AttachedDevices, ",")); length > shared.ColumnLength {
			common.Invalid(diags, interfaceFieldPath(identifier, nicattr.AttachedDevices),
				"With commas between them the members take %d characters, and Foreman stores at most %d. Use shorter identifiers.", length, shared.ColumnLength)
		}
	}
}

// isBuiltOn reports whether upper is lower, or has it below it at any depth.
func isBuiltOn(links []link, upper, lower string) bool {
	reached := []string{upper}
	for i := 0; i < len(reached); i++ {
		for _, l := range links {
			if l.from == reached[i] && !slices.Contains(reached, l.to) {
				reached = append(reached, l.to)
			}
		}
	}
	return slices.Contains(reached, lower)
}

// checkLinkTargets rejects a link to an interface that the host will not have. The host may have some that are not configured.
// A link that was broken before this plan is left alone.
func (c *change) checkLinkTargets(ctx context.Context, client *hosts.Client) {
	config, state := hostattr.InterfacesOf(c.Config), hostattr.InterfacesOf(c.State)
	before := linksOf(state)
	unresolved := slices.DeleteFunc(linksOf(config), func(l link) bool {
		return config[l.to] != nil || slices.Contains(before, l) && state[l.to] == nil
	})
	if len(unresolved) == 0 {
		return
	}
	identifiers := slices.Collect(maps.Keys(config))
	if c.State != nil {
		if client == nil {
			return
		}
		stored, err := client.RecentHost(ctx, c.State.ID(hostattr.ID))
		if err != nil {
			return // the refresh or the apply reports it
		}
		for _, nic := range c.wantedInterfaces(stored, config) {
			identifiers = append(identifiers, nic.Identifier)
		}
	}
	slices.Sort(identifiers)
	identifiers = slices.DeleteFunc(slices.Compact(identifiers), func(identifier string) bool { return identifier == "" })
	for _, l := range unresolved {
		if !slices.Contains(identifiers, l.to) {
			common.Invalid(c.Diags, interfaceFieldPath(l.from, l.field), "Host %s would have no interface %s, only %s. Correct the identifier, "+
				"or add that interface to interfaces.", c.name(), l.to, strings.Join(identifiers, ", "))
		}
	}
}
