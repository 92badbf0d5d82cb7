package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

// hostLab is a lab with no machines, and helpers for the tests of foreman_host.
type hostLab struct {
	*acctest.Lab
	t *testing.T
}

func startHostLab(t *testing.T, options testlab.Options) hostLab {
	t.Helper()
	t.Parallel()
	return hostLab{acctest.StartLab(t, options), t}
}

// hcl writes the seed's ids in place of GROUP, DOMAIN and SUBNET, after formatting.
func (l hostLab) hcl(format string, args ...any) string {
	seed := l.Seed()
	return strings.NewReplacer(
		"GROUP", fmt.Sprint(seed.HostgroupID), "DOMAIN", fmt.Sprint(seed.DomainID), "SUBNET", fmt.Sprint(seed.SubnetID),
	).Replace(fmt.Sprintf(format, args...))
}

// add creates a record as another client would, and returns its id.
func (l hostLab) add(route, wrapper, fields string, args ...any) int64 {
	l.t.Helper()
	return l.Admin.Post("/api/"+route, l.hcl(`{"`+wrapper+`": {"organization_ids": [1], "location_ids": [2], `+fields+`}}`, args...)).Get("id").Int()
}

func (l hostLab) addSubnet(name, network, more string) int64 {
	l.t.Helper()
	return l.add("subnets", "subnet", `"name": %q, "network": %q, "cidr": 24, "ipam": "Internal DB", "domain_ids": [DOMAIN]%s`, name, network, more)
}

func (l hostLab) nics(host string) map[string]acctest.JSON {
	l.t.Helper()
	return l.Admin.Host(host).Get("interfaces").By("identifier")
}

func (l hostLab) parameters(host string) map[string]acctest.JSON {
	l.t.Helper()
	return l.Admin.Get(l.Admin.HostPath(host) + "?show_hidden_parameters=true").Get("parameters").By("name")
}

// hostRequests are those that Foreman saw, but for logins.
func (l hostLab) hostRequests() (seen []string) {
	for _, request := range l.Tap.Requests() {
		if !strings.HasSuffix(request.Path, "/api/status") {
			seen = append(seen, strings.TrimSpace(request.Method+" "+request.Path+" "+request.Body))
		}
	}
	return seen
}

func (l hostLab) expectNoBuildOrPower() {
	l.t.Helper()
	for _, request := range l.Tap.Requests() {
		if strings.Contains(request.Body, `"build"`) || strings.Contains(request.Path, "/power") ||
			request.Method == http.MethodPut && strings.Contains(request.Body, "host_parameters_attributes") {
			l.t.Errorf("the host sent %+v", request)
		}
	}
}

func (l hostLab) breakWrites(method, bodyPart string, how fault.Fault) {
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Method == method && strings.Contains(request.Body, bodyPart) {
			return how
		}
		return fault.None
	})
}

func expectHostKeys(t *testing.T, what string, got map[string]acctest.JSON, want ...string) {
	t.Helper()
	if keys := slices.Sorted(maps.Keys(got)); !slices.Equal(keys, want) {
		t.Errorf("the %s are %q, want %q", what, keys, want)
	}
}

// hosts declares one host of the lab's group for each name. Its fields may say LIBVIRT, VMWARE, PROFILE and NETWORK(name)NETWORK.
func (l hostLab) hosts(hosts map[string]string) string {
	var config strings.Builder
	for name, fields := range hosts {
		config.WriteString(l.hcl("resource \"foreman_host\" %q {\n name = %[1]q\n hostgroup_id = GROUP\n%s\n}\n", name, fields))
	}
	return strings.NewReplacer(
		"LIBVIRT", fmt.Sprint("compute_resource_id = ", l.VMSeed.LibvirtID), "VMWARE", fmt.Sprint("compute_resource_id = ", l.VMSeed.VMwareID),
		"PROFILE", fmt.Sprint("compute_profile_id = ", l.VMSeed.ProfileID),
		"NETWORK(", `{ compute_attributes = { type = "network", network = "`, ")NETWORK", `" } }`,
	).Replace(config.String())
}
