package catalog

import (
	"context"
	"errors"
	"strings"

	"terraform-provider-foreman/foreman"
)

var domain = declare(kind{
	name: "domain", noun: "domain", route: "domains", wrapper: "domain", taxonomies: true,
	doc: "A DNS domain. Destroying it unlinks it from its subnets. Foreman refuses while a host or a host group uses it.",
	fields: []field{
		text("name", "The domain's name. A final dot makes no difference. After a change, the next plan renames the hosts in it.").required().
			cleanedBy(func(name string) string { return strings.Trim(strings.TrimSpace(name), ".") }),
		text("fullname", "A description."),
		reference("dns_id", "The smart proxy that keeps the hosts' forward DNS records."),
		parameters(),
	},
	detach: func(ctx context.Context, client *foreman.Client, record foreman.Record) (func() error, error) {
		return unlinkDomains(ctx, client, record, linkedIDs(record, "subnets"), []foreman.ID{record.ID()})
	},
})

var subnet = declare(kind{
	name: "subnet", noun: "subnet", route: "subnets", wrapper: "subnet", taxonomies: true,
	doc:    "An IPv4 or IPv6 subnet. Destroying it unlinks it from its domains. Foreman refuses while a host or a host group uses it.",
	findBy: []string{"name", "network"},
	fields: []field{
		text("name", "The subnet's name.").required(),
		text("description", "A description."),
		address("network", "The first address of the network.").required(),
		address("mask", "The network mask. Give this or `cidr`.").filled().follows("cidr"),
		number("cidr", "The prefix length. Give this or `mask`.").between(0, 128).filled().follows("mask"),
		text("network_address", "The network with its prefix length, as in `192.0.2.0/24`.").computed().follows("network", "mask", "cidr"),
		choice("network_type", "The protocol, which by default is that of `network`", "IPv4", "IPv6").filled().fixed(),
		address("gateway", "The default gateway."),
		address("dns_primary", "The first name server."),
		address("dns_secondary", "The second name server."),
		choice("ipam", "What hands out addresses", "DHCP", "Internal DB", "Random DB", "EUI-64", "External IPAM", "None").defaults("None"),
		address("from", "The first address to hand out. It goes with `to`."),
		address("to", "The last address to hand out. It goes with `from`."),
		choice("boot_mode", "How installed hosts configure their addresses", "DHCP", "Static").defaults("DHCP"),
		number("vlanid", "The VLAN's id.").between(0, 4095),
		number("mtu", "The MTU.").between(68, 1<<32-1).defaults(1500),
		number("nic_delay", "The seconds that an installer waits for the link to come up.").between(0, 1023),
		reference("dhcp_id", "The smart proxy that keeps DHCP reservations."),
		reference("tftp_id", "The smart proxy that serves boot files by TFTP."),
		reference("httpboot_id", "The smart proxy that serves boot files by HTTP."),
		reference("template_id", "The smart proxy that serves templates to installers."),
		reference("dns_id", "The smart proxy that keeps reverse DNS records."),
		reference("bmc_id", "The smart proxy through which Foreman reaches BMCs."),
		links("domain_ids", "domains", "The domains whose hosts may use it."),
		parameters(),
	},
	check: checkSubnet,
	complete: func(body foreman.Record) {
		if strings.Contains(textOf(body["network"]), ":") {
			// While Foreman saves one IPv6 subnet, another that names no type is stored as IPv4.
			body["network_type"], body["type"] = encode("IPv6"), encode("Subnet::Ipv6")
		}
	},
	detach: func(ctx context.Context, client *foreman.Client, record foreman.Record) (func() error, error) {
		return unlinkDomains(ctx, client, record, []foreman.ID{record.ID()}, linkedIDs(record, "domains"))
	},
})

// unlinkDomains parts subnets from domains, which block each other's deletion. If
// an interface uses the doomed record, Foreman will refuse anyway, and it does nothing.
func unlinkDomains(ctx context.Context, client *foreman.Client, doomed foreman.Record, subnets, domains []foreman.ID) (func() error, error) {
	in, before := foreman.Collection{Route: "subnets", Wrapper: "subnet"}, map[foreman.ID][]foreman.ID{}
	restore := func() (err error) {
		for id, linked := range before {
			err = errors.Join(err, client.UpdateRecord(context.WithoutCancel(ctx), in, id, foreman.Record{"domain_ids": encode(linked)}))
		}
		return err
	}
	if len(domains) == 0 || len(linkedIDs(doomed, "interfaces")) > 0 {
		return restore, nil
	}
	for _, id := range subnets {
		record, err := client.Record(ctx, in, id)
		if err != nil {
			return restore, err
		}
		before[id] = linkedIDs(record, "domains")
		// A write in doubt is checked by the deletion that follows.
		if err := client.UpdateRecord(ctx, in, id, foreman.Record{"domain_ids": encode(without(before[id], domains))}); err != nil && !foreman.OutcomeUnknown(err) {
			delete(before, id)
			return restore, err
		}
	}
	return restore, nil
}

var realm = declare(kind{
	name: "realm", noun: "realm", route: "realms", wrapper: "realm", taxonomies: true,
	doc: "A Kerberos realm that new hosts are enrolled in.",
	fields: []field{
		text("name", "The realm's name, such as `EXAMPLE.NET`.").required(),
		suggested("realm_type", "What serves the realm", "FreeIPA", "Active Directory").required(),
		reference("realm_proxy_id", "The smart proxy that enrols hosts. It needs the Realm feature.").required(),
	},
})

var smartProxy = declare(kind{
	name: "smartproxy", noun: "smart proxy", route: "smart_proxies", wrapper: "smart_proxy", taxonomies: true,
	doc: "Registers a smart proxy. Foreman asks it for its features at every change, so it must be running.",
	fields: []field{
		text("name", "The proxy's name.").required(),
		endpoint("url", "The proxy's URL. A final slash makes no difference.").required().checkedBy(withScheme("http", "https")),
	},
})

var httpProxy = declare(kind{
	name: "httpproxy", noun: "HTTP proxy", route: "http_proxies", wrapper: "http_proxy", taxonomies: true,
	doc:          "An HTTP proxy through which Foreman reaches compute resources.",
	recognizedBy: []string{"url"},
	fields: []field{
		text("name", "The proxy's name.").required(),
		endpoint("url", "The proxy's URL.").required().checkedBy(withScheme("http", "https")).checkedBy(withoutPassword),
		text("username", "The account on the proxy."),
		secret("password_wo", "password", "The account's password.").orNone(),
		text("cacert", "PEM certificates to trust for the proxy. Foreman does not show them, so changes made elsewhere go unnoticed.").unshown(),
	},
})
