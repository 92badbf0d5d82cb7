package acctest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-foreman/lab/testlab"
)

// Config builds a configuration of hosts, with their build tokens, waits, power states and reboots:
//
//	config := l.Config()
//	config.Host("node01").Token.Declare(`if_in_use = "erase"`)
//	config.Host("node01").Wait.Declare()
//	w.Write(config.String())
//
// Arguments are lines of HCL. One that has the name of a generated argument replaces it.
// Each host has blocks of its own, because a failure under for_each would hold back the other hosts.
type Config struct {
	// Provider holds arguments of the provider block, besides the lab's URL and logins.
	Provider string
	// HostArguments holds arguments that every foreman_host has.
	HostArguments string
	Hosts         []*Host
	// Extra is any further HCL.
	Extra string
}

// Host is a foreman_host and the resources that act on it.
type Host struct {
	// Key is the label of its resources. Name is the key unless it is set.
	Key, Name string
	// MAC, if set, gives the host one interface, eno1.
	MAC       string
	Arguments string
	// BMCAddress, if set, and BMCArguments make the bmc argument of the token, the power state, the reboot and the wipe.
	BMCAddress, BMCArguments string
	// Release, if set, is the token's trigger.
	Release string

	Token, Wait, Power, Reboot, Wipe Resource
}

// Resource is one of the optional resources of a Host. The zero value is not declared.
type Resource struct {
	// Key is the host's unless it is set.
	Key string

	declared  bool
	arguments string
}

// Declare adds the resource to the configuration, with these arguments in place of any earlier ones.
func (r *Resource) Declare(arguments ...string) {
	r.declared = true
	r.arguments = strings.Join(arguments, "\n")
}

// Remove takes the resource out of the configuration.
func (r *Resource) Remove() { r.declared = false }

// NewHost returns the host of a lab's machine, with its MAC and the address of its BMC.
func NewHost(node *testlab.Node) *Host {
	return &Host{Key: node.Name, Name: node.Name, MAC: node.MAC, BMCAddress: node.BMC.Address(), Release: "1"}
}

// Config returns a configuration with a host in the lab's host group for each machine, and no other resource.
func (l *Lab) Config() *Config {
	l.t.Helper()
	config := &Config{HostArguments: fmt.Sprint("hostgroup_id = ", l.HostgroupID())}
	for _, node := range l.Nodes {
		config.Hosts = append(config.Hosts, NewHost(node))
	}
	return config
}

// Host returns the host with this key, and panics if there is none.
func (c *Config) Host(key string) *Host {
	index := slices.IndexFunc(c.Hosts, func(host *Host) bool { return host.Key == key })
	if index < 0 {
		panic("the configuration has no host " + key)
	}
	return c.Hosts[index]
}

// RemoveHost takes a host and its resources out of the configuration.
func (c *Config) RemoveHost(key string) {
	removed := c.Host(key)
	c.Hosts = slices.DeleteFunc(slices.Clone(c.Hosts), func(host *Host) bool { return host == removed })
}

// String returns the HCL, for Workspace.Write.
func (c *Config) String() string {
	var text strings.Builder
	if c.Provider != "" {
		text.WriteString(providerBlock(c.Provider))
	}
	for _, host := range c.Hosts {
		text.WriteString(host.blocks(c.HostArguments))
	}
	return text.String() + c.Extra + "\n"
}

func providerBlock(arguments string) string {
	var timeout string
	// A busy Foreman can take more than the default to create an organization.
	if OnRealForeman() {
		timeout = fmt.Sprintf("request_timeout = %q", Patience(time.Minute))
	}
	return block(`provider "foreman"`, arguments, timeout,
		"url = var.foreman_url",
		"username = var.foreman_username",
		"password = var.foreman_password",
		"ca_certificate = var.foreman_ca_certificate",
		"bmc = { username = var.bmc_username, password = var.bmc_password, ca_certificate = var.bmc_ca_certificate }",
	)
}

func (h *Host) blocks(shared string) string {
	var interfaces, bmc, triggers, buildID string
	if h.MAC != "" {
		interfaces = fmt.Sprintf("interfaces = { eno1 = { mac = %q, primary = true, provision = true } }", h.MAC)
	}
	if h.BMCAddress != "" {
		bmc = fmt.Sprintf("bmc = {\naddress = %q\n%s\n}", h.BMCAddress, h.BMCArguments)
	}
	if h.Release != "" {
		triggers = fmt.Sprintf("triggers = { release = %q }", h.Release)
	}
	if h.Token.declared {
		buildID = fmt.Sprintf("build_id = foreman_build_token.%s.id", cmp.Or(h.Token.Key, h.Key))
	}
	hostID := fmt.Sprintf("host_id = foreman_host.%s.id", h.Key)
	// Through the wait, so that neither the power state nor the reboot races with the install.
	installedHostID := hostID
	if h.Wait.declared {
		installedHostID = fmt.Sprintf("host_id = foreman_host_ready.%s.host_id", cmp.Or(h.Wait.Key, h.Key))
	}
	name := fmt.Sprintf("name = %q", cmp.Or(h.Name, h.Key))
	generated := append(strings.Split(shared, "\n"), name, interfaces)

	return block(fmt.Sprintf(`resource "foreman_host" %q`, h.Key), h.Arguments, generated...) +
		h.Token.block("foreman_build_token", h.Key, hostID, bmc, triggers) +
		h.Wait.block("foreman_host_ready", h.Key, hostID, buildID) +
		h.Power.block("foreman_power_state", h.Key, installedHostID, bmc) +
		h.Reboot.block("foreman_reboot", h.Key, installedHostID, bmc) +
		h.Wipe.block("foreman_disk_wipe", h.Key, hostID, bmc)
}

func (r Resource) block(resourceType, hostKey string, generated ...string) string {
	if !r.declared {
		return ""
	}
	return block(fmt.Sprintf("resource %q %q", resourceType, cmp.Or(r.Key, hostKey)), r.arguments, generated...)
}

// block returns a block with the test's arguments, and each generated one that they do not replace.
func block(header, arguments string, generated ...string) string {
	// The CLI reports a syntax error, with its place in the file.
	parsed, _ := hclsyntax.ParseConfig([]byte(arguments+"\n"), "", hcl.InitialPos)
	own, _ := parsed.Body.(*hclsyntax.Body)
	lines := []string{header + " {"}
	for _, argument := range generated {
		name, _, _ := strings.Cut(argument, "=")
		if argument != "" && own.Attributes[strings.TrimSpace(name)] == nil {
			lines = append(lines, argument)
		}
	}
	return strings.Join(append(lines, arguments, "}\n"), "\n")
}
