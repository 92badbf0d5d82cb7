package standin

import (
	"fmt"
	"slices"
)

func init() {
	handle("GET /api/hosts", "view_hosts", (*call).listHosts)
	handle("POST /api/hosts", "create_hosts", (*call).createHost).cost = costCreateHost
	handleHost("GET /api/hosts/:id", "view_hosts", func(c *call, h *host) *reply { return success(c.hostView(h)) }).cost = costShowHost
	handleHost("PUT /api/hosts/:id", "edit_hosts", (*call).updateHost).cost = costUpdateHost
	handleHost("DELETE /api/hosts/:id", "destroy_hosts", (*call).unregisterAndDestroy).cost = costDeleteHost
}

func handleHost(pattern, permission string, serve func(*call, *host) *reply) *route {
	return handle(pattern, permission, func(c *call) *reply {
		h := c.findHost(c.path["id"], permission)
		if h == nil {
			return c.inHostForm(notFound("host", c.path["id"]))
		}
		return serve(c, h)
	})
}

// findHost tries a name first, then a number. A host that the user may not see reads as missing.
func (c *call) findHost(given, permission string) *host {
	h := c.hosts.named(given)
	if h == nil && asText(asInt(given)) == given {
		h = c.hosts.byID[asInt(given)]
	}
	if h == nil || !c.canAccess(h, permission) {
		return nil
	}
	return h
}

func (c *call) canAccess(h *host, permission string) bool {
	return c.seesEverything() ||
		c.inScope(func(column, _ string) []int { return []int{h.number(column)} }) && c.canOn(permission, c.hostValues(h))
}

func (c *call) createHost() *reply {
	in := c.input("host")
	change, refusal := c.newHost(in)
	if refusal != nil {
		return refusal
	}
	// While one host is being saved, Rails' default for the type column is switched
	// off. A host built just then is stored with no type, and no query finds it again.
	if c.hostsSaving > 0 && in["type"] != managedHostType {
		change.set("type", nil)
	}
	c.hostsSaving++
	change.recordsSeen = new(c.proxy.proxyRecords)
	c.addresses.withExposed(change.allocated, c.raceWindow)
	c.hostsSaving--
	if refusal := c.saveHost(change); refusal != nil {
		return refusal
	}
	return created(c.hostView(change.host))
}

func (c *call) updateHost(h *host) *reply {
	in := c.input("host")
	loaded, vm := h, c.vmOf(h)
	vmRunning := vm != nil && c.running(vm)
	arming := !h.armed() && asBool(in["build"])
	if arming {
		c.raceWindow()
	}
	h = c.hosts.byID[h.id]
	if h == nil {
		return notFound("host", c.path["id"])
	}
	change := changeOf(h)
	change.vmRunning = vmRunning
	if arming {
		change.loaded = loaded
	}
	if refusal := c.assignHost(change, in); refusal != nil {
		return refusal
	}
	if refusal := c.saveHost(change); refusal != nil {
		return refusal
	}
	// The reply has what this request loaded or made, whatever the other tables now hold.
	change.reportedData = h.reportedData
	if change.disarms() {
		change.tokens = h.tokens
	} else if change.arms() {
		change.tokens = filtered(change.tokens, func(t token) bool { return !slices.Contains(h.tokens, t) })
	}
	return success(c.hostView(change.host))
}

func (c *call) destroyHost(h *host) *reply {
	if len(h.tokens) > 1 {
		return exception(fmt.Sprintf("PG::ForeignKeyViolation: ERROR:  update or delete on table \"hosts\" violates foreign key "+
			"constraint \"tokens_host_id_fk\" on table \"tokens\"\nDETAIL:  Key (id)=(%d) is still referenced from table \"tokens\".\n", h.id))
	}
	if refusal := c.releaseProxies(h); refusal != nil {
		return refusal
	}
	row := c.hostRow(h)
	c.auditDestroy(h)
	if c.setting("destroy_vm_on_host_delete") == true {
		c.destroyVM(c.vmOf(h))
	} else {
		row["uuid"], row["compute_resource_id"] = nil, nil
		if h.get("uuid") != nil {
			detached := h.record.draft()
			detached.columns.without("uuid", "compute_resource_id")
			c.audit(h.record, auditableHost(h.record), auditableHost(detached))
		}
	}
	c.hosts.drop(h)
	if err := c.revokeCertificate(h); err != nil {
		return failedAfterCommit(err.Error())
	}
	return success(row)
}

func (c *call) listHosts() *reply {
	visible := c.hosts.sorted
	if !c.seesEverything() {
		visible = filtered(visible, func(h *host) bool { return c.canAccess(h, "view_hosts") })
	}
	included := slices.Concat(c.query["include[]"], c.query["include"])
	return listing[*host]{
		rows: func(wanted *search) []*host {
			if candidates, narrowed := c.hosts.candidates(wanted); narrowed {
				return filtered(candidates, func(h *host) bool { return c.canAccess(h, "view_hosts") })
			}
			return visible
		},
		total:  len(visible),
		known:  isHostField,
		values: c.hostValues,
		view:   func(h *host) object { return c.listedHost(h, included) },
	}.serve(c)
}

func (c *call) listedHost(h *host, included []string) object {
	// Any value makes the list thin, "false" too.
	if c.query.Get("thin") != "" {
		c.cost += costThinRow
		return object{"id": h.id, "name": h.name()}
	}
	c.cost += costRow
	view := c.hostIndexView(h)
	if slices.Contains(included, "parameters") {
		c.cost += costRowParameters
		view["parameters"] = c.parameterViews(h.parameters)
	}
	if slices.Contains(included, "all_parameters") {
		c.cost += costRowParameters
		view["all_parameters"] = c.parameterViews(c.allParameters(h))
	}
	return view
}
