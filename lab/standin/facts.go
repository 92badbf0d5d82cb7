package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// reportInterval is how old a report may be before its host is out of sync.
const reportInterval = 35 * time.Minute

var (
	reportedDataKind = &kind{
		table:   "reported_data",
		columns: words("boot_time cores sockets disks_total kernel_version bios_vendor bios_release_date bios_version virtual ram"),
	}
	// reportCounters are packed into a report's status, six bits each.
	reportCounters = words("applied restarted failed failed_restarts skipped pending")
	systemFamilies = map[string]string{
		"CentOS": "Redhat", "RedHat": "Redhat", "Rocky": "Redhat", "AlmaLinux": "Redhat", "Fedora": "Redhat",
		"Debian": "Debian", "Ubuntu": "Debian",
	}
)

type report struct{ status int }

func init() {
	handle("POST /api/hosts/facts", "upload_facts", (*call).importFacts).cost = costUpdateHost
	handle("GET /api/hosts/:id/facts", "view_facts", (*call).listFacts)
	handle("POST /api/config_reports", "upload_config_reports", (*call).importReport)
}

// reportingHost finds the host that facts or a report name, or builds an unmanaged one.
func (c *call) reportingHost(name string) *hostChange {
	if h := c.hosts.named(name); h != nil {
		return changeOf(h)
	}
	if name == "" || c.hosts.byName[name] != nil {
		return nil
	}
	change := c.emptyHost()
	change.columns.without("owner_id", "owner_type")["managed"] = false
	change.addRequiredInterface()
	change.primary().set("name", name)
	return change
}

// commitUnchecked saves without validation or orchestration, as imports do.
func (c *call) commitUnchecked(change *hostChange) {
	c.normalizeInterfaces(change)
	c.fillColumns(change)
	c.stamp(change.record)
	c.commit(change)
}

func (c *call) importFacts() *reply {
	facts, change := asObject(c.body["facts"]), c.reportingHost(strings.ToLower(c.param("name")))
	switch {
	case facts == nil || change == nil:
		return message(http.StatusUnprocessableEntity, "ERF42-3624 [Foreman::Exception]: Invalid Facts, must be a Hash")
	case change.armed():
		return message(http.StatusUnprocessableEntity, "ERF42-9911 [Foreman::Exception]: Host is pending for Build")
	case change.isNew() && c.setting("create_new_host_when_facts_are_uploaded") == false:
		return created(c.hostRow(change.host))
	case blank(facts["operatingsystem"]) && blank(asObject(facts["os"])["name"]):
		return message(http.StatusUnprocessableEntity, "ERF42-3829 [Foreman::Exception]: invalid facts, missing operating system value")
	}
	change.facts = flattenFacts(object{}, "", facts)
	if gathered := asTime(facts["_timestamp"]); gathered != nil {
		change.set("last_compile", gathered)
	}
	c.importSystem(change, facts)
	for name := range strings.SplitSeq(asText(facts["interfaces"]), ",") {
		change.importInterface(name, asText(facts["macaddress_"+name]), facts["ipaddress_"+name])
	}
	if change.reportedData == nil {
		change.reportedData = reportedDataKind.newRecord()
		c.stamp(change.reportedData)
	}
	c.importEnvironment(change.record, cmp.Or(asText(facts["environment"]), "production"))
	c.commitUnchecked(change)
	return created(c.hostRow(change.host))
}

// findOrCreate returns nil if the catalog refuses the record.
func (c *call) findOrCreate(route string, columns object) *record {
	if found := first(c.all(route), func(r *record) bool { return r.matchesColumns(columns) }); found != nil {
		return found
	}
	if r, refusal := c.create(route, columns); refusal == nil {
		return r
	}
	return nil
}

