package standin

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

func (c *call) capabilities(h *host) []string {
	if c.related(h.record, "compute_resource_id") == nil {
		return []string{"build"}
	}
	return []string{"build", "image", "new_volume"}
}

// resourceLabel is a compute resource as Foreman's messages name it.
func resourceLabel(resource *record) string {
	return fmt.Sprintf("%s (%s)", resource.label(), backendOf(resource).friendlyName)
}

func deepMerge(base, over object) object {
	merged := object{}.with(base)
	for key, value := range over {
		if below, above := asObject(merged[key]), asObject(value); below != nil && above != nil {
			value = deepMerge(below, above)
		}
		merged[key] = value
	}
	return merged
}

// mergesProfile: up to 3.12, an update that has compute_attributes or a new profile merges the profile in again.
func (c *call) mergesProfile(change *hostChange, in object) bool {
	major, minor, _ := strings.Cut(c.options.Version, ".")
	upTo312 := slices.Compare([]int{asInt(major), asInt(minor)}, []int{3, 12}) <= 0
	return change.isNew() || upTo312 && (in.has("compute_attributes") || change.differs(change.stored.record, "compute_profile_id"))
}

// assignCompute merges the input over the compute profile.
func (c *call) assignCompute(change *hostChange, in object) {
	change.vmAttributes = asObject(in["compute_attributes"])
	resource := c.related(change.record, "compute_resource_id")
	if resource == nil || !c.mergesProfile(change, in) {
		return
	}
	wanted := object{"compute_resource_id": resource.id, "compute_profile_id": c.effective(change.host, "compute_profile_id")}
	profile := asObject(first(c.all("compute_attributes"), func(r *record) bool { return r.matchesColumns(wanted) }).get("vm_attrs"))
	change.vmAttributes = deepMerge(profile, change.vmAttributes)

	// The profile's NICs are matched by position, and surplus ones are added to the host.
	physical := change.physicalInterfaces()
	for i, attributes := range asObjects(profile[backendOf(resource).nicsKey]) {
		if i == len(physical) {
			physical = append(physical, change.addInterface())
		}
		physical[i].set("compute_attributes", deepMerge(attributes, asObject(physical[i].get("compute_attributes"))))
	}
}

func (h *host) physicalInterfaces() []*record {
	return filtered(h.interfaces, func(nic *record) bool { return !nic.flag("virtual") })
}

func (c *call) createsVM(change *hostChange) bool {
	return change.get("compute_resource_id") != nil && len(change.vmAttributes) > 0 && c.vmOf(change.host) == nil
}

// validateImage finds the image by the uuid in compute_attributes, and checks that its clone can be finished.
func (c *call) validateImage(change *hostChange, found *problems) {
	if !change.fromImage() || !c.createsVM(change) {
		return
	}
	resource, system := c.related(change.record, "compute_resource_id"), c.related(change.record, "operatingsystem_id")
	if uuid := asText(change.vmAttributes["image_id"]); uuid != "" {
		image := first(c.where("images", "compute_resource_id", resource.id), func(r *record) bool { return r.get("uuid") == uuid })
		if image == nil {
			found.add("base", "Selected image does not belong to "+resourceLabel(resource))
			return
		}
		change.set("image_id", image.id)
	}
	switch image := c.related(change.record, "image_id"); {
	case image.flag("user_data") && c.templateFor(change.host, "user_data") == nil:
		link := "<a target='_blank' rel='noopener noreferrer' href='%s/edit'>%s</a>"
		found.add("base", fmt.Sprintf("%s needs user data, but "+link+" is not associated to any provisioning template of the kind "+
			"user_data. Please associate it with a suitable template or uncheck 'User data' for "+link+".",
			image.label(), "/operatingsystems/"+url.PathEscape(system.text("id")+"-"+system.label()), system.label(),
			fmt.Sprintf("/compute_resources/%d/images/%d", resource.id, image.id), image.label()))
	case !image.flag("user_data") && c.templateFor(change.host, "finish") == nil:
		found.add("base", "No finish templates were found for this host, make sure you define at least one in your "+system.label()+" settings")
	}
}

// ensureVM looks the VM up at every save, and makes one if it is missing and there are attributes to make it from.
func (c *call) ensureVM(change *hostChange) error {
	resource, vm := c.related(change.record, "compute_resource_id"), c.vmOf(change.host)
	switch {
	case resource == nil:
	case c.createsVM(change):
		return c.createVM(change, resource)
	case vm == nil && !blank(change.get("uuid")):
		return fmt.Errorf("Failed to find compute attributes, please check if VM %s was deleted", change.name())
	case vm != nil && change.isNew():
		for i, nic := range change.physicalInterfaces() {
			if i < len(vm.NICs) {
				nic.set("mac", vm.NICs[i].MAC)
			}
		}
	case vm != nil && len(change.vmAttributes) > 0 && backendOf(resource).update != nil:
		if err := backendOf(resource).update(vm, change.vmRunning, change.vmAttributes); err != nil {
			return fmt.Errorf("Failed to update a compute %s instance %s: %w", resourceLabel(resource), change.name(), err)
		}
	}
	return nil
}

