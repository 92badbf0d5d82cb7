package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/shared"
)

// AttributeError is a failure that one attribute caused.
type AttributeError struct {
	At path.Path
	error
}

func (e *AttributeError) Unwrap() error { return e.error }

// Miss is a change that Foreman accepted and does not show.
type Miss struct {
	At      path.Path
	Instead string
}

// hostHints add the next step to those of Foreman's refusals that do not say it.
var hostHints = []struct{ key, text, hint string }{
	{"organization_id", "blank", "Set organization_id on the host, or in the provider block."},
	{"location_id", "blank", "Set location_id on the host, or in the provider block."},
	{"interfaces.mac", "blank", "A managed host needs the MAC of the interface that it installs over. For a record alone, set managed = false."},
	{"interfaces.domain", "blank", "Set domain_id, or use a host group that has a domain."},
	{"architecture_id", "blank", "Set architecture_id, or use a host group that has one. For a record alone, set managed = false."},
	{"operatingsystem_id", "blank", "Set operatingsystem_id, or use a host group that has one. For a record alone, set managed = false."},
	{"interfaces.ip", "selected subnet", "Give an address in the interface's subnet, set subnet_id to the subnet that has this one, or remove ip to have one drawn."},
	{"interfaces.type", "BMC feature", "Set managed = false on the BMC interface: this provider reaches the BMC itself."},
	{"name", "periods", "Give the short name, or set domain_id to the domain that the full name ends in."},
	{"conflict", "already exists", "The record is another machine's, so it was not overwritten. Choose another address, or remove that record if it is stale."},
	{"base", "already exists", "If that is the VM of an earlier host of this name, it was kept when its record was deleted. Remove it from the hypervisor, or adopt it with uuid."},
	{"base", "virtual machine network interface", "Say how the hypervisor connects each NIC, in the compute_attributes of its entry in interfaces, or use a compute profile that does."},
	{"base", "was deleted", "Apply with -replace to make the host and its VM anew."},
}

// hostAttributeNames are those of Foreman's validation keys that are not an attribute's name, with or without "_id".
var hostAttributeNames = map[string]string{
	"root_pass": "root_password_wo", "host_parameters": "parameters", "puppetclasses": "puppet_class_ids", "config_groups": "config_group_ids",
	"provider": "bmc_provider", "password": "password_wo", "conflict": "interfaces",
}

func (e *Edit) fail(verb string, err error) {
	summary := e.summary(verb)
	failure, _ := errors.AsType[*foreman.Error](err)
	if exists, ok := errors.AsType[*hosts.HostExistsError](err); ok {
		at := path.Root("name")
		if exists.MAC != "" {
			at = path.Root("interfaces")
		}
		e.Diags.AddAttributeError(at, summary, fmt.Sprintf("%s Nothing was changed.\n\nIf that is this machine, import it:\n\n"+
			"  import {\n    to = <this resource's address>\n    id = \"%d\"\n  }\n\nOtherwise correct this host, or delete that record in Foreman.",
			shared.Sentence(err.Error()), exists.Holders[0].ID))
	} else if errors.Is(err, hosts.ErrNameHeld) {
		e.Diags.AddAttributeError(path.Root("name"), summary, shared.Sentence(err.Error())+"\n\n"+
			"Either that host is in an organization or location that this account cannot see, or it was lost: "+
			"Foreman can store a host with no type when another client creates several at once. A lost host is in no search and cannot be deleted. "+
			"An administrator can bring it back in Foreman's database, after which it can be imported or deleted:\n\n"+
			"  UPDATE hosts SET type = 'Host::Managed' WHERE type IS NULL;")
	} else if located, ok := errors.AsType[*AttributeError](err); ok {
		e.Diags.AddAttributeError(located.At, summary, shared.Explain(err))
	} else if failure != nil && len(failure.Fields) > 0 && !errors.Is(err, hosts.ErrAddressShared) {
		e.refused(summary, failure.Fields)
	} else if errors.Is(err, foreman.ErrAfterSave) && e.State == nil && e.Config.declares("image_id") {
		e.Diags.AddError(summary, shared.Explain(err)+"\n\nForeman has deleted the record again. Unless its destroy_vm_on_host_delete is on, "+
			"it has kept the VM: remove that from the hypervisor, mend the cause, and apply again.")
	} else if foreman.MayStillRun(err) && e.State == nil {
		e.Diags.AddError(summary, shared.Explain(err)+"\n\nForeman may yet create the host. If it does, the next apply of this workspace takes that record over.")
	} else {
		shared.AddError(e.Diags, summary, err, nil)
	}
}

