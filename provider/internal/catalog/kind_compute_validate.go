package catalog

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/provider/internal/record"
)

// hypervisorRules has what Foreman requires of each built-in type of compute resource, by its name in lower case.
// The password is left out, because an imported record has one that is not configured.
var hypervisorRules = map[string]struct {
	// Of each list in needs, one attribute must be set.
	needs    [][]string
	consoles []string
}{
	"libvirt":   {[][]string{{"url"}}, []string{"vnc", "spice"}},
	"ovirt":     {[][]string{{"url"}, {"user"}}, []string{"vnc", "spice"}},
	"vmware":    {[][]string{{"server", "url"}, {"user"}, {"datacenter"}}, []string{"vnc", "vmrc"}},
	"openstack": {[][]string{{"url"}, {"user"}}, nil},
	"ec2":       {[][]string{{"user"}}, nil},
}

func hypervisorOf(config record.Values) string {
	return strings.ToLower(strings.TrimSpace(config.Text("hypervisor")))
}

func validateComputeResource(config record.Values, diags *diag.Diagnostics) {
	consoles := hypervisorRules[hypervisorOf(config)].consoles
	console := strings.ToLower(strings.TrimSpace(config.Text("displaytype")))
	if console != "" && consoles != nil && !slices.Contains(consoles, console) {
		diags.AddAttributeError(path.Root("displaytype"), "Invalid displaytype", "This hypervisor has only "+strings.Join(consoles, " and ")+".")
	}
}

func validateNewComputeResource(config record.Values, diags *diag.Diagnostics) {
	rules, isBuiltIn := hypervisorRules[hypervisorOf(config)]
	why := "a compute resource of the type " + config.Text("hypervisor")
	for _, choices := range rules.needs {
		require(config, diags, why, choices...)
	}
	if isBuiltIn && hypervisorOf(config) != "libvirt" {
		require(config, diags, why, "password_wo")
	}
}
