package standin

import (
	"slices"
	"strings"
)

// A search field reads a column of the host, of its primary interface, of any
// interface, or of a record that the host refers to.
var (
	ownHostFields = words("id name comment build managed enabled uuid installed_at last_report created_at updated_at pxe_loader " +
		"owner_id owner_type global_status organization_id location_id hostgroup_id operatingsystem_id compute_resource_id realm_id")
	primaryHostFields   = words("ip ip6 mac domain_id")
	interfaceHostFields = map[string]string{"has_ip": "ip", "has_ip6": "ip6", "has_mac": "mac"}
	relatedHostFields   = map[string]struct{ reference, column string }{
		"hostgroup": {"hostgroup_id", "name"}, "hostgroup_name": {"hostgroup_id", "name"},
		"hostgroup_title": {"hostgroup_id", "title"}, "hostgroup_fullname": {"hostgroup_id", "title"},
		"organization": {"organization_id", "title"}, "location": {"location_id", "title"},
		"os": {"operatingsystem_id", "name"}, "os_title": {"operatingsystem_id", "title"}, "os_id": {"operatingsystem_id", "id"},
		"os_major": {"operatingsystem_id", "major"}, "os_minor": {"operatingsystem_id", "minor"},
		"architecture": {"architecture_id", "name"}, "model": {"model_id", "name"}, "realm": {"realm_id", "name"},
		"compute_resource": {"compute_resource_id", "name"}, "image": {"image_id", "name"},
		"domain": {"domain_id", "name"}, "subnet": {"subnet_id", "network"}, "subnet.name": {"subnet_id", "name"},
		"subnet6": {"subnet6_id", "network"}, "subnet6.name": {"subnet6_id", "name"},
	}
)

func isHostField(field string) bool {
	_, isRelated := relatedHostFields[field]
	return isRelated || interfaceHostFields[field] != "" || field == "build_status" || field == "parent_hostgroup" ||
		slices.Contains(ownHostFields, field) || slices.Contains(primaryHostFields, field) ||
		strings.HasPrefix(field, "params.") || strings.HasPrefix(field, "facts.")
}

func (c *call) hostValues(h *host) lookup {
	return func(field string) []string {
		switch related, isRelated := relatedHostFields[field]; {
		case slices.Contains(ownHostFields, field):
			return searchValues(h.get(field))
		case slices.Contains(primaryHostFields, field):
			return searchValues(h.primary().get(field))
		case interfaceHostFields[field] != "":
			return searchValues(mapped(h.interfaces, func(nic *record) any { return nic.get(interfaceHostFields[field]) })...)
		case isRelated:
			return searchValues(c.related(h.sourceOf(related.reference), related.reference).get(related.column))
		case field == "build_status":
			return []string{buildStatuses[h.storedStatus].searchName}
		case field == "parent_hostgroup":
			return mapped(c.lineage(c.related(h.record, "hostgroup_id")), (*record).label)
		case field == "":
			return searchValues(h.name(), h.get("comment"), h.primary().get("ip"), h.primary().get("mac"),
				c.related(h.record, "hostgroup_id").get("title"), c.related(h.record, "operatingsystem_id").get("title"))
		}
		if name, isParameter := strings.CutPrefix(field, "params."); isParameter {
			if p := parameterNamed(c.allParameters(h), name); p != nil {
				return []string{p.text()}
			}
			return nil
		}
		return searchValues(h.facts[strings.TrimPrefix(field, "facts.")])
	}
}

// candidates uses the indexes for a search that names its hosts or their addresses.
func (t *hostTable) candidates(wanted *search) (hosts []*host, narrowed bool) {
	for _, field := range []string{"id", "name", "ip", "ip6", "has_ip", "has_ip6"} {
		for value := range wanted.pinned(field) {
			hosts, narrowed = append(hosts, t.indexed(field, value)...), true
		}
	}
	hosts = filtered(hosts, func(h *host) bool { return h != nil && t.byID[h.id] == h })
	slices.SortFunc(hosts, func(a, b *host) int { return strings.Compare(a.name(), b.name()) })
	return slices.Compact(hosts), narrowed
}

func (t *hostTable) indexed(field, value string) []*host {
	switch field {
	case "id":
		return []*host{t.byID[asInt(value)]}
	case "name":
		return []*host{t.byName[value]}
	}
	address, _ := parseIP(value) // no host has the zero address
	return t.byIP[address]
}
