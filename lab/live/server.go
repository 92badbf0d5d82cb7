// Package live lets many labs share one real Foreman, through its public API alone.
//
// Each lab is a Tenant: a relay that adds a tag to the names in requests, and takes it out of the replies. A test
// can so call its host node01 while Foreman stores node01-tfacc4k7q00a, and everything that it made can be found and deleted.
package live

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
)

// Config names a disposable Foreman.
type Config struct {
	// URL, Username and Password are an administrator's login.
	URL, Username, Password string
	// LibvirtURL is a hypervisor that Foreman can reach. Without one there are no VMs.
	LibvirtURL string
	// AllowOtherHosts accepts a server that holds hosts which no test made.
	AllowOtherHosts bool
}

// ConfigFromEnvironment reads the FOREMAN_TEST_ variables. URL is empty if they name no server.
func ConfigFromEnvironment() Config {
	return Config{
		URL: os.Getenv("FOREMAN_TEST_URL"), Username: os.Getenv("FOREMAN_TEST_USERNAME"), Password: os.Getenv("FOREMAN_TEST_PASSWORD"),
		LibvirtURL: os.Getenv("FOREMAN_TEST_LIBVIRT_URL"), AllowOtherHosts: os.Getenv("FOREMAN_TEST_ALLOW_OTHER_HOSTS") == "1",
	}
}

// tagPrefix starts every tag. Four characters for the run follow, and three for the tenant.
const tagPrefix = "-tfacc"

// Server is one run's use of a Foreman.
type Server struct {
	config  Config
	foreman http.Handler
	api     *Client
	runTag  string

	organizationID, locationID int
	// publicURLs are the addresses that Foreman writes into links.
	publicURLs []string
	plugins    []struct{ Name string }

	creatingHosts sync.RWMutex

	mu      sync.Mutex
	tenants []*Tenant
	closed  bool
}

// Connect checks that the server is fit for tests. It writes nothing.
func Connect(config Config) (*Server, error) {
	s, err := signIn(config)
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{s.refuseOtherHosts, s.readSettings, s.readTaxonomies} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func signIn(config Config) (*Server, error) {
	target, err := url.Parse(config.URL)
	if err != nil || target.Host == "" || target.User != nil || config.Username == "" || config.Password == "" {
		return nil, errors.New("set FOREMAN_TEST_URL to a disposable Foreman, as in https://foreman.example.net, " +
			"and FOREMAN_TEST_USERNAME and FOREMAN_TEST_PASSWORD to an administrator's login")
	}
	s := &Server{config: config, runTag: tagPrefix + strings.ToLower(rand.Text()[:4])}
	s.foreman = &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) { request.SetURL(target) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	s.api = &Client{Handler: s.foreman, Username: config.Username, Password: config.Password, KeepSession: true}
	var user struct {
		Admin bool `json:"effective_admin"`
	}
	if err := s.api.Call(http.MethodGet, "/api/current_user", nil, &user); err != nil {
		return nil, fmt.Errorf("signing in to %s as %s: %w", config.URL, config.Username, err)
	}
	if !user.Admin {
		return nil, fmt.Errorf("%s is not an administrator of %s: the tests create users and change settings", config.Username, config.URL)
	}
	var plugins struct{ Results []struct{ Name string } }
	err = s.api.Call(http.MethodGet, "/api/plugins?per_page=1000", nil, &plugins)
	s.plugins = plugins.Results
	return s, err
}

// HasPlugin reports whether the server lists a plugin of that name.
func (s *Server) HasPlugin(name string) bool {
	return slices.Contains(s.plugins, struct{ Name string }{name})
}

func (s *Server) refuseOtherHosts() error {
	if s.config.AllowOtherHosts {
		return nil
	}
	hosts, err := s.api.list("/api/hosts", "")
	others := slices.DeleteFunc(hosts, func(host row) bool { return anyTag.MatchString(host.Name) })
	if err == nil && len(others) > 0 {
		err = fmt.Errorf("%s holds hosts that no test made, such as %s. The tests change settings and add administrators, "+
			"so use a disposable Foreman. If this is one, set FOREMAN_TEST_ALLOW_OTHER_HOSTS=1", s.config.URL, others[0].Name)
	}
	return err
}

func (s *Server) readSettings() error {
	var safeMode struct{ Value bool }
	if err := s.api.Call(http.MethodGet, "/api/settings/safemode_render", nil, &safeMode); err != nil {
		return err
	}
	if !safeMode.Value {
		return fmt.Errorf("%s would render templates that a default Foreman refuses: turn its setting safemode_render on", s.config.URL)
	}
	// A registration command has the address at which it was asked for.
	s.publicURLs = []string{strings.TrimSuffix(s.config.URL, "/")}
	for _, name := range []string{"foreman_url", "unattended_url"} {
		var setting struct{ Value string }
		if err := s.api.Call(http.MethodGet, "/api/settings/"+name, nil, &setting); err != nil {
			return err
		}
		s.publicURLs = append(s.publicURLs, setting.Value)
	}
	return nil
}

// readTaxonomies picks the oldest organization and location.
func (s *Server) readTaxonomies() error {
	for path, id := range map[string]*int{"/api/organizations": &s.organizationID, "/api/locations": &s.locationID} {
		rows, err := s.api.list(path, "")
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return fmt.Errorf("%s lists nothing at %s: create an organization and a location", s.config.URL, path)
		}
		*id = slices.MinFunc(rows, func(a, b row) int { return a.ID - b.ID }).ID
	}
	return nil
}

// HasHypervisor reports whether tenants can have VMs.
func (s *Server) HasHypervisor() bool { return s.config.LibvirtURL != "" }
