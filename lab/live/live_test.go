package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/seed"
	"terraform-provider-foreman/lab/standin"
)

// shared is a stand-in in the place of the real Foreman, with a site of its own that has the seed's names.
type shared struct {
	t      *testing.T
	config Config
	api    *Client
	site   seed.IDs
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startShared(t *testing.T) shared {
	t.Helper()
	t.Parallel()
	foreman := standin.New(standin.Options{
		BasePath: "/foreman", Username: "root", Password: "secret",
		Plugins: []standin.Plugin{standin.Discovery, standin.RemoteExecution, standin.Webhooks},
	})
	t.Cleanup(foreman.Close)
	front := httptest.NewServer(foreman)
	t.Cleanup(front.Close)
	site, err := foreman.SeedLab()
	must(t, err)
	return shared{
		t, Config{URL: front.URL + "/foreman", Username: "root", Password: "secret"},
		&Client{Handler: foreman, BasePath: "/foreman", Username: "root", Password: "secret"}, site,
	}
}

func (s shared) connect() *Server {
	s.t.Helper()
	server, err := Connect(s.config)
	must(s.t, err)
	return server
}

func (s shared) join(server *Server, changesSettings bool) (*Tenant, seed.IDs) {
	s.t.Helper()
	tenant, err := server.NewTenant(Options{Username: "admin", Password: "lab", ChangesSettings: changesSettings})
	must(s.t, err)
	ids, err := tenant.SeedLab()
	must(s.t, err)
	return tenant, ids
}

// inventory names every record that the server holds.
func (s shared) inventory() (all []string) {
	s.t.Helper()
	for _, c := range collections {
		rows, err := s.api.list(c.path(), "")
		must(s.t, err)
		for _, record := range rows {
			all = append(all, c.route+" "+record.Login+record.Name)
		}
	}
	return all
}

const mac = "02:00:00:00:00:01"

func addHost(t *testing.T, api *Client, group int) int {
	t.Helper()
	var host row
	must(t, api.Call(http.MethodPost, "/api/hosts", seed.Fields{"host": seed.Fields{"name": "node01", "mac": mac, "hostgroup_id": group}}, &host))
	return host.ID
}

func TestTenantsUseTheSameNamesAndSeeOnlyTheirOwn(t *testing.T) {
	s := startShared(t)
	var stored []string
	// The second run is another process, as far as Foreman can tell.
	for _, server := range []*Server{s.connect(), s.connect()} {
		for range 2 {
			tenant, ids := s.join(server, false)
			want := []row{{ID: addHost(t, tenant.API, ids.HostgroupID), Name: "node01.lab.example.test"}}
			searches := []string{"", `name = "node01.lab.example.test"`, `name ~ "node01.*"`, `has_mac = "` + mac + `" or id = 0`, "hostgroup = lab"}
			for _, search := range searches {
				got, err := tenant.API.list("/api/hosts", search)
				if err != nil || !slices.Equal(got, want) {
					t.Errorf("the search %q finds %v, %v, want %v", search, got, err, want)
				}
			}
			var seen, kept struct{ Name, MAC string }
			must(t, tenant.API.Call(http.MethodGet, "/api/hosts/"+want[0].Name, nil, &seen))
			must(t, s.api.Call(http.MethodGet, fmt.Sprint("/api/hosts/", want[0].ID), nil, &kept))
			if seen.MAC != mac || slices.Contains(stored, kept.MAC) || !strings.Contains(kept.Name, tenant.names.tag) {
				t.Errorf("the tenant sees %v, and Foreman has %v beside %q", seen, kept, stored)
			}
			stored = append(stored, kept.MAC)
			must(t, tenant.API.Call(http.MethodGet, "/api/operatingsystems/"+url.PathEscape("LabOS 9"), nil, nil))
		}
	}
}

func TestCloseDeletesWhatATestLeftAndNothingElse(t *testing.T) {
	s := startShared(t)
	addHost(t, s.api, s.site.HostgroupID)
	s.config.AllowOtherHosts = true
	server := s.connect()
	_, _ = s.join(server, false)
	before := s.inventory()

	tenant, ids := s.join(server, true)
	addHost(t, tenant.API, ids.HostgroupID)
	for path, body := range map[string]seed.Fields{
		"/api/hostgroups":  {"hostgroup": seed.Fields{"name": "child", "parent_id": ids.HostgroupID}},
		"/api/ptables":     {"ptable": seed.Fields{"name": "locked", "layout": "x", "locked": true}},
		"/api/hosts/facts": {"name": "web.cloud.test", "facts": seed.Fields{"operatingsystem": "CentOS", "operatingsystemrelease": "7"}},
	} {
		must(t, tenant.API.Call(http.MethodPost, path, body, nil))
	}
	must(t, tenant.API.Call(http.MethodPut, "/api/settings/token_duration", seed.Fields{"setting": seed.Fields{"value": 1}}, nil))
	must(t, tenant.Close())

	var setting struct{ Value int }
	must(t, s.api.Call(http.MethodGet, "/api/settings/token_duration", nil, &setting))
	if after := s.inventory(); !slices.Equal(after, before) || setting.Value != 360 {
		t.Errorf("token_duration is %d, and Foreman holds\n%q, want\n%q", setting.Value, after, before)
	}
	if tenant.API.Call(http.MethodGet, "/api/status", nil, nil) == nil {
		t.Error("a closed tenant still reaches Foreman")
	}
}

func TestWhatAKilledRunLeftStopsNoOtherAndCanBeSwept(t *testing.T) {
	s := startShared(t)
	must(t, s.api.Call(http.MethodPost, "/api/domains", seed.Fields{"domain": seed.Fields{"name": "not" + tagPrefix + ".test"}}, nil))
	before := s.inventory()
	killed, ids := s.join(s.connect(), false)
	addHost(t, killed.API, ids.HostgroupID)
	left := s.inventory()

	next := s.connect()
	_, _ = s.join(next, false)
	must(t, next.Close())
	if after := s.inventory(); !slices.Equal(after, left) {
		t.Errorf("after the next run Foreman holds\n%q, want\n%q", after, left)
	}
	must(t, SweepAll(s.config))
	if after := s.inventory(); !slices.Equal(after, before) {
		t.Errorf("after the sweep Foreman holds\n%q, want\n%q", after, before)
	}
}

func TestAServerThatIsNotFitIsRefused(t *testing.T) {
	s := startShared(t)
	expectRefusal := func(config Config, want string) {
		t.Helper()
		if _, err := Connect(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want an error with %q and no password", err, want)
		}
	}
	expectRefusal(Config{URL: s.config.URL}, "FOREMAN_TEST_USERNAME")
	expectRefusal(Config{URL: s.config.URL, Username: "root", Password: "another secret"}, "status 401")
	must(t, s.api.Call(http.MethodPost, "/api/users", seed.Fields{"user": seed.Fields{"login": "plain", "password": "secret", "auth_source_id": 1}}, nil))
	expectRefusal(Config{URL: s.config.URL, Username: "plain", Password: "secret"}, "not an administrator")
	addHost(t, s.api, s.site.HostgroupID)
	expectRefusal(s.config, "such as node01.lab.example.test")
	s.config.AllowOtherHosts = true
	must(t, s.api.Call(http.MethodPut, "/api/settings/safemode_render", seed.Fields{"setting": seed.Fields{"value": false}}, nil))
	expectRefusal(s.config, "safemode_render")
}

func TestATenantNeitherChangesSettingsNorMakesForemanDialUnasked(t *testing.T) {
	s := startShared(t)
	tenant, _ := s.join(s.connect(), false)
	if tenant.API.Call(http.MethodPut, "/api/settings/token_duration", seed.Fields{"setting": seed.Fields{"value": 1}}, nil) == nil {
		t.Error("a setting was changed")
	}
	hypervisor := seed.Fields{"name": "kvm", "provider": "Libvirt", "url": "qemu+tcp://127.0.0.1:1/system"}
	if tenant.API.Call(http.MethodPost, "/api/compute_resources", seed.Fields{"compute_resource": hypervisor}, nil) == nil {
		t.Error("a compute resource was created")
	}
	const madeUp = "https://proxy.example.test:8443"
	var seen, kept struct {
		ID  int
		URL string
	}
	must(t, tenant.API.Call(http.MethodPost, "/api/smart_proxies", seed.Fields{"smart_proxy": seed.Fields{"name": "proxy", "url": madeUp}}, &seen))
	must(t, s.api.Call(http.MethodGet, fmt.Sprint("/api/smart_proxies/", seen.ID), nil, &kept))
	if seen.URL != madeUp || !strings.HasPrefix(kept.URL, tenant.proxy.server.URL) {
		t.Errorf("the tenant sees %s, and Foreman has %s", seen.URL, kept.URL)
	}
}
