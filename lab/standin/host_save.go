package standin

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// saveHost is one transaction, followed by the steps that cannot undo it.
func (c *call) saveHost(change *hostChange) *reply {
	found := c.validateHost(change)
	if refusal := cmp.Or(c.checkConflicts(change, change.interfaces, &found), found.refusal(change.id)); refusal != nil {
		return refusal
	}
	c.fillColumns(change)
	if refusal := c.checkHostConstraints(change); refusal != nil {
		return refusal
	}
	c.applyBuild(change)
	if refusal := c.orchestrate(change, c.ensureVM, c.joinRealm, c.reserveAddresses, c.writeDNS, c.deployBootFiles); refusal != nil {
		return refusal
	}
	c.stamp(change.record)
	c.commit(change)
	for _, step := range []func(*hostChange) error{c.startVM, c.manageCertificate, c.finishOverSSH} {
		if err := step(change); err != nil {
			return failedAfterCommit(err.Error())
		}
	}
	return nil
}

func (c *call) fillColumns(change *hostChange) {
	c.hashRootPassword(change.record, c.related(change.record, "operatingsystem_id"))
	change.set("lookup_value_matcher", "fqdn="+change.name())
	if !change.isNew() {
		change.updated = c.now
		change.set("grub_pass", cmp.Or(change.get("grub_pass"), change.get("root_pass")))
	}
}

func (c *call) checkHostConstraints(change *hostChange) *reply {
	refusal := c.checkConstraints(change.record)
	for _, nic := range change.changedInterfaces() {
		refusal = cmp.Or(refusal, c.checkConstraints(nic))
	}
	return refusal
}

// orchestrate runs the steps that reach other systems. If one fails, those before it are undone.
func (c *call) orchestrate(change *hostChange, steps ...func(*hostChange) error) *reply {
	for _, step := range steps {
		if err := step(change); err != nil {
			for _, undo := range slices.Backward(change.undo) {
				undo()
			}
			return problems{{"base", err.Error()}}.refusal(change.id)
		}
	}
	return nil
}

// commit stores a copy, so that the reply can keep the interfaces in the order given.
func (c *call) commit(change *hostChange) {
	for _, nic := range change.changedInterfaces() {
		c.stamp(nic)
	}
	c.stampParameters(change.record)
	c.stampPuppet(change.record)
	change.storedStatus = c.buildStatus(change.host)
	stored := *change.host
	stored.interfaces = slices.SortedStableFunc(slices.Values(change.interfaces), func(a, b *record) int {
		const nullsLast = "\xff"
		return strings.Compare(cmp.Or(a.text("identifier"), nullsLast), cmp.Or(b.text("identifier"), nullsLast))
	})
	c.auditSave(c.hosts.byID[change.id], change.host)
	c.hosts.store(&stored)
}

const (
	hasPeriods  = "must not include periods"
	badHostname = "hostname can contain only lowercase letters, numbers, dashes and dots according to RFC921, RFC952 and RFC1123"
)

var hostname = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)

func (c *call) validateHost(change *hostChange) problems {
	var found problems
	for _, nic := range change.changedInterfaces() {
		c.validateInterface(change, nic, &change.interfaceProblems)
	}
	found.nest("interfaces", change.interfaceProblems)
	found = append(found, change.problems...)
	c.validateName(change, &found)
	change.validateInterfaceSet(&found)
	c.validateOwnership(change, &found)
	system, medium := c.related(change.record, "operatingsystem_id"), c.related(change.record, "medium_id")
	found.addIf(system != nil && medium != nil && !c.isLinked(system, medium), "medium_id", "must belong to host's operating system")
	if change.managed() {
		c.validateManaged(change, &found)
	}
	if change.managed() && change.armed() && !change.fromImage() {
		c.validateArmed(change, &found)
	}
	c.validatePuppet(change.record, change.stored.record, &found)
	if len(found) == 0 {
		c.validateBootTemplate(change.host, &found)
		c.validateImage(change, &found)
	}
	permission := "edit_hosts"
	if change.isNew() {
		permission = "create_hosts"
	}
	if len(found) == 0 && !c.isAdmin() && !c.canAccess(change.host, permission) {
		return outsideFilter(permission)
	}
	return found
}

