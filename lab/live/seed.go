package live

import (
	"fmt"
	"net/http"
	"strings"

	"terraform-provider-foreman/lab/seed"
)

// seeder writes a seed through the API until a request is refused, and keeps that error.
type seeder struct {
	api *Client
	err error
}

// owners lists, for a nested collection, the fields whose records make up its path.
var owners = map[string][]string{
	"os_default_templates": {"operatingsystem_id"},
	"images":               {"compute_resource_id"},
	"compute_attributes":   {"compute_profile_id", "compute_resource_id"},
}

func (s *seeder) Add(route string, fields seed.Fields) int {
	path, wrapper := "/api", strings.TrimSuffix(route, "s")
	if c, found := collectionAt(route); found {
		wrapper = c.wrapper
	}
	for _, owner := range owners[route] {
		path += fmt.Sprintf("/%ss/%d", strings.TrimSuffix(owner, "_id"), fields[owner])
	}
	var created row
	if s.err == nil {
		s.err = s.api.Call(http.MethodPost, path+"/"+route, seed.Fields{wrapper: fields}, &created)
	}
	return created.ID
}

func (s *seeder) Find(route, name string) int {
	if s.err != nil {
		return 0
	}
	var rows []row
	rows, s.err = s.api.list("/api/"+route, fmt.Sprintf("name = %q", name))
	if len(rows) > 0 {
		return rows[0].ID
	}
	if s.err == nil {
		s.err = fmt.Errorf("Foreman has no %s in its %s", name, route)
	}
	return 0
}

// SeedLab writes seed.Lab.
func (t *Tenant) SeedLab() (seed.IDs, error) {
	s := &seeder{api: t.API}
	ids := seed.Lab(s, t.server.organizationID, t.server.locationID)
	return ids, s.err
}

// SeedVMs writes seed.Libvirt. From then on each VM has a simulated machine.
func (t *Tenant) SeedVMs(lab seed.IDs) (seed.VMIDs, *Hypervisor, error) {
	s := &seeder{api: t.API}
	ids := seed.Libvirt(s, lab)
	t.hypervisor = &Hypervisor{tenant: t, resourceID: ids.LibvirtID, profileID: ids.ProfileID, hostgroupID: lab.HostgroupID}
	return ids, t.hypervisor, s.err
}

// Fill adds unmanaged hosts that have nothing to do with any other.
func (t *Tenant) Fill(count int) error {
	s := &seeder{api: t.API}
	for number := range count {
		s.Add(hosts, seed.Fields{"name": fmt.Sprintf("filler%06d.elsewhere.test", number+1), "managed": false})
	}
	return s.err
}
