package standin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const viewAudits = "view_audit_logs"

var (
	auditFields = words("id request_uuid remote_address changes action type auditable_id")
	auditTypes  = words("setting user architecture bookmark domain hostgroup compute_attribute compute_profile filter role medium ptable " +
		"lookup_value lookup_key model realm smart_proxy image usergroup http_proxy personal_access_token report_template ssh_key key_pair " +
		"auth_source compute_resource host interface location organization os override_value parameter partition_table " +
		"smart_class_parameter subnet provisioning_template")
	// "interface" stands for Nic::Base, so it finds none of the interfaces that have a type.
	auditTypeOfClass = map[string]string{hostClass: "host", parameterClass: "parameter", interfaceClasses[baseInterface]: "interface"}
)

func init() { handle("GET /api/audits", viewAudits, (*call).listAudits) }

func (c *call) listAudits() *reply {
	visible := c.visibleAudits()
	return listing[*audit]{
		rows:     func(*search) []*audit { return visible },
		total:    len(visible),
		known:    func(field string) bool { return slices.Contains(auditFields, field) },
		validate: validateAuditSearch,
		values:   func(a *audit) lookup { return a.lookup },
		view:     c.auditView,
	}.serve(c)
}

// visibleAudits puts the newest first. Only the request's organization_id and location_id
// narrow them: unlike the UI, the API does not limit a user to its own organizations and locations.
func (c *call) visibleAudits() []*audit {
	unlimited := c.isAdmin() || slices.ContainsFunc(c.filtersGranting(viewAudits), func(filter *record) bool { return blank(filter.get("search")) })
	visible := filtered(c.audits.rows, func(a *audit) bool {
		for i, taxonomy := range taxonomies {
			if id := c.scope[taxonomy.column]; id != 0 && id != a.placed[i].current && id != a.placed[i].former {
				return false
			}
		}
		return unlimited || c.canOn(viewAudits, a.lookup)
	})
	slices.Reverse(visible)
	return visible
}

func validateAuditSearch(field, value string) error {
	_, err := strconv.Atoi(value)
	switch {
	case field == "auditable_id" && err != nil:
		return fmt.Errorf("Value '%s' is not valid for field '%s'", value, field)
	case field == "type" && !slices.Contains(auditTypes, value):
		return fmt.Errorf("'auditable_type' should be one of '%s', but the query was '%s'", strings.Join(auditTypes, ", "), value)
	}
	return nil
}

func (a *audit) lookup(field string) []string {
	switch field {
	case "id":
		return searchValues(a.auditID)
	case "auditable_id":
		return searchValues(a.id)
	case "request_uuid":
		return []string{a.requestUUID}
	case "remote_address":
		return []string{a.remoteAddress}
	case "action":
		return []string{a.action}
	case "type":
		return []string{auditTypeOfClass[a.class]}
	}
	return []string{a.text()}
}

func (c *call) auditView(a *audit) object {
	c.cost += costRowParameters
	changes := make(object, len(a.columns))
	for i, column := range a.columns {
		changes[column] = auditedValue(a.values[i])
	}
	view := object{
		"id": a.auditID, "version": a.version, "action": a.action, "audited_changes": changes, "comment": nil,
		"auditable_id": a.id, "auditable_type": a.class, "auditable_name": a.name,
		"associated_id": nil, "associated_type": nil, "associated_name": nil,
		"user_id": a.userID, "user_type": nil, "user_name": a.userName,
		"remote_address": nullable(a.remoteAddress), "request_uuid": a.requestUUID, "created_at": c.shown(a.created),
	}
	if author := c.find("users", a.userID); author != nil && !c.inScope(func(_, route string) []int { return c.linkedIDs(author, route) }) {
		view["user_name"] = nil
	}
	if a.class != hostClass {
		view.with(object{"associated_id": a.hostID, "associated_type": hostClass, "associated_name": a.hostName})
	}
	for i, taxonomy := range taxonomies {
		existing := withoutItem(mapped(a.placed[i].ids(), func(id int) *record { return c.find(taxonomy.route, id) }), nil)
		view[taxonomy.route] = mapped(existing, c.briefView)
	}
	return view
}

func auditedValue(value any) any {
	switch value := value.(type) {
	case time.Time:
		return value.Format(rowTime)
	case []any:
		return mapped(value, auditedValue)
	}
	return value
}
