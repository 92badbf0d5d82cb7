package standin

import (
	"regexp"
	"slices"
	"strings"
)

const priorityStep = 100

var hostnameTemplate = regexp.MustCompile(`^([a-zA-Z<]|$)`)

// The stand-in keeps rules and discovered machines. It applies no rule, and converts no machine.
func init() {
	listedAs(Discovery, "24.0.1")
	declare(kind{
		route: "discovery_rules", name: "discovery_rule", plugin: Discovery, taxable: true,
		columns:  words("name search hostgroup_id hostname max_count priority enabled"),
		defaults: object{"hostname": "", "max_count": 0, "enabled": true}, integers: words("max_count priority"), hidden: words("max_count"),
		required: words("name search hostgroup_id"), unique: words("name"), notNull: words("enabled"),
		prepare: prepareDiscoveryRule,
		index: func(c *call, r *record, view object) {
			view.without("created_at", "updated_at").with(object{"hosts_limit": r.get("max_count"), "hosts": []object{}})
		},
		saved: replyWithRawRow,
	})
	declare(kind{
		route: "discovered_hosts", name: "discovered_host", plugin: Discovery, table: "hosts", actions: words("index show destroy"), untimed: true,
		columns:  words("name mac ip last_report subnet_id hardware_model_name memory cpus disk_count disks_size organization_id location_id facts_hash"),
		showOnly: words("facts_hash"),
	})
	handle("POST /api/discovered_hosts/facts", noLogin, (*call).discover).plugin = Discovery
}

func prepareDiscoveryRule(c *call, draft, old *record, in object) *reply {
	if old == nil && draft.get("priority") == nil {
		draft.set("priority", priorityStep+slices.Max(append(mapped(c.all("discovery_rules"), func(r *record) int { return r.number("priority") }), 0)))
	}
	var found problems
	for _, taxonomy := range taxonomies {
		own := c.linkedIDs(old, taxonomy.route)
		if given := in[taxonomy.column+"s"]; given != nil {
			own = asIDs(given)
		}
		for _, needed := range c.linked(c.related(draft, "hostgroup_id"), taxonomy.route) {
			found.addIf(!slices.Contains(own, needed.id), "base",
				"Host group "+needed.kind.name+" "+needed.label()+" must also be associated to the discovery rule")
		}
	}
	found.addIf(len(words(draft.text("name"))) > 1, "name", "can't contain white spaces.")
	found.addIf(!hostnameTemplate.MatchString(draft.text("hostname")), "hostname", "must start with a letter or ERB.")
	return found.refusal(draft.id)
}

// discover takes the report of a machine that has booted the discovery image.
func (c *call) discover() *reply {
	facts := asObject(c.body["facts"])
	mac := strings.ToLower(asText(facts["discovery_bootif"]))
	if mac == "" {
		return unprocessable("Expected discovery_fact 'discovery_bootif' is missing, unable to detect primary interface and set hostname")
	}
	r := c.findBy("discovered_hosts", "mac", mac)
	if r == nil {
		r = c.insertSeed("discovered_hosts", 0, object{"name": "mac" + strings.ReplaceAll(mac, ":", ""), "mac": mac})
	}
	r.columns.with(object{
		"ip": facts["ipaddress"], "last_report": c.now, "hardware_model_name": facts["productname"], "facts_hash": facts,
		"memory": asInt(facts["memorysize_mb"]), "cpus": asInt(facts["physicalprocessorcount"]), "disk_count": 0, "disks_size": 0,
		"organization_id": organizationID, "location_id": locationID,
	})
	return created(c.rawRow(r).pick("id", "name", "last_report", "organization_id", "location_id"))
}
