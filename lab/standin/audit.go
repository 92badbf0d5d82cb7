package standin

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	redacted       = "[redacted]"
	hostClass      = "Host::Base"
	parameterClass = "Parameter"
	apiAdminID     = 3
	apiAdminLogin  = "foreman_api_admin"
	createAction   = "create"
	updateAction   = "update"
	destroyAction  = "destroy"
)

// The audited columns, in the order in which they are stored.
var (
	auditedHostColumns = filtered(hostKind.columns, func(column string) bool {
		return !slices.Contains(words("last_compile last_report updated_at created_at type global_status lookup_value_matcher"), column)
	})
	auditedInterfaceColumns = words("mac ip type name host_id subnet_id domain_id attrs provider username password virtual link identifier " +
		"tag attached_to managed mode attached_devices bond_options primary provision compute_attributes ip6 subnet6_id")
	auditedParameterColumns = words("name value reference_id hidden_value key_type")

	interfaceClasses = map[string]string{
		plainInterface: "Nic::Managed", bmcInterface: "Nic::BMC", bondInterface: "Nic::Bond", bridgeInterface: "Nic::Bridge", baseInterface: "Nic::Base",
	}
)

// auditable is a host, an interface or a host's parameter at one moment.
type auditable struct {
	auditableKey
	name    string
	columns []string
	values  []any
}

type auditableKey struct {
	class string
	id    int
}

// audit is one change. In an update, columns has only those that changed, and each value is a pair of old and new.
type audit struct {
	auditable
	auditID, version int
	action           string
	created          time.Time

	hostID   int
	hostName string
	// placed holds the organizations and the locations, in the order of taxonomies.
	placed [2]placement

	userID                               int
	userName, remoteAddress, requestUUID string
	// searchText caches the stored YAML, in lower case.
	searchText string
}

// placement is where a host is and, in the audit of a move, where it was. 0 is nowhere.
type placement struct{ current, former int }

func (p placement) ids() []int { return withoutItem(slices.Compact([]int{p.current, p.former}), 0) }

// auditTable has no audits of the catalog or of its parameters, which a real server also keeps.
type auditTable struct {
	rows     []*audit // oldest first
	versions map[auditableKey]int
}

func auditableHost(h *record) *auditable {
	return &auditable{auditableKey{hostClass, h.id}, h.text("name"), auditedHostColumns, mapped(auditedHostColumns, h.get)}
}

func auditableInterface(owner, nic *record) *auditable {
	if nic == nil {
		return nil
	}
	class := interfaceClasses[nic.text("type")]
	values := mapped(auditedInterfaceColumns, func(column string) any {
		switch column {
		case "type":
			return class
		case "host_id":
			return owner.id
		case "link":
			return true
		case "attrs", "compute_attributes":
			return object{}.with(asObject(nic.get(column)))
		}
		return nic.get(column)
	})
	return &auditable{auditableKey{class, nic.id}, nic.text("name"), auditedInterfaceColumns, values}
}

func auditableParameter(owner *record, p *parameter) *auditable {
	if p == nil {
		return nil
	}
	return &auditable{auditableKey{parameterClass, p.id}, p.name, auditedParameterColumns, []any{p.name, p.value, owner.id, p.hidden, p.valueType}}
}

// compareAuditables returns nil if nothing changed. One of the two may be nil.
func compareAuditables(before, after *auditable) *audit {
	switch {
	case before == nil:
		return &audit{auditable: *after, action: createAction}
	case after == nil:
		return &audit{auditable: *before, action: destroyAction}
	}
	update := &audit{auditable: auditable{auditableKey: before.auditableKey, name: before.name}, action: updateAction}
	for i, column := range before.columns {
		if !reflect.DeepEqual(before.values[i], after.values[i]) {
			update.columns = append(update.columns, column)
			update.values = append(update.values, []any{before.values[i], after.values[i]})
		}
	}
	if len(update.columns) == 0 {
		return nil
	}
	return update
}

// audit stores the difference between two states of a host, or of something that belongs to it.
func (c *call) audit(owner *record, before, after *auditable) {
	a := compareAuditables(before, after)
	if a == nil {
		return
	}
	if at := slices.Index(a.columns, "password"); at >= 0 {
		a.values[at] = redacted
		if a.action == updateAction {
			a.values[at] = []any{redacted, redacted}
		}
	}
	for i, taxonomy := range taxonomies {
		a.placed[i].current = owner.number(taxonomy.column)
		if at := slices.Index(auditedHostColumns, taxonomy.column); before != nil && a.class == hostClass {
			a.placed[i].former = asInt(before.values[at])
		}
	}
	if c.requestUUID == "" {
		c.requestUUID = c.randomUUID()
	}
	if c.request != nil {
		a.remoteAddress = c.remoteIP()
	}
	c.audits.versions[a.auditableKey]++
	a.auditID, a.version = c.nextID("audits"), c.audits.versions[a.auditableKey]
	a.created, a.requestUUID = c.now, c.requestUUID
	a.hostID, a.hostName = owner.id, owner.text("name")
	a.userID, a.userName = cmp.Or(c.user.id, apiAdminID), cmp.Or(c.user.text("login"), apiAdminLogin)
	c.audits.rows = append(c.audits.rows, a)
}

// auditParameter ignores the parameters of anything but a host.
func (c *call) auditParameter(owner *record, before, after *parameter) {
	if owner.kind == hostKind && before != after {
		c.audit(owner, auditableParameter(owner, before), auditableParameter(owner, after))
	}
}

// auditSave follows the order of Rails' callbacks. before is nil for a new host.
func (c *call) auditSave(before, after *host) {
	var earlier []*parameter
	if before == nil {
		c.auditInterfaces(after.record, nil, after.interfaces)
		c.audit(after.record, nil, auditableHost(after.record))
	} else {
		earlier = before.parameters
		c.audit(after.record, auditableHost(before.record), auditableHost(after.record))
		c.auditInterfaces(after.record, before.interfaces, after.interfaces)
	}
	for _, p := range earlier {
		if parameterWithID(after.parameters, p.id) == nil {
			c.auditParameter(after.record, p, nil)
		}
	}
	for _, p := range slices.SortedFunc(slices.Values(after.parameters), func(a, b *parameter) int { return a.id - b.id }) {
		c.auditParameter(after.record, parameterWithID(earlier, p.id), p)
	}
}

func (c *call) auditInterfaces(owner *record, before, after []*record) {
	withID := func(list []*record, id int) *record {
		return first(list, func(nic *record) bool { return nic.id == id })
	}
	for _, nic := range before {
		if withID(after, nic.id) == nil {
			c.audit(owner, auditableInterface(owner, nic), nil)
		}
	}
	for _, nic := range after {
		c.audit(owner, auditableInterface(owner, withID(before, nic.id)), auditableInterface(owner, nic))
	}
}

// auditDestroy runs before a VM that is kept is detached, so the host's audit has its uuid.
func (c *call) auditDestroy(h *host) {
	c.auditInterfaces(h.record, h.interfaces, nil)
	c.audit(h.record, auditableHost(h.record), nil)
	for _, p := range h.parameters {
		c.auditParameter(h.record, p, nil)
	}
}

func (a *audit) text() string {
	if a.searchText == "" {
		a.searchText = strings.ToLower(rubyYAML(a.columns, a.values))
	}
	return a.searchText
}
