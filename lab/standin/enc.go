package standin

import (
	"slices"
	"strings"
)

func init() {
	handleHost("GET /api/hosts/:id/enc", "view_hosts", (*call).classify).cost = costShowHost
}

// classify answers as Puppet's external node classifier. It is the one place that shows the root password's hash.
func (c *call) classify(h *host) *reply {
	var subnets []*record
	for _, nic := range h.interfaces {
		for _, family := range addressFamilies {
			if subnet := c.related(nic, family.subnet); subnet != nil && !slices.Contains(subnets, subnet) {
				subnets = append(subnets, subnet)
			}
		}
	}
	values := object{
		"puppetmaster": "", "foreman_fqdn": h.name(), "foreman_hostname": c.shortName(h.primary()), "root_pw": c.rootPassword(h),
		"foreman_subnets": mapped(subnets, exportSubnet), "foreman_interfaces": mapped(h.interfaces, c.exportInterface),
		"server_ca": "", "ssl_ca": nil,
	}
	c.exportPlacement(values, h)
	for _, p := range c.readable(c.allParameters(h)) {
		values[p.name] = p.value
	}
	data := object{"classes": []string{}, "parameters": values}
	c.exportPuppet(data, values, h)
	return success(object{"data": data})
}

func (c *call) exportPlacement(values object, h *host) {
	for key, value := range map[string]string{
		"location": c.related(h.record, "location_id").text("name"), "location_title": c.related(h.record, "location_id").label(),
		"organization": c.related(h.record, "organization_id").text("name"), "organization_title": c.related(h.record, "organization_id").label(),
		"domainname": c.related(h.primary(), "domain_id").label(), "hostgroup": c.related(h.record, "hostgroup_id").label(),
		"realm": c.related(h.record, "realm_id").label(), "comment": h.text("comment"),
	} {
		if value != "" {
			values[key] = value
		}
	}
	if owner := c.owner(h); owner != nil {
		user := owner.columns.pick("firstname", "lastname", "mail", "description").with(object{
			"fullname": fullName(owner), "name": owner.label(), "ssh_authorized_keys": []string{},
		})
		values.with(object{
			"owner_name": fullName(owner), "owner_email": owner.get("mail"),
			"ssh_authorized_keys": []string{}, "foreman_users": object{owner.label(): user},
		})
	}
}

func exportSubnet(subnet *record) any {
	if subnet == nil {
		return nil
	}
	return subnet.columns.pick(words("name network mask gateway dns_primary dns_secondary from to boot_mode ipam vlanid mtu " +
		"nic_delay network_type description")...)
}

func (c *call) exportInterface(nic *record) object {
	exported := nic.columns.pick(slices.Concat(words("ip ip6 mac name virtual identifier managed primary provision tag attached_to"),
		typeColumns[nic.text("type")])...).with(object{
		"attrs": object{}, "link": true, "type": capitalize(nic.text("type")),
		"subnet": exportSubnet(c.related(nic, "subnet_id")), "subnet6": exportSubnet(c.related(nic, "subnet6_id")),
	})
	if !nic.flag("virtual") {
		exported["tag"], exported["attached_to"] = nil, nil
	}
	if nic.get("type") == bmcInterface {
		exported["type"], exported["password"] = strings.ToUpper(bmcInterface), nil
		if c.setting("bmc_credentials_accessible") == true {
			exported["password"] = nic.get("password")
		}
	}
	return exported
}
