package catalog

import (
	"context"
	"errors"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var domain = record.Declare(record.Kind{
	Name: "domain", Noun: "domain", Route: "domains", Wrapper: "domain", Taxonomies: true,
	Description: "A DNS domain. Destroying it unlinks it from its subnets. Foreman refuses while a host or a host group uses it.",
	Fields: []record.Field{
		record.String("name", "The domain's name. A final dot makes no difference. After a change, the next plan renames the hosts in it.").Required().
			NormalizedBy(func(name string) string { return strings.Trim(strings.TrimSpace(name), ".") }),
		record.String("fullname", "A description."),
		record.Reference("dns_id", "The smart proxy that manages the hosts' forward DNS records."),
		record.Parameters(),
	},
	Unlink: &record.Unlink{Route: "subnets", Run: unlinkDomain},
})

var subnetDomains = record.Links("domain_ids", "domains", "The domains whose hosts may use it.")

var subnet = record.Declare(record.Kind{
	Name: "subnet", Noun: "subnet", Route: "subnets", Wrapper: "subnet", Taxonomies: true,
	Description: "An IPv4 or IPv6 subnet. Destroying it unlinks it from its domains. Foreman refuses while a host or a host group uses it.",
	FindBy:      []string{"name", "network"},
	Fields: []record.Field{
		record.String("name", "The subnet's name.").Required(),
		record.LongString("description", "A description."),
		record.IPAddress("network", "The first address of the network.").Required(),
		record.IPAddress("mask", "The network mask. Give this or `cidr`.").ComputedKeepOnRemove().DerivedFrom("cidr"),
		record.Int("cidr", "The prefix length. Give this or `mask`.").Between(0, 128).ComputedKeepOnRemove().DerivedFrom("mask"),
		record.String("network_address", "The network with its prefix length, as in `192.0.2.0/24`.").ReadOnly().DerivedFrom("network", "mask", "cidr"),
		record.Choice("network_type", "The protocol, which by default is that of `network`", "IPv4", "IPv6").ComputedKeepOnRemove().RequiresReplace(),
		record.IPAddress("gateway", "The default gateway."),
		record.IPAddress("dns_primary", "The first name server."),
		record.IPAddress("dns_secondary", "The second name server."),
		record.Choice("ipam", "The IP address management mode", "DHCP", "Internal DB", "Random DB", "EUI-64", "External IPAM", "None").Default("None"),
		record.IPAddress("from", "The first address to allocate. It requires `to`."),
		record.IPAddress("to", "The last address to allocate. It requires `from`."),
		record.Choice("boot_mode", "How installed hosts configure their addresses", "DHCP", "Static").Default("DHCP"),
		record.Int("vlanid", "The VLAN's id.").Between(0, 4095),
		record.Int("mtu", "The MTU.").Between(68, 1<<32-1).Default(1500),
		record.Int("nic_delay", "The seconds that an installer waits for the link to come up.").Between(0, 1023),
		record.Reference("dhcp_id", "The smart proxy that manages DHCP reservations."),
		record.Reference("tftp_id", "The smart proxy that serves boot files by TFTP."),
		record.Reference("httpboot_id", "The smart proxy that serves boot files by HTTP."),
		record.Reference("template_id", "The smart proxy that serves templates to installers."),
		record.Reference("dns_id", "The smart proxy that manages reverse DNS records."),
		record.Reference("bmc_id", "The smart proxy through which Foreman reaches BMCs."),
		subnetDomains,
		record.Parameters(),
	},
	Validate: validateSubnet, OnPlan: planSubnetEdit,
	BeforeCreate: func(body foreman.Record) {
		if strings.Contains(record.JSONText(body["network"]), ":") {
			// While Foreman saves one IPv6 subnet, another that has no type is stored as IPv4.
			body["network_type"], body["type"] = record.ToJSON("IPv6"), record.ToJSON("Subnet::Ipv6")
		}
	},
	Unlink: &record.Unlink{Route: "domains", Run: unlinkSubnet},
})

func unlinkDomain(ctx context.Context, client *foreman.Client, stored foreman.Record) (func() error, error) {
	return unlinkSubnetsFromDomains(ctx, client, stored, record.LinkedIDs(stored, "subnets"), []foreman.ID{stored.ID()})
}

func unlinkSubnet(ctx context.Context, client *foreman.Client, stored foreman.Record) (func() error, error) {
	return unlinkSubnetsFromDomains(ctx, client, stored, []foreman.ID{stored.ID()}, subnetDomains.Stored(stored))
}

// unlinkSubnetsFromDomains removes links that block the deletion of either side. It does nothing
// if an interface uses the record to be deleted, because Foreman will then refuse anyway.
func unlinkSubnetsFromDomains(ctx context.Context, client *foreman.Client, deleting foreman.Record, subnets, domains []foreman.ID) (func() error, error) {
	in := foreman.Collection{Route: "subnets", Wrapper: "subnet"}
	before := map[foreman.ID][]foreman.ID{}
	restore := func() (err error) {
		for id, linked := range before {
			err = errors.Join(err, client.UpdateRecord(context.WithoutCancel(ctx), in, id, subnetDomains.Body(nil, linked)))
		}
		return err
	}
	if len(domains) == 0 || len(record.LinkedIDs(deleting, "interfaces")) > 0 {
		return restore, nil
	}
	for _, id := range subnets {
		stored, err := client.Record(ctx, in, id)
		if err != nil {
			return restore, err
		}
		linked := subnetDomains.Stored(stored)
		err = client.UpdateRecord(ctx, in, id, subnetDomains.Body(stored, record.Without(linked, domains)))
		// If the outcome is unknown, the deletion that follows shows it.
		if err != nil && !foreman.OutcomeUnknown(err) {
			return restore, err
		}
		before[id] = linked
	}
	return restore, nil
}

var realm = record.Declare(record.Kind{
	Name: "realm", Noun: "realm", Route: "realms", Wrapper: "realm", Taxonomies: true,
	Description: "A Kerberos realm that new hosts are enrolled in.",
	Fields: []record.Field{
		record.String("name", "The realm's name, such as `EXAMPLE.NET`.").Required(),
		record.OpenChoice("realm_type", "The type of realm", "FreeIPA", "Active Directory").Required(),
		record.Reference("realm_proxy_id", "The smart proxy that enrolls hosts. It needs the Realm feature.").Required(),
	},
})

var smartProxy = record.Declare(record.Kind{
	Name: "smartproxy", Noun: "smart proxy", Route: "smart_proxies", Wrapper: "smart_proxy", Taxonomies: true,
	Description: "Registers a smart proxy. Foreman asks it for its features at every change, so it must be running.",
	Fields: []record.Field{
		record.String("name", "The proxy's name.").Required(),
		record.URL("url", "The proxy's URL. A final slash makes no difference.").Required().
			ValidatedBy(shared.ParseURLWithScheme("http", "https")),
	},
})

var httpProxy = record.Declare(record.Kind{
	Name: "httpproxy", Noun: "HTTP proxy", Route: "http_proxies", Wrapper: "http_proxy", Taxonomies: true,
	Description:  "An HTTP proxy through which Foreman reaches compute resources.",
	RecognizedBy: []string{"url"},
	Fields: []record.Field{
		record.String("name", "The proxy's name.").Required(),
		record.URL("url", "The proxy's URL.").Required().
			ValidatedBy(shared.ParseURLWithScheme("http", "https")).ValidatedBy(shared.ParseURLWithoutPassword),
		record.String("username", "The account on the proxy."),
		record.Secret("password_wo", "password", "The account's password.").Clearable(),
		record.LongString("cacert", "PEM certificates to trust for the proxy."+record.DriftUndetected).NotReturned(),
	},
})
