package live

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/seed"
)

// Options describes a tenant.
type Options struct {
	// Username and Password are the login of the tenant's own administrator. Foreman knows neither as it is given.
	Username, Password string
	// BasePath moves the relay's routes under a prefix such as "/foreman".
	BasePath string
	// ChangesSettings allows writes to Foreman's settings, which all tenants share.
	ChangesSettings bool

	// Log and InstallTime are given to the machine of each VM.
	Log         *machine.Log
	InstallTime time.Duration
	// BMC finds the machine that the smart proxy reaches at an address, or nil.
	BMC func(ip string) *machine.Machine
}

// Tenant is one lab's share of a Foreman. As a handler it behaves like a server that holds nothing else.
type Tenant struct {
	// API signs in as the tenant's administrator, through the relay.
	API *Client

	server     *Server
	options    Options
	names      names
	password   string
	proxy      *SmartProxy
	hypervisor *Hypervisor
	close      func() error

	// open is held for reading by each request that Foreman is working on.
	open   sync.RWMutex
	closed bool

	mu sync.Mutex
	// created holds the routes of the collections that may have the tenant's records, and settings the values to put back.
	created  map[string]bool
	settings map[string]any
}

// NewTenant creates an administrator, and nothing else. Close deletes all that was made through the tenant.
func (s *Server) NewTenant(options Options) (*Tenant, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the run has been stopped")
	}
	t := &Tenant{
		server: s, options: options, names: newNames(fmt.Sprintf("%s%03x", s.runTag, len(s.tenants))), password: rand.Text(),
		created: map[string]bool{"users": true, hosts: true}, settings: map[string]any{},
	}
	t.API = &Client{Handler: t, BasePath: options.BasePath, Username: options.Username, Password: options.Password, KeepSession: true}
	t.close = sync.OnceValue(t.leave)
	s.tenants = append(s.tenants, t)
	t.proxy = startSmartProxy(t.names, options.BMC)
	sources, err := s.api.list("/api/auth_source_internals", "")
	if err == nil && len(sources) == 0 {
		err = errors.New("Foreman has no internal source of users")
	}
	if err == nil {
		err = s.api.Call(http.MethodPost, "/api/users", seed.Fields{"user": seed.Fields{
			"login": t.names.word(options.Username), "password": t.password, "admin": true, "auth_source_id": sources[0].ID, "mail": "root@example.test",
			"organization_ids": []int{s.organizationID}, "location_ids": []int{s.locationID},
		}}, nil)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("creating the lab's administrator: %w", err), t.Close())
	}
	return t, nil
}

// SmartProxy answers for every smart proxy of the tenant.
func (t *Tenant) SmartProxy() *SmartProxy { return t.proxy }

func (t *Tenant) noteCreate(route string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.created[route] = true
}

func (t *Tenant) hasCreated(route string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.created[route]
}

func (t *Tenant) rememberSetting(name string) error {
	if !t.options.ChangesSettings {
		return errors.New("other tests share Foreman's settings: start this lab with ChangesSettings")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.settings[name]; known {
		return nil
	}
	var setting struct {
		Value     any
		Encrypted bool
	}
	if err := t.server.api.Call(http.MethodGet, "/api/settings/"+name, nil, &setting); err != nil {
		return err
	}
	t.settings[name] = setting.Value
	if setting.Encrypted {
		t.settings[name] = "" // Foreman does not show it
	}
	return nil
}

// Close waits for the requests under way, deletes the tenant's records and VMs, and puts the settings back.
func (t *Tenant) Close() error { return t.close() }

func (t *Tenant) leave() error {
	t.open.Lock()
	t.closed = true
	t.open.Unlock()
	defer t.proxy.close()
	t.proxy.repair()
	if t.hypervisor != nil {
		t.hypervisor.close()
	}
	var failures []error
	for name, value := range t.settings {
		failures = append(failures, t.server.api.Call(http.MethodPut, "/api/settings/"+name, seed.Fields{"setting": seed.Fields{"value": value}}, nil))
	}
	used := slices.DeleteFunc(slices.Clone(collections), func(c collection) bool { return !t.hasCreated(c.route) })
	return errors.Join(append(failures, t.server.sweep(t.names.tag, used))...)
}