func (c *call) createVM(change *hostChange, resource *record) error {
	if change.fromImage() && c.related(change.record, "image_id").flag("user_data") {
		if err := checkSafeMode(c.templateFor(change.host, "user_data")); err != nil {
			return fmt.Errorf("Render user data template for %s task failed with the following error: %w", change.name(), err)
		}
	}
	b := backendOf(resource)
	vm := &VM{Name: change.name(), ComputeResourceID: resource.id, Attributes: change.vmAttributes}
	vm.CPUs, vm.MemoryBytes = b.size(vm.Attributes)
	cards := filtered(change.physicalInterfaces(), func(nic *record) bool { return nic.get("type") != bmcInterface })
	vm.NICs = mapped(cards, func(nic *record) VMNIC { return c.newNIC(b, nic) })
	if err := cmp.Or(b.check(vm.Attributes), c.checkRoom(b, vm)); err != nil {
		return fmt.Errorf("Failed to create a compute %s instance %s: %w\n ", resourceLabel(resource), vm.Name, err)
	}
	for i, nic := range cards {
		if vm.NICs[i].Network == "" {
			return errors.New("Could not find virtual machine network interface matching " +
				cmp.Or(nic.text("identifier"), nic.text("ip"), nic.text("name"), nic.text("type")))
		}
		nic.set("mac", vm.NICs[i].MAC)
	}
	if change.fromImage() {
		c.prepareClone(change, vm)
	}
	c.defineVM(vm, change.provision().text("mac"))
	change.set("uuid", vm.UUID)
	change.createdVM = vm
	change.undo = append(change.undo, func() { c.destroyVM(vm) })
	return nil
}

func (c *call) newNIC(b *backend, nic *record) VMNIC {
	given := asObject(nic.get("compute_attributes"))
	card := VMNIC{MAC: c.randomMAC(b), Type: asText(given["type"]), Model: cmp.Or(asText(given["model"]), "virtio")}
	card.Network = cmp.Or(asText(given["network"]), asText(given["bridge"]))
	if card.Type == "" && given.has("network") {
		card.Type = "network"
	} else if card.Type == "" || card.Type == "bridge" {
		card.Type, card.Network = "bridge", asText(given["bridge"])
	}
	return card
}

func (c *call) checkRoom(b *backend, vm *VM) error {
	// libvirt defines a VM on a network that is not there, and only cannot start it.
	isChecked := b != backends[libvirtProvider] || vm.Attributes["start"] == "1"
	for _, nic := range vm.NICs {
		if isChecked && nic.Network != "" && !slices.Contains(c.vms.networkNames(), nic.Network) {
			return fmt.Errorf(b.missingNetwork, nic.Network)
		}
	}
	if slices.ContainsFunc(c.vms.all, func(other *VM) bool { return other.ComputeResourceID == vm.ComputeResourceID && other.Name == vm.Name }) {
		return fmt.Errorf("operation failed: domain '%s' already exists", vm.Name)
	}
	return nil
}

// User data is rendered once, before the save. Like a PXE file, it sees none of the parameters of that save.
func (c *call) prepareClone(change *hostChange, vm *VM) {
	vm.Image = asText(vm.Attributes["image_id"])
	if !c.related(change.record, "image_id").flag("user_data") {
		return
	}
	seen := change.beforeSave()
	vm.UserData, vm.Parameters = c.render(c.templateFor(seen, "user_data"), seen), map[string]string{}
	for _, p := range c.allParameters(seen) {
		vm.Parameters[p.name] = p.text()
	}
}

// startVM starts a new VM if start is the string "1": true and 1 leave it off.
func (c *call) startVM(change *hostChange) error {
	if vm := change.createdVM; vm != nil && vm.Attributes["start"] == "1" {
		c.afterUnlock = append(c.afterUnlock, func() { c.start(vm) })
	}
	return nil
}

// finishOverSSH stands for the login to a new clone that has no user data.
func (c *call) finishOverSSH(change *hostChange) error {
	vm, image := change.createdVM, c.related(change.record, "image_id")
	if vm == nil || !change.fromImage() || image.flag("user_data") {
		return nil
	}
	switch {
	case blank(image.get("password")):
		return fmt.Errorf("Failed to login via SSH to %s: ERF42-1994 [Foreman::Exception]: Unable to find proper authentication method", change.name())
	case vm.Attributes["start"] != "1" || c.vms.finishResult == FinishLoginFails:
		return fmt.Errorf("Failed to login via SSH to %s: execution expired", change.name())
	case c.vms.finishResult == FinishScriptFails:
		if stored := c.hosts.named(change.name()); stored != nil && c.setting("clean_up_failed_deployment") == true {
			c.destroyHost(stored)
		}
		return fmt.Errorf("Failed to launch script on %s: ERF42-6914 [Foreman::Exception]: Provision script had a non zero exit", change.name())
	}
	if stored := c.hosts.named(change.name()); stored != nil && c.endBuild(stored, "") == nil {
		change.host = c.hosts.named(change.name()).draft()
	}
	return nil
}
