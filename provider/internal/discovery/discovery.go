// Package discovery declares the records of the discovery plugin for package record.
//
// A discovered machine is only ever read. Converting it to a host reboots it, whatever the request says.
package discovery

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

// Kinds are the plugin's types.
var Kinds = []*record.Kind{rule, machine}

var rule = record.Declare(record.Kind{
	Name: "discovery_rule", Noun: "discovery rule", Route: "discovery_rules", Wrapper: "discovery_rule",
	Plugin: foreman.Discovery, Root: foreman.DiscoveryAPI, Taxonomies: true,
	Description: "A rule that gives discovered machines a host group. With Foreman's setting `discovery_auto` on, an enabled rule " +
		"**arms and reboots each machine that matches**, without this provider's checks. The plan warns of that. " +
		"A rule must have all the organizations and locations of its group.",
	Permissions:  record.Permissions{Note: "With `view_settings`, the plan can tell whether `discovery_auto` is on."},
	RecognizedBy: []string{"search"},
	Fields: []record.Field{
		record.String("name", "The rule's name, with no white space.").Required().ValidatedBy(parseName),
		record.String("search", "The machines that it applies to, as a search such as `cpu_count > 8`.").Required(),
		record.Reference("hostgroup_ids", "The one host group that they get.").APIKey("hostgroup_id").Required(),
		record.String("hostname", "A template for their names. Without it they keep their discovered names.").ValidatedBy(parseHostname),
		record.Int("max_count", "How many hosts it may make, with 0 for any number.").ReadFrom("hosts_limit").ComputedKeepOnRemove().Between(0, math.MaxInt32),
		record.Int("priority", "Its place among the rules, the lowest first. A new rule goes last.").ComputedKeepOnRemove().Between(0, math.MaxInt32),
		record.Bool("enabled", "Whether it applies. Removing this leaves the rule as it is.").ComputedKeepOnRemove().Default(false),
	},
	CheckPlan: warnOfArming,
})

func parseName(name string) (string, error) { return shared.ParseWord(strings.TrimSpace(name)) }

var hostnameStart = regexp.MustCompile(`^\s*([a-zA-Z<]|$)`)

func parseHostname(text string) (string, error) {
	if !hostnameStart.MatchString(text) {
		return "", errors.New("start it with a letter or with ERB")
	}
	return text, nil
}

func warnOfArming(ctx context.Context, client *foreman.Client, config, planned record.Values, diags *diag.Diagnostics) {
	if !planned.Bool("enabled") && config["enabled"].IsKnown() {
		return
	}
	setting, err := client.Setting(ctx, foreman.DiscoveryAuto)
	verb, reason := "arms", "Foreman's setting discovery_auto is on, so"
	switch {
	case err != nil:
		verb, reason = "may arm", fmt.Sprintf("Foreman's setting discovery_auto cannot be read (%s). If it is on,", err)
	case setting.Holds("false"):
		return
	case !config["enabled"].IsKnown():
		verb, reason = "may arm", "Foreman's setting discovery_auto is on. If the rule turns out to be enabled,"
	}
	name, matching := "A discovery rule", "its search"
	if planned.IsSet("name") && planned.IsSet("search") {
		name, matching = "Discovery rule "+planned.Text("name"), planned.Text("search")
	}
	diags.AddAttributeWarning(path.Root("enabled"), name+" "+verb+" machines by itself",
		reason+" Foreman reboots and installs each discovered machine that matches "+matching+", which erases its disks. "+
			"Nothing checks whether it is in use. To prevent that, set enabled = false.")
}

const machines = "discovered_hosts"

var machine = record.Declare(record.Kind{
	Name: "discovered_host", Noun: "discovered machine", Route: machines, Wrapper: "discovered_host",
	Plugin: foreman.Discovery, Root: foreman.DiscoveryAPI, DataSourceOnly: true,
	FindBy: []string{"name", "mac", "ip"},
	Fields: []record.Field{
		record.String("name", "The name that Foreman gave it.").NormalizedBy(strings.ToLower),
		record.String("mac", "The MAC that it booted from.").NormalizedBy(normalMAC),
		record.IPAddress("ip", "The address of that interface."),
		record.Int("subnet_id", "The subnet that it was found in."),
		record.String("model", "Its hardware model.").ReadFrom("hardware_model_name"),
		record.Int("cpus", "How many processors it has."),
		record.Int("memory", "Its memory in MB."),
		record.Int("disk_count", "How many disks it has."),
		record.Int("disks_size", "Their total size in MB."),
		record.Int("organization_id", "Its organization."),
		record.Int("location_id", "Its location."),
		record.Texts("facts", "facts_hash", "All that it reported, such as `serialnumber` and `ipmi_ipaddress`."),
	},
	Complete: func(ctx context.Context, client *foreman.Client, row foreman.Record) error {
		shown, err := client.Record(ctx, foreman.Collection{Root: foreman.DiscoveryAPI, Route: machines}, row.ID())
		row["facts_hash"] = shown["facts_hash"]
		return err
	},
})

func normalMAC(text string) string {
	if mac, err := net.ParseMAC(strings.TrimSpace(text)); err == nil {
		return mac.String()
	}
	return text
}
