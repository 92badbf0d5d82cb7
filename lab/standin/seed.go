package standin

import (
	"fmt"
	"strings"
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
			if (k.permission == k.route) == ownPermission {
				addPermissions(k.class, mapped([]string{"view", "create", "edit", "destroy"}, k.needs)...)
			}
		}
	}
}

// Seed holds the ids of what SeedLab made or found.
type Seed struct {
	OrganizationID, LocationID, ArchitectureID int
	DomainID, SubnetID                         int
	OperatingSystemID, MediumID, PtableID      int
	ProvisionTemplateID                        int
	HostgroupID                                int
}

// Names of what SeedLab makes.
const (
	LabHostgroup = "lab"
	LabDomain    = "lab.example.test"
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

func (s *seeder) addDefaultTemplate(systemID int, kindName, name, text string) int {
	kindID := s.findBy("template_kinds", "name", kindName).id
	id := s.add("provisioning_templates", object{
		"name": name, "template": text, "template_kind_id": kindID, "operatingsystem_ids": []int{systemID},
	})
	s.add("os_default_templates", object{"operatingsystem_id": systemID, "template_kind_id": kindID, "provisioning_template_id": id})
	return id
}

func (s *Server) seed(fill func(*seeder)) (err error) {
	s.runAsAdmin(func(c *call) {
		c.scope = map[string]int{"organization_id": organizationID, "location_id": locationID}
		sower := &seeder{call: c}
		fill(sower)
		err = sower.err
	})
	return err
}

// SeedLab creates the host group "lab" and all that it refers to, so that a
// managed host needs only a name, a MAC and that group.
func (s *Server) SeedLab() (Seed, error) {
	ids := Seed{OrganizationID: organizationID, LocationID: locationID, ArchitectureID: architectureID}
	err := s.seed(func(s *seeder) {
		ids.DomainID = s.add("domains", object{"name": LabDomain})
		ids.SubnetID = s.add("subnets", object{
			"name": "lab", "network": "198.18.0.0", "cidr": 16, "gateway": "198.18.0.1", "from": "198.18.0.10", "to": "198.18.255.250",
			"ipam": "Internal DB", "domain_ids": []int{ids.DomainID},
		})
		ids.MediumID = s.add("media", object{"name": "Lab mirror", "path": "http://mirror.example.test/$major/$arch", "os_family": "Redhat"})
		ids.PtableID = s.add("ptables", object{"name": "Lab layout", "layout": "autopart", "os_family": "Redhat"})
		ids.OperatingSystemID = s.add("operatingsystems", object{
			"name": "LabOS", "major": "9", "family": "Redhat",
			"architecture_ids": []int{architectureID}, "medium_ids": []int{ids.MediumID}, "ptable_ids": []int{ids.PtableID},
		})
		ids.ProvisionTemplateID = s.addDefaultTemplate(ids.OperatingSystemID, "provision", "Lab kickstart",
			"network --hostname <%= @host.name %>\n%post\ncurl --request POST '<%= foreman_url('built') %>'\n%end\n")
		ids.HostgroupID = s.add("hostgroups", object{
			"name": LabHostgroup, "root_pass": "lab-root-password", "domain_id": ids.DomainID, "subnet_id": ids.SubnetID,
			"architecture_id": architectureID, "operatingsystem_id": ids.OperatingSystemID, "medium_id": ids.MediumID, "ptable_id": ids.PtableID,
		})
	})
	return ids, err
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