// importSystem overwrites what the record said, on a managed host too.
func (c *call) importSystem(change *hostChange, facts object) {
	for column, fact := range map[string]string{"architecture_id": "architecture", "model_id": "productname"} {
		if found := c.findOrCreate(references[column], object{"name": asText(facts[fact])}); found != nil {
			change.set(column, found.id)
		}
	}
	name := asText(facts["operatingsystem"])
	major, minor, _ := strings.Cut(asText(facts["operatingsystemrelease"]), ".")
	system := c.findOrCreate("operatingsystems", object{"name": name, "major": major, "minor": minor, "family": nullable(systemFamilies[name])})
	if system == nil {
		return
	}
	change.set("operatingsystem_id", system.id)
	if architecture := c.related(change.record, "architecture_id"); architecture != nil {
		c.link(system, architecture)
	}
	if medium := c.related(change.record, "medium_id"); medium != nil && !c.isLinked(system, medium) {
		change.set("medium_id", nil)
	}
}

func (change *hostChange) importInterface(identifier, givenMAC string, ip any) {
	mac, valid := parseMAC(givenMAC)
	if !valid {
		return
	}
	nic := cmp.Or(
		first(change.interfaces, func(nic *record) bool { return nic.get("mac") == mac }),
		first(change.interfaces, func(nic *record) bool { return nic.get("identifier") == identifier }),
		first(change.interfaces, func(nic *record) bool { return nic.flag("primary") && blank(nic.get("mac")) }),
	)
	if nic == nil {
		nic = change.addInterface()
		nic.set("managed", false)
	}
	nic.assign(object{"identifier": identifier, "mac": mac, "ip": ip})
}

func addReportedData(view object, h *host) {
	if h.reportedData != nil {
		view["reported_data"] = h.reportedData.columns.pick(reportedDataKind.columns...).without("virtual", "ram")
		view["uptime_seconds"] = nil
	}
}

// flattenFacts names a nested fact like dmi::product::uuid, and gives its parents no value. Values become text.
func flattenFacts(into object, prefix string, facts object) object {
	for name, value := range facts {
		switch nested := asObject(value); {
		case len(nested) > 0:
			into[prefix+name] = nil
			flattenFacts(into, prefix+name+"::", nested)
		case nested == nil && (prefix != "" || asText(value) != ""):
			into[prefix+name] = asText(value)
		}
	}
	return into
}

// The facts are one page, ordered by value, of an object keyed by the host's name. A missing host
// has none, and is no error. subtotal counts the hosts on the page, so it cannot be used for paging.
func (c *call) listFacts() *reply {
	var rows []object
	h := c.findHost(c.path["id"], "view_hosts")
	if h != nil {
		for name, value := range h.facts {
			rows = append(rows, object{"name": name, "value": value})
		}
	}
	slices.SortFunc(rows, func(a, b object) int {
		return cmp.Or(strings.Compare(asText(a["value"]), asText(b["value"])), strings.Compare(asText(a["name"]), asText(b["name"])))
	})
	answer := c.listViews(rows)
	page := asObject(answer.body)
	listed, isList := page["results"].([]object)
	if !isList {
		return answer
	}
	values, results := object{}, object{}
	for _, row := range listed {
		values[asText(row["name"])], results[h.name()] = row["value"], values
	}
	page.with(object{"results": results, "subtotal": len(results), "search": c.query.Get("search") + " host = " + c.path["id"]})
	return answer
}

func (c *call) importReport() *reply {
	in := c.input("config_report")
	change := c.reportingHost(strings.ToLower(asText(in["host"])))
	if change == nil || asTime(in["reported_at"]) == nil {
		return message(http.StatusUnprocessableEntity, "ERF42-7487 [Foreman::Exception]: Invalid report")
	}
	change.report = &report{}
	counters := object{}
	for i, name := range reportCounters {
		count := min(asInt(asObject(in["status"])[name]), 1<<6-1)
		counters[name] = count
		change.report.status |= count << (6 * i)
	}
	change.set("last_report", asTime(in["reported_at"]))
	change.set("global_status", 0)
	if c.outOfSync(change.host) {
		change.set("global_status", 1)
	}
	c.commitUnchecked(change)
	return created(object{
		"id": c.nextID("config_reports"), "host_id": change.id, "host_name": change.name(), "origin": nil,
		"reported_at": c.shown(change.get("last_report")), "status": counters, "metrics": in["metrics"],
		"created_at": c.shown(c.now), "updated_at": c.shown(c.now),
	})
}

func (c *call) outOfSync(h *host) bool {
	last, reported := h.get("last_report").(time.Time)
	return reported && c.now.Sub(last) > reportInterval
}
