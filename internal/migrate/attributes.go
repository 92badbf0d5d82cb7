package migrate

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

const (
	passwordIsWriteOnly = "The password is write-only now. Refer to where it comes from."
	notReturned         = "Foreman does not return this, so the data source no longer has it. Write the value itself."
	byIdentifier        = `If this is an attribute of a host, write it as interfaces["IDENTIFIER"], or use the host's own ip or mac for the primary interface.`
)

// changedAttributes says what to do about a reference to an attribute that is gone, or has another type.
var changedAttributes = map[string]string{
	"foreman_host.token":                              "The token is now an attribute of foreman_build_token, set once the host is in build mode.",
	"foreman_host.domain_name":                        "Take the domain's name from foreman_domain, or from the host's fqdn.",
	"foreman_host.root_password":                      passwordIsWriteOnly,
	"foreman_hostgroup.root_password":                 passwordIsWriteOnly,
	"foreman_user.password":                           passwordIsWriteOnly,
	"foreman_webhook.password":                        passwordIsWriteOnly,
	"foreman_computeresource.password":                passwordIsWriteOnly,
	"foreman_provisioningtemplate." + oldCombinations: "Use hostgroup_ids.",
	"foreman_partitiontable.host_ids":                 "A partition table no longer lists its hosts. Search for them with foreman_hosts.",
	"foreman_partitiontable.hostgroup_ids":            "A partition table no longer lists its host groups.",
	"foreman_setting.id":                              "A setting has no id. Use its name.",
	"data.foreman_defaulttemplate.name":               notReturned,
	"data.foreman_partitiontable.audit_comment":       notReturned,
	"data.foreman_partitiontable.snippet":             notReturned,
	"data.foreman_provisioningtemplate.audit_comment": notReturned,
	"data.foreman_templateinput.advanced":             notReturned,
	"data.foreman_templateinput.resource_type":        notReturned,
	"data.foreman_templateinput.value_type":           notReturned,
}

var changedOnInterface = map[string]string{
	"identifier":       "The identifier is the interface's key in the map now.",
	"attached_devices": "attached_devices is a list now. For the old string, join it with commas.",
	"password":         passwordIsWriteOnly,
}

// isID reports whether an attribute of a record turns from a string into a number.
func (s *shape) isID(name string) bool {
	return name == "id" && !s.isInterface && s.from[0].changesIDType()
}

// attributeName is the name under which a record now has an attribute's value. It lists one that has none.
func (e *editor) attributeName(record *shape, name string, at hcl.Range) string {
	r := record.from[0]
	advice := cmp.Or(changedAttributes[r.kind()+"."+name], changedAttributes[r.Type+"."+r.kind()+"."+name])
	if record.isInterface {
		advice = changedOnInterface[name]
	} else if r.kind() == "foreman_katello_repository" {
		advice = changedOnRepository[name]
	}
	declaresNone := func(host *resource) bool { return host.Body.Attributes[name] == nil }
	switch {
	case advice != "":
		e.note(at, "%s", advice)
	case !r.isHost():
	case name == "name" && r.old:
		return "fqdn" // name was Foreman's full one, and is now as it is written
	case record.isInterface:
	case name == "method":
		return "provision_method"
	case slices.Contains(droppedFromHost, name):
		e.note(at, "A host has no %s. foreman_build_token has the status of its build.", name)
	case r.old && (name == "compute_attributes" || name == "parameters" && slices.ContainsFunc(record.from, declaresNone)):
		e.note(at, "A host's %s will have only what its configuration declares. Check that this reference needs nothing else.", name)
	}
	return name
}
