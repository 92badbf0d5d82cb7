package standin

import (
	"fmt"
	"strings"

	"terraform-provider-foreman/lab/seed"
)

// Ids that a real server's seeds have.
const (
	organizationID       = 1
	locationID           = 2
	architectureID       = 1
	internalAuthSourceID = 1
	adminID              = 4
	initialTemplateID    = 40
	auditPermission      = 24
	firstHostPermission  = 70
	firstParamPermission = 117
)

// insertSeed stores a seed without checks. An id of 0 means the next one.
func (c *call) insertSeed(route string, id int, columns object) *record {
	r := kinds[route].newRecord()
	r.columns.with(columns)
	if id == 0 {
		id = c.nextID(r.kind.table)
	}
	r.id, r.created, r.updated = id, c.now, c.now
	c.sequences[r.kind.table] = max(c.sequences[r.kind.table], id)
	c.insert(r)
	if r.kind.taxable {
		c.setLinks(r, "organizations", []int{organizationID})
		c.setLinks(r, "locations", []int{locationID})
	}
	return r
}

func (c *call) seedInstallation() {
	c.link(
		c.insertSeed("organizations", organizationID, object{"name": "Example", "title": "Example"}),
		c.insertSeed("locations", locationID, object{"name": "Rack7", "title": "Rack7"}),
	)
	c.insertSeed("auth_source_internals", internalAuthSourceID, object{"name": "Internal"})
	c.insertSeed("users", adminID, object{
		"login": c.options.Username, "lower_login": strings.ToLower(c.options.Username), "password": c.options.Password,
		"firstname": "Admin", "lastname": "User", "mail": "root@example.test", "admin": true, "auth_source_id": internalAuthSourceID,
		"default_organization_id": organizationID, "default_location_id": locationID,
	})
	c.insertSeed("architectures", architectureID, object{"name": "x86_64"})

	c.sequences["template_kinds"] = 1
	for _, name := range words("PXELinux PXEGrub PXEGrub2 iPXE provision finish script user_data ZTP POAP cloud-init") {
		c.insertSeed("template_kinds", 0, object{"name": name})
	}
	c.insertSeed("template_kinds", 1, object{"name": "host_init_config"})
	for _, name := range words("registration kexec Bootdisk public") {
		c.insertSeed("template_kinds", 0, object{"name": name})
	}
	c.insertSeed("provisioning_templates", initialTemplateID, object{
		"name": "Linux host_init_config default", "template_kind_id": 1, "locked": true,
		"template": "#!/bin/bash\ncurl --silent --request POST '<%= foreman_url('built') %>'\n",
	})

	c.setParameter(c.globals, "host_registration_insights", "boolean", false)
	c.setParameter(c.globals, "host_registration_remote_execution", "boolean", true)
	c.setParameter(c.globals, "host_packages", "string", "")
	c.seedPermissions()
	if c.options.has(Webhooks) {
		c.insertSeed("webhook_templates", 0, object{"name": defaultPayload, "template": "<%= payload({ id: @object.id }) -%>", "locked": true})
	}
	if c.options.has(Katello) {
		c.seedLibrary(c.find("organizations", organizationID))
	}
}

func (c *call) seedPermissions() {
	seeded := map[string]bool{}
	addPermissions := func(resource string, names ...string) {
		for _, name := range names {
			if !seeded[name] && name != anyUser {
				seeded[name] = true
				c.insertSeed("permissions", 0, object{"name": name, "resource_type": resource})
			}
		}
	}
	c.sequences["permissions"] = auditPermission - 1
	addPermissions("Audit", viewAudits)
	c.sequences["permissions"] = firstHostPermission - 1
	addPermissions("Host", hostPermissions...)
	c.sequences["permissions"] = firstParamPermission - 1
	addPermissions("Parameter", "view_params", "create_params", "edit_params", "destroy_params")
	addPermissions("FactValue", "view_facts", "upload_facts")
	addPermissions("ConfigReport", "upload_config_reports")
	addPermissions("Setting", "view_settings", "edit_settings")
	addPermissions("ComputeResource", "destroy_vm_compute_resources")
	for _, ownPermission := range []bool{true, false} {
		for _, k := range declared {
			if (k.permission == k.route) == ownPermission && c.options.has(k.plugin) {
				addPermissions(k.class, mapped([]string{"view", "create", "edit", "destroy"}, k.needs)...)
			}
		}
	}
	if c.options.has(Katello) {
		addPermissions("Katello::Product", "sync_products")
		addPermissions("Katello::ContentView", "publish_content_views", promotePermission)
	}
}

// Seed holds the ids of what SeedLab made or found.
type Seed = seed.IDs

// Names of what SeedLab makes.
const (
	LabHostgroup = seed.Hostgroup
	LabDomain    = seed.Domain
)

// seeder creates records until one is refused, and keeps that error.
type seeder struct {
	*call
	err error
}

func (s *seeder) add(route string, in object) int {
	if s.err != nil {
		return 0
	}
	r, refusal := s.create(route, in)
	if refusal != nil {
		s.err = fmt.Errorf("seeding %s: %s", route, refusal.encode().encoded)
	}
	return r.id
}

// Add and Find make a seeder a seed.Foreman.
func (s *seeder) Add(route string, fields seed.Fields) int { return s.add(route, fields) }

func (s *seeder) Find(route, name string) int { return s.findBy(route, "name", name).id }

func (s *Server) seed(fill func(*seeder)) (err error) {
	s.runAsAdmin(func(c *call) {
		c.scope = map[string]int{"organization_id": organizationID, "location_id": locationID}
		sower := &seeder{call: c}
		fill(sower)
		err = sower.err
	})
	return err
}

// SeedLab writes seed.Lab.
func (s *Server) SeedLab() (ids Seed, err error) {
	err = s.seed(func(s *seeder) {
		ids = seed.Lab(s, organizationID, locationID)
		if s.options.has(Katello) { // it serves content through a proxy on the same machine
			s.insertSeed("smart_proxies", 0, object{"name": "foreman.example.test", "url": "https://foreman.example.test:9090"})
		}
	})
	return ids, err
}

// SetNextID gives the next record of a route this id, as on a server that has seen more use.
func (s *Server) SetNextID(route string, id int) {
	if k := kinds[route]; k != nil {
		route = k.table
	}
	s.locked(func() { s.sequences[route] = id - 1 })
}

// Fill adds n unmanaged hosts that have nothing to do with any other.
func (s *Server) Fill(n int) {
	s.runAsAdmin(func(c *call) {
		for number := c.sequences["hosts"] + 1; n > 0; number++ {
			name := fmt.Sprintf("filler%06d.elsewhere.test", number)
			if c.hosts.byName[name] == nil {
				change := c.reportingHost(name)
				change.columns.with(object{"organization_id": organizationID, "location_id": locationID})
				c.commitUnchecked(change)
				n--
			}
		}
	})
}
