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
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

// hostLab is a lab with helpers that add and inspect Foreman's hosts.
type hostLab struct {
	*acctest.Lab
	t *testing.T
}

// startHostLab also makes the test parallel, where its options allow that.
func startHostLab(t *testing.T, options testlab.Options) hostLab {
	t.Helper()
	if options.ChangesSettings {
		acctest.ParallelOnStandIn(t)
	} else {
		t.Parallel()
	}
	return hostLab{acctest.StartLab(t, options), t}
}

// hcl formats the text, and then writes the seed's ids in place of GROUP, DOMAIN and SUBNET,
// and whole arguments in place of LIBVIRT, VMWARE and PROFILE.
func (l hostLab) hcl(format string, args ...any) string {
	seed := l.Seed()
	return strings.NewReplacer(
		"GROUP", fmt.Sprint(seed.HostgroupID), "DOMAIN", fmt.Sprint(seed.DomainID), "SUBNET", fmt.Sprint(seed.SubnetID),
		"LIBVIRT", fmt.Sprint("compute_resource_id = ", l.VMSeed.LibvirtID),
		"VMWARE", fmt.Sprint("compute_resource_id = ", l.VMSeed.VMwareID),
		"PROFILE", fmt.Sprint("compute_profile_id = ", l.VMSeed.ProfileID),
	).Replace(fmt.Sprintf(format, args...))
}

// add creates a record as another client would, and returns its id.
func (l hostLab) add(route, wrapper, fields string, args ...any) int64 {
	l.t.Helper()
	return l.Admin.Post("/api/"+route, l.hcl(`{"`+wrapper+`": {`+fields+`}}`, args...)).Get("id").Int()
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

// hostRequests are those that Foreman saw, except logins.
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

// hosts declares one host of the lab's group for each name, with the given arguments. These may use hcl's placeholders.
func (l hostLab) hosts(arguments map[string]string) string {
	config := acctest.Config{HostArguments: l.hcl("hostgroup_id = GROUP")}
	for name, own := range arguments {
		config.Hosts = append(config.Hosts, &acctest.Host{Key: name, Arguments: l.hcl("%s", own)})
	}
	return config.String()
}

// onNetwork returns an interface of a VM.
func onNetwork(name string) string {
	return fmt.Sprintf(`{ compute_attributes = { type = "network", network = %q } }`, name)
}

// hostsWithInterfaces declares one host of the lab's group for each name, with the given interfaces.
func (l hostLab) hostsWithInterfaces(interfaces map[string]string) string {
	hosts := map[string]string{}
	for name, declared := range interfaces {
		hosts[name] = "interfaces = {\n" + declared + "\n}"
	}
	return l.hosts(hosts)
}

func (l hostLab) vm(name string) standin.VM {
	l.t.Helper()
	vm, found := l.Hypervisor.VM(name + "." + standin.LabDomain)
	if !found {
		l.t.Fatalf("there is no VM %s among %+v", name, l.Hypervisor.VMs())
	}
	return vm
}

func (l hostLab) expectCleanDestroy(w *acctest.Workspace) {
	l.t.Helper()
	w.Destroy()
	l.Admin.Get("/api/hosts").Get("total").Expect(0)
	if l.Hypervisor == nil {
		return
	}
	if vms := l.Hypervisor.VMs(); len(vms) > 0 {
		l.t.Errorf("VMs were left behind: %+v", vms)
	}
}

func (l hostLab) countRequests(method, pathPart string) (count int) {
	for _, request := range l.Tap.Requests() {
		if request.Method == method && strings.Contains(request.Path, pathPart) {
			count++
		}
	}
	return count
}

func (l hostLab) expectHosts(want map[string]bool) {
	l.t.Helper()
	for name, exists := range want {
		if l.Admin.HasHost(name) != exists {
			l.t.Errorf("Foreman has %s: %t, want %t", name, !exists, exists)
		}
	}
}

// rewording is a front end for WrapForeman that replaces texts in Foreman's replies and headers, given as pairs of old and new.
func rewording(pairs ...string) func(http.Handler) http.Handler {
	replacer := strings.NewReplacer(pairs...)
	return func(foreman http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := forwardRequest(foreman, r, bodyOf(r))
			reply.Header().Set("Foreman_version", replacer.Replace(reply.Header().Get("Foreman_version")))
			writeReply(w, reply, replacer.Replace(reply.Body.String()))
		})
	}
}

// withoutPuppetClasses fits examples/puppet-classifier to a real Foreman, whose API cannot put classes into an environment.
func withoutPuppetClasses(w *acctest.Workspace) {
	w.Set("environment_id", nil)
	w.Set("puppet_class_ids", nil)
}
