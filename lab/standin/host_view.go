package standin

import (
	"cmp"
	"slices"
	"strings"
)

var (
	shownHostColumns = words("id name created_at updated_at last_report last_compile build comment disk initiated_at installed_at " +
		"owner_id owner_type creator_id enabled managed use_image uuid global_status")
	hostReferences = words("realm_id domain_id architecture_id operatingsystem_id subnet_id subnet6_id ptable_id medium_id model_id " +
		"hostgroup_id compute_resource_id compute_profile_id image_id organization_id location_id puppet_proxy_id puppet_ca_proxy_id")
	// primaryColumns look like the host's own, but live on its primary interface.
	primaryColumns = words("name ip ip6 mac domain_id subnet_id subnet6_id")

	hostPermissions = words("view_hosts create_hosts edit_hosts destroy_hosts build_hosts power_hosts console_hosts " +
		"ipmi_boot_hosts forget_status_hosts")
)

func (h *host) sourceOf(column string) *record {
	if slices.Contains(primaryColumns, column) {
		return h.primary()
	}
	return h.record
}

func (c *call) hostIndexView(h *host) object {
	view := make(object, 96)
	for _, column := range shownHostColumns {
		view[column] = c.shown(h.get(column))
	}
	for _, column := range hostReferences {
		view[column] = h.sourceOf(column).get(column)
		c.describeReference(view, column, references[column], view[column])
	}
	view["compute_profile_id"] = c.effective(h, "compute_profile_id")
	c.describeReference(view, "compute_profile_id", "compute_profiles", view["compute_profile_id"])
	primary, bmc, group := h.primary(), h.bmc(), c.related(h.record, "hostgroup_id")
	for _, column := range []string{"ip", "ip6", "mac"} {
		view[column] = primary.get(column)
	}
	for _, column := range []string{"mac", "ip", "name", "subnet_id"} {
		view["sp_"+column] = bmc.get(column)
	}
	view["bmc_available"] = h.hasBMC()
	view["hostgroup_name"], view["hostgroup_title"] = group.get("name"), group.get("title")
	view["owner_name"] = nullable(fullName(c.owner(h)))
	view["creator"] = nullable(fullName(c.find("users", h.number("creator_id"))))
	view["pxe_loader"], view["image_file"] = c.effective(h, "pxe_loader"), h.text("image_file")
	view["provision_method"], view["certname"] = h.provisionMethod(), h.certname()
	view["capabilities"] = c.capabilities(h)
	view["compute_resource_provider"] = nullable(strings.ToLower(c.related(h.record, "compute_resource_id").text("provider")))
	view["display_name"] = h.name()
	if c.setting("display_fqdn_for_hosts") == false {
		view["display_name"], _, _ = strings.Cut(h.name(), ".")
	}
	if value := c.liveToken(h); value != "" {
		view["token"] = value
	}
	c.addStatuses(view, h)
	c.addPuppetEnvironment(view, h.record)
	c.addContentFacet(view, h)
	addReportedData(view, h)
	return view
}

func (c *call) hostView(h *host) object {
	view := c.hostIndexView(h)
	view["parameters"] = c.parameterViews(h.parameters)
	view["all_parameters"] = c.parameterViews(c.allParameters(h))
	view["interfaces"] = mapped(h.interfaces, c.interfaceView)
	permissions := make(object, len(hostPermissions))
	values := c.hostValues(h)
	for _, permission := range hostPermissions {
		permissions[permission] = c.canOn(permission, values)
	}
	view["permissions"] = permissions
	c.addPuppetClasses(view, h.record, c.related(h.record, "hostgroup_id"))
	return view
}

func (c *call) owner(h *host) *record {
	if h.get("owner_type") == "Usergroup" {
		return c.find("usergroups", h.number("owner_id"))
	}
	return c.find("users", h.number("owner_id"))
}

func (c *call) rootPassword(h *host) any {
	return cmp.Or(nullable(asText(c.effective(h, "root_pass"))), nullable(asText(c.setting("root_pass"))))
}

func (c *call) hostRow(h *host) object {
	row := c.rawRow(h.record).without("type").with(object{
		"root_pass": c.rootPassword(h), "pxe_loader": c.effective(h, "pxe_loader"), "compute_profile_id": c.effective(h, "compute_profile_id"),
		"image_file": h.text("image_file"), "certname": h.certname(), "provision_method": h.provisionMethod(),
	})
	addPuppetRow(row, h.record)
	if h.reportedData != nil {
		row["reported_data_attributes"] = c.rawRow(h.reportedData).with(object{"host_id": h.id})
	}
	return row
}
