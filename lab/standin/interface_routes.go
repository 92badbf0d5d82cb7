package standin

import "cmp"

func init() {
	handleInterface("GET /api/hosts/:host/interfaces", "view_hosts", func(c *call, change *hostChange, _ *record) *reply {
		return c.listViews(mapped(change.interfaces, c.interfaceView))
	})
	handleInterface("GET /api/hosts/:host/interfaces/:id", "view_hosts", func(c *call, _ *hostChange, nic *record) *reply {
		return success(c.interfaceView(nic))
	})
	handleInterface("POST /api/hosts/:host/interfaces", "edit_hosts", func(c *call, change *hostChange, _ *record) *reply {
		return c.saveInterface(change, change.addInterface(), created)
	})
	handleInterface("PUT /api/hosts/:host/interfaces/:id", "edit_hosts", func(c *call, change *hostChange, nic *record) *reply {
		return c.saveInterface(change, nic, success)
	})
	handleInterface("DELETE /api/hosts/:host/interfaces/:id", "edit_hosts", (*call).destroyInterface)
	for _, route := range []string{"domains", "subnets"} {
		handle("GET /api/"+route+"/:id/interfaces", "view_hosts", func(c *call) *reply {
			parent := c.resolve(kinds[route], c.path["id"], "view")
			if parent == nil {
				return notFound("interface", "")
			}
			return c.listViews(mapped(c.interfacesUsing(parent), c.interfaceView))
		})
	}
}

func handleInterface(pattern, permission string, serve func(*call, *hostChange, *record) *reply) {
	handle(pattern, permission, func(c *call) *reply {
		given, named := c.path["id"]
		h := c.findHost(c.path["host"], permission)
		if h == nil || named && h.interfaceByID(asInt(given)) == nil {
			return notFound("interface", given)
		}
		change := changeOf(h)
		return serve(c, change, change.interfaceByID(asInt(given)))
	})
}

// These routes allocate no address, and leave the host's updated_at alone.
func (c *call) saveInterface(change *hostChange, nic *record, answer func(any) *reply) *reply {
	if refusal := assignInterface(nic, c.input("interface")); refusal != nil {
		return refusal
	}
	c.normalizeInterfaces(change)
	found := change.interfaceProblems
	c.validateInterface(change, nic, &found)
	if namesake := c.hosts.byName[change.name()]; namesake != nil && namesake.id != change.id {
		found.add("name", isTaken)
	}
	if refusal := cmp.Or(found.refusal(nic.id), c.checkConstraints(nic)); refusal != nil {
		return refusal
	}
	if refusal := cmp.Or(c.checkConflicts(change, []*record{nic}, &found), found.refusal(change.id)); refusal != nil {
		return refusal
	}
	if refusal := c.orchestrate(change, c.reserveAddresses, c.writeDNS, c.deployBootFiles); refusal != nil {
		return refusal
	}
	c.commit(change)
	return answer(c.interfaceView(nic))
}

func (c *call) destroyInterface(change *hostChange, nic *record) *reply {
	if refusal := change.requiredAs(nic).refusal(nic.id); refusal != nil {
		return refusal
	}
	change.removeInterface(nic)
	if refusal := c.orchestrate(change, c.reserveAddresses, c.writeDNS); refusal != nil {
		return refusal
	}
	c.commit(change)
	return success(c.rawRow(nic).without("type").with(object{
		"host_id": change.id, "password": nil, "link": true, "attrs": object{},
		"compute_attributes": object{}.with(asObject(nic.get("compute_attributes"))),
	}))
}
