package standin

import (
	"slices"
	"strings"
)

func init() {
	handleHost("GET /api/hosts/:id/vm_compute_attributes", "view_hosts", (*call).showVMAttributes)
	handleHost("PUT /api/hosts/:id/disassociate", "edit_hosts", func(c *call, h *host) *reply {
		change := changeOf(h)
		change.columns.without("uuid", "compute_resource_id")
		c.commitUnchecked(change)
		return success(c.hostView(change.host))
	})
	handleResource("GET", "available_virtual_machines", "view_compute_resources", (*call).listVMs)
	handleResource("GET", "available_virtual_machines/:uuid", "view_compute_resources", (*call).showVM)
	handleResource("DELETE", "available_virtual_machines/:uuid", "destroy_vm_compute_resources", func(c *call, resource *record) *reply {
		c.destroyVM(c.findVM(resource.id, c.path["uuid"]))
		return success(c.rawRow(resource).pick(words("id name description url user password caching_enabled http_proxy_id created_at updated_at")...).
			with(object{"uuid": nil, "attrs": object{}, "domain": nil}))
	})
	handleResource("GET", "available_images", "view_compute_resources", func(*call, *record) *reply { return success([]object{}) })
	handleResource("GET", "available_storage_domains", "view_compute_resources", func(_ *call, resource *record) *reply {
		return notImplemented(resource)
	})
	handleResource("GET", "available_networks", "view_compute_resources", func(c *call, resource *record) *reply {
		if !backendOf(resource).listsItsNetworks {
			return notImplemented(resource)
		}
		return c.listViews(mapped(c.vms.networkNames(), func(name string) object { return object{"id": name, "name": name} }))
	})
}

func handleResource(method, action, permission string, serve func(*call, *record) *reply) {
	handle(method+" /api/compute_resources/:id/"+action, permission, func(c *call) *reply {
		return c.withRecord(kinds["compute_resources"], nil, "", func(resource *record) *reply { return serve(c, resource) })
	})
}

func notImplemented(resource *record) *reply {
	return exception("ERF42-7329 [Foreman::Exception]: Not implemented for " + backendOf(resource).friendlyName)
}

// describeVM gives the hypervisor's own attributes, not those that were sent.
func (c *call) describeVM(vm *VM) object {
	b := c.backendOfVM(vm)
	described := b.describe(vm, c.running(vm))
	if b == backends[libvirtProvider] {
		described["cputime"] = c.now.UnixNano()
	}
	return described
}

func (c *call) showVMAttributes(h *host) *reply {
	resource, vm := c.related(h.record, "compute_resource_id"), c.vmOf(h)
	switch {
	case resource == nil:
		return success(object{})
	case vm == nil:
		return success(backendOf(resource).missingVM)
	}
	return success(c.describeVM(vm).with(object{"volumes_attributes": byPosition(backendOf(resource).volumes(vm))}))
}

func (c *call) listVMs(resource *record) *reply {
	vms := filtered(c.vms.all, func(vm *VM) bool { return vm.ComputeResourceID == resource.id })
	slices.SortFunc(vms, func(a, b *VM) int { return strings.Compare(a.Name, b.Name) })
	return success(mapped(vms, func(vm *VM) object {
		return object{"name": vm.Name, "id": vm.UUID, "state": backendOf(resource).state(c.running(vm))}
	}))
}

func (c *call) showVM(resource *record) *reply {
	vm := c.findVM(resource.id, c.path["uuid"])
	if vm == nil {
		return exception("ERF42-7277 [Foreman::Exception]: Virtual machine was not found by id " + c.path["uuid"])
	}
	return success(c.describeVM(vm).without("memory").with(object{"id": vm.UUID, "provider": resource.get("provider")}))
}