func (c *call) validateName(change *hostChange, found *problems) {
	name := change.name()
	namesake := c.hosts.byName[name]
	found.addIf(name == "", "name", isBlank)
	found.addIf(namesake != nil && namesake.id != change.id, "name", isTaken)
	found.addIf(name != "" && !hostname.MatchString(name), "name", badHostname)
	renamed := name != change.stored.name() && change.managed() && change.primary() != nil
	found.addIf(renamed && strings.Contains(c.shortName(change.primary()), "."), "name", hasPeriods)
}

func (change *hostChange) validateInterfaceSet(found *problems) {
	identifiers := withoutItem(mapped(change.interfaces, func(nic *record) string { return nic.text("identifier") }), "")
	slices.Sort(identifiers)
	found.addIf(len(slices.Compact(identifiers)) < len(identifiers), "interfaces", "some interfaces are invalid")
	found.addIf(change.managed() && change.primary() == nil, "interfaces", "host must have one primary interface")
	found.addIf(change.managed() && change.provision() == nil, "interfaces", "managed host must have one provision interface")
}

func unassigned(id int) string {
	return fmt.Sprintf("with id %d doesn't exist or is not assigned to proper organization and/or location", id)
}

func (c *call) validateOwnership(change *hostChange, found *problems) {
	if ownerType := change.text("owner_type"); ownerType != "" {
		found.addIf(ownerType != "User" && ownerType != "Usergroup", "owner_type", "Owner type needs to be one of the following: User, Usergroup")
		found.addIf(change.get("owner_id") == nil, "owner", "If owner type is specified, owner must be specified too.")
		found.addIf(change.get("owner_id") != nil && c.owner(change.host) == nil, "owner",
			fmt.Sprintf("There is no owner with id %d and type %s.", change.number("owner_id"), ownerType))
	}
	if id := change.number("compute_resource_id"); id != 0 {
		found.addIf(c.find("compute_resources", id) == nil, "compute_resource_id", unassigned(id))
	}
}

func (c *call) validateManaged(change *hostChange, found *problems) {
	for _, column := range []string{"organization_id", "location_id", "operatingsystem_id", "architecture_id"} {
		found.addIf(change.get(column) == nil, column, isBlank)
	}
	methods := withoutItem(c.capabilities(change.host), "new_volume")
	changed := change.provisionMethod() != change.stored.provisionMethod()
	found.addIf(changed && !slices.Contains(methods, change.provisionMethod()), "provision_method",
		"is an unsupported provisioning method, available: "+strings.Join(methods, ","))
	found.addIf(changed && !change.isNew(), "provision_method", "can't be updated after host is provisioned")

	system := c.related(change.record, "operatingsystem_id")
	for _, column := range []string{"ptable_id", "medium_id", "architecture_id"} {
		if part := c.related(change.record, column); system != nil && part != nil && !change.fromImage() && !c.isLinked(system, part) {
			found.add(column, fmt.Sprintf("%s does not belong to %s operating system", part.label(), system.label()))
		}
	}
}

func (c *call) validateArmed(change *hostChange, found *problems) {
	password := cmp.Or(change.givenPassword, asText(c.rootPassword(change.host)))
	found.addIf(len(password) < minRootPassword, "root_pass", shortRootPassword)
	found.addIf(password == "", "root_pass", "should not be blank - consider setting a global or host group default")
	found.addIf(change.get("ptable_id") == nil && blank(change.get("disk")), "ptable_id",
		"can't be blank unless a custom partition has been defined")
	found.addIf(change.get("medium_id") == nil && !c.installsFromContent(change.host), "medium_id", isBlank)
}