// refused puts each of Foreman's validation messages on its attribute.
func (e *Edit) refused(summary string, fields map[string][]string) {
	// Foreman calls a domain both blank and not found, whether none was given or an unknown one.
	if fields = maps.Clone(fields); fields["interfaces.domain"] != nil && fields["interfaces.domain_id"] != nil {
		if slices.ContainsFunc(DeclaredIn(e.Config), func(item string) bool { return item == "domain_id" || strings.HasSuffix(item, " domain_id") }) {
			delete(fields, "interfaces.domain")
		} else {
			delete(fields, "interfaces.domain_id")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		reasons := strings.Join(fields[key], ", and ")
		// Foreman repeats the primary interface's messages for the host.
		if own, nested := strings.CutPrefix(key, "interfaces."); nested && slices.Equal(fields[own], fields[key]) ||
			key == "interfaces" && len(fields) > 1 && reasons == "some interfaces are invalid" {
			continue
		}
		detail, next := shared.Sentence("Foreman says: "+strings.TrimPrefix(key+" ", "base ")+reasons), ""
		for _, known := range hostHints {
			if strings.TrimSuffix(known.key, "_id") == strings.TrimSuffix(key, "_id") && strings.Contains(reasons, known.text) {
				next = known.hint
			}
		}
		if at, known := e.locate(key); known {
			e.Diags.AddAttributeError(at, summary, detail+"\n\n"+cmp.Or(next, "Correct "+at.String()+" and apply again."))
		} else {
			e.Diags.AddError(summary, detail+"\n\n"+cmp.Or(next, "Mend the cause and apply again."))
		}
	}
}

func (e *Edit) locate(key string) (path.Path, bool) {
	find := func(values Values, field string) string {
		for _, name := range []string{hostAttributeNames[field], field, field + "_id"} {
			if values[name] != nil {
				return name
			}
		}
		return ""
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(key, "puppet."), ".")
	if first != "interfaces" {
		name := find(e.Config, first)
		return path.Root(name), name != ""
	}
	// Foreman does not say which interface it means, so it is known only if there is one that it can be.
	var suspects []path.Path
	state := e.State.interfaces()
	for identifier, nic := range e.Plan.interfaces() {
		if name := find(nic, rest); name != "" && nic.Changes(state[identifier], name) {
			suspects = append(suspects, interfacePath(identifier).AtName(name))
		}
	}
	if name := find(e.Config, rest); slices.Contains(sharedWithPrimary, name) && e.Config.declares(name) {
		return path.Root(name), true
	}
	if len(suspects) == 1 {
		return suspects[0], true
	}
	return path.Root("interfaces"), true
}

func (e *Edit) ReportMisses(verb string, missed []Miss) {
	for _, miss := range missed {
		next := "Foreman's production.log may say why."
		switch name, _ := miss.At.Steps().LastStep(); {
		case name.String() == "mtu":
			next = "Foreman takes an interface's MTU from its subnet. Set it there."
		case slices.Contains(needsPuppetPlugin, name.String()):
			next = "Check that Foreman has the foreman_puppet plugin."
		}
		e.Diags.AddAttributeError(miss.At, e.summary(verb), fmt.Sprintf("Foreman accepted %s, but read back %s.\n\n%s", miss.At, miss.Instead, next))
	}
}

func (e *Edit) reportAddresses(check hosts.AddressCheck, host *foreman.Host) {
	if check.Unchecked != nil {
		e.Diags.AddWarning("Host "+e.Name()+" may share its address with another",
			"Foreman can give one address to two hosts that are saved at once, and the search for such a twin failed. "+
				"Look for its addresses in Foreman with has_ip and has_mac.\n\n"+shared.Explain(check.Unchecked))
	}
	if check.SharedMAC != nil {
		e.Diags.AddAttributeWarning(path.Root("interfaces"), "Host "+e.Name()+" shares a MAC address with another",
			shared.Sentence(check.SharedMAC.Error())+" Unless this apply changes that record too, correct one of them before any install: "+
				"the machine that has this MAC boots the installer of whichever is in build mode.")
	}
	if check.Moved && host.ImageID != 0 && e.State == nil {
		e.Diags.AddWarning("Host "+e.Name()+" got another address after it was cloned",
			"Foreman first gave it one that another host has too. A guest that uses DHCP needs a restart. If its user data sets the address, apply with -replace.")
	}
}
