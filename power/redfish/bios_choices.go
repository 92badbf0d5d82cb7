package redfish

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// This file reads what a setting can be set to.

type orderEntry struct {
	part
	BootOptionReference, DisplayName, UefiDevicePath string
	RelatedItem                                      common.Links
}

var (
	// macInEntry finds a MAC in a device path, or in a name.
	macInEntry = regexp.MustCompile(`(?i)\bMAC[(:]([0-9a-f]{12})|\b([0-9a-f]{2}(?:[:-][0-9a-f]{2}){5})(?:$|[^-:0-9a-f])`)
	httpBoot   = regexp.MustCompile(`(?i)\bHTTP|\bUri\(`)
	ipv6Boot   = regexp.MustCompile(`(?i)\b(IP|PXE|HTTP)v?6\b`)
)

func (c *controller) BootEntries(ctx context.Context) ([]power.BootEntry, error) {
	known, err := c.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	options, _, err := readParts[orderEntry](ctx, c, known.Boot.Options)
	if err != nil {
		return nil, fmt.Errorf("reading the boot entries: %w", err)
	}
	var ports []port
	if slices.ContainsFunc(options, func(option orderEntry) bool { return len(option.RelatedItem) > 0 && option.ownMAC() == "" }) {
		ports, _, err = readParts[port](ctx, c, known.EthernetInterfaces)
		if err != nil {
			return nil, fmt.Errorf("reading the network interfaces: %w", err)
		}
	}
	var entries []power.BootEntry
	for _, option := range options {
		described := option.UefiDevicePath + " " + option.DisplayName
		entries = append(entries, power.BootEntry{
			Reference: cmp.Or(option.BootOptionReference, option.id()), Name: cmp.Or(strings.TrimSpace(option.DisplayName), option.id()),
			MAC: cmp.Or(option.ownMAC(), option.relatedMAC(ports)), HTTP: httpBoot.MatchString(described), IPv6: ipv6Boot.MatchString(described),
		})
	}
	return entries, nil
}

func (e orderEntry) ownMAC() string {
	// An NVMe drive's path has a number that looks like a MAC.
	if strings.Contains(e.UefiDevicePath, "NVMe(") {
		return ""
	}
	found := macInEntry.FindStringSubmatch(e.UefiDevicePath + " " + e.DisplayName)
	if found == nil {
		return ""
	}
	digits := strings.NewReplacer(":", "", "-", "").Replace(found[1] + found[2])
	mac, _ := net.ParseMAC(digits[:4] + "." + digits[4:8] + "." + digits[8:]) // the pattern has checked it
	return mac.String()
}

// relatedMAC is for Dell, whose entries link to a device function that has the id of its Ethernet interface.
func (e orderEntry) relatedMAC(ports []port) string {
	for _, link := range e.RelatedItem.ToStrings() {
		if at := slices.IndexFunc(ports, func(p port) bool { return p.id() == path.Base(pathOf(link)) }); at >= 0 {
			return ports[at].mac()
		}
	}
	return ""
}

type attributeRegistry struct {
	transport.Resource
	RegistryEntries struct {
		Attributes []struct {
			AttributeName string
			Value         []struct{ ValueName, ValueDisplayName transport.Field }
		}
	}
}

// AllowedValues gives each list in the form that has the current value: Supermicro uses the display names. A list that lacks it is left out.
func (c *controller) AllowedValues(ctx context.Context) map[string][]string {
	var current biosResource
	if c.last == nil || c.client.Get(ctx, c.last.Bios.String(), &current) != nil {
		return nil
	}
	allowed := map[string][]string{}
	for _, attribute := range c.readAttributeRegistry(ctx).RegistryEntries.Attributes {
		var names, displayNames []string
		for _, value := range attribute.Value {
			names, displayNames = append(names, value.ValueName.Text), append(displayNames, value.ValueDisplayName.Text)
		}
		now := current.Attributes[attribute.AttributeName]
		for _, list := range [][]string{displayNames, names} {
			if now.Kind == power.Text && slices.Contains(list, now.Text) {
				allowed[attribute.AttributeName] = list
			}
		}
	}
	return allowed
}

// readAttributeRegistry is empty if the registry is missing, too large or unreadable. The version in its name is often not the one that Bios gives.
func (c *controller) readAttributeRegistry(ctx context.Context) (registry attributeRegistry) {
	links, _ := c.client.Members(ctx, transport.RootPath+"Registries")
	at := slices.IndexFunc(links, func(link string) bool { return strings.HasPrefix(path.Base(pathOf(link)), "BiosAttributeRegistry") })
	var file struct {
		transport.Resource
		Location []struct {
			Language string
			URI      string `json:"Uri"`
		}
	}
	if at < 0 || c.client.Get(ctx, links[at], &file) != nil {
		return registry
	}
	for _, location := range file.Location {
		if strings.HasPrefix(location.Language, "en") && c.client.Get(ctx, location.URI, &registry) == nil {
			break
		}
	}
	return registry
}
