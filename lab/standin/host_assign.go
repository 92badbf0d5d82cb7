package standin

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

// hostChange is one save of a host, from its input to its commit.
type hostChange struct {
	*host
	// stored is the host as the database has it, and is empty on create. loaded is
	// what this request read, which differs if another has written meanwhile.
	stored, loaded *host
	removed        []*record
	overwrite      bool
	// givenPassword is a root password in clear, whose length is checked before it is hashed.
	givenPassword string
	// vmAttributes are the compute_attributes, which are never stored.
	vmAttributes object
	vmRunning    bool
	createdVM    *VM
	allocated    []allocatedAddress
	recordsSeen  *proxyRecords

	problems          problems
	interfaceProblems problems
	undo              []func()
}

func changeOf(h *host) *hostChange {
	return &hostChange{host: h.draft(), stored: h, loaded: h}
}

func (change *hostChange) isNew() bool { return change.stored.id == 0 }

var (
	// A blank one of these is copied from the host group on every save.
	filledFromGroup = words("domain_id operatingsystem_id architecture_id compute_resource_id subnet_id subnet6_id medium_id ptable_id")
	// These are overwritten by the group's whenever the input has a hostgroup_id.
	resetByGroup = words("compute_resource_id compute_profile_id realm_id puppet_proxy_id puppet_ca_proxy_id")
)

func (c *call) emptyHost() *hostChange {
	change := changeOf(&host{record: hostKind.newRecord()})
	change.columns.with(object{"owner_id": c.user.id, "owner_type": "User", "creator_id": c.user.id})
	for _, taxonomy := range taxonomies {
		change.set(taxonomy.column, nullable(c.defaultTaxonomy(taxonomy.column, taxonomy.route)))
	}
	return change
}

func (c *call) newHost(in object) (*hostChange, *reply) {
	change := c.emptyHost()
	if !in.has("name") {
		in["name"] = "host-" + c.randomHex()[:8]
	}
	if refusal := c.assignHost(change, in); refusal != nil {
		return nil, refusal
	}
	if in["pxe_loader"] == nil && blank(c.effective(change.host, "pxe_loader")) {
		change.set("pxe_loader", c.preferredLoader(change.host))
	}
	return change, nil
}

func (c *call) assignHost(change *hostChange, in object) *reply {
	if in.has("start") {
		return internalError()
	}
	if refusal := cmp.Or(c.resolveNames(in), c.resetFromGroup(change, in)); refusal != nil {
		return refusal
	}
	change.assign(in)
	change.overwrite = asBool(in["overwrite"])
	change.givenPassword = asText(in["root_pass"])
	if refusal := cmp.Or(
		c.assignInterfaces(change, asObjects(in["interfaces_attributes"])),
		c.assignParameters(change.record, in, &change.problems),
		c.assignPuppet(change.record, in),
		c.assignContent(change, in),
		c.assignRoles(change.record, in),
	); refusal != nil {
		return refusal
	}
	if change.isNew() {
		change.addRequiredInterface()
	}
	if primary := change.primary(); primary != nil {
		for _, column := range filtered(primaryColumns, in.has) {
			primary.assign(in.pick(column))
		}
	} else if in.has("name") {
		change.set("name", strings.ToLower(asText(in["name"])))
	}
	c.fillFromGroup(change)
	c.keepOneSource(change)
	c.assignCompute(change, in)
	c.normalizeInterfaces(change)
	c.allocateAddresses(change)
	return nil
}

// resolveNames turns keys such as medium_name into ids.
func (c *call) resolveNames(in object) *reply {
	for _, column := range hostReferences {
		association := strings.TrimSuffix(column, "_id")
		name := asText(in[association+"_name"])
		if name == "" {
			continue
		}
		named := cmp.Or(c.findBy(references[column], "title", name), c.findBy(references[column], "name", name))
		if named == nil {
			return unprocessable(fmt.Sprintf("Could not find %s with name: %s", association, name))
		}
		in[column] = named.id
	}
	return nil
}

func (c *call) resetFromGroup(change *hostChange, in object) *reply {
	if blank(in["hostgroup_id"]) {
		return nil
	}
	group := c.find("hostgroups", asInt(in["hostgroup_id"]))
	if group == nil || !c.visible(group, "") {
		// The error names the missing class, Hostgroup, and is taken for one about the host.
		return notFound("host", c.path["id"])
	}
	for _, column := range resetByGroup {
		change.set(column, c.inherited(group, column))
	}
	c.resetEnvironment(change.record, group)
	return nil
}

func (c *call) fillFromGroup(change *hostChange) {
	group := c.related(change.record, "hostgroup_id")
	for _, column := range filledFromGroup {
		if column == "medium_id" && c.kickstartOf(change.host) != nil {
			continue
		}
		if holder := change.sourceOf(column); group != nil && holder != nil && holder.get(column) == nil {
			holder.set(column, c.inherited(group, column))
		}
	}
}

// The list is a patch: an entry with an id updates or removes, and one without adds.
func (c *call) assignInterfaces(change *hostChange, entries []object) *reply {
	for _, entry := range entries {
		nic, remove := change.interfaceByID(asInt(entry["id"])), asBool(entry["_destroy"])
		switch {
		case nic == nil && !blank(entry["id"]):
			return unprocessable(fmt.Sprintf("Couldn't find Nic::Base with ID=%s for Host::Managed with ID=%s",
				asText(entry["id"]), asText(nullable(change.id))))
		case nic == nil && remove:
			continue
		case nic == nil:
			nic = change.addInterface()
			if !change.isNew() {
				nic.set("type", baseInterface)
			}
		}
		if refusal := assignInterface(nic, entry); refusal != nil {
			return refusal
		}
		if remove {
			if len(change.requiredAs(nic)) > 0 {
				return exception("Failed to destroy the record")
			}
			change.removeInterface(nic)
		}
	}
	return nil
}

func (change *hostChange) addInterface() *record {
	nic := interfaceKind.newRecord()
	change.interfaces = append(change.interfaces, nic)
	return nic
}

func (change *hostChange) removeInterface(nic *record) {
	change.interfaces, change.removed = withoutItem(change.interfaces, nic), append(change.removed, nic)
}

func (change *hostChange) addRequiredInterface() {
	if len(change.interfaces) == 0 {
		change.addInterface()
	}
	if change.primary() == nil {
		change.interfaces[0].set("primary", true)
	}
	if change.provision() == nil {
		change.primary().set("provision", true)
	}
}

// requiredAs says why a managed host requires an interface.
func (h *host) requiredAs(nic *record) problems {
	var found problems
	for _, flag := range []string{"primary", "provision"} {
		found.addIf(h.managed() && nic.flag(flag), flag, "can't delete "+flag+" interface of managed host")
	}
	return found
}

// changedInterfaces are those that Rails validates and saves.
func (change *hostChange) changedInterfaces() []*record {
	return filtered(change.interfaces, func(nic *record) bool {
		return nic.id == 0 || nic.differs(change.stored.interfaceByID(nic.id), interfaceKind.columns...)
	})
}

func (c *call) normalizeInterfaces(change *hostChange) {
	for _, nic := range change.changedInterfaces() {
		if nic.flag("primary") && nic.get("name") == nil {
			nic.set("name", change.get("name"))
		}
		c.normalizeInterface(change, nic)
	}
	if primary := change.primary(); primary != nil {
		change.set("name", primary.text("name"))
	}
}

const (
	minRootPassword   = 8
	shortRootPassword = "should be 8 characters or more"
)

var passwordHash = regexp.MustCompile(`^\$\d+\$.+\$.+`)

// hashRootPassword makes something shaped like crypt's output, with a new salt each time.
// One that is too short is left for the validation of a host group to find.
func (c *call) hashRootPassword(r, system *record) {
	password := r.text("root_pass")
	if password == "" || passwordHash.MatchString(password) || len(password) < minRootPassword && r.kind != hostKind {
		return
	}

	prefix := cmp.Or(map[string]string{"MD5": "$1$", "SHA256": "$5$"}[system.text("password_hash")], "$6$")
	salt := c.randomHex()[:16]
	sum := sha256.Sum256([]byte(salt + password))
	r.set("root_pass", prefix+salt+"$"+strings.ReplaceAll(base64.RawStdEncoding.EncodeToString(sum[:]), "+", "."))
}
