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
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// These keys of Foreman's validation errors are not one field's.
const (
	baseKey            = "base"
	interfacesKey      = "interfaces"
	interfaceKeyPrefix = interfacesKey + "."
	puppetKeyPrefix    = "puppet."
	contentKeyPrefix   = "content_facet."
)

func interfaceKey(f *nicattr.Field) string { return interfaceKeyPrefix + f.Name }

// withoutID is for comparing keys, which Foreman gives with or without "_id".
func withoutID(key string) string { return strings.TrimSuffix(key, "_id") }

const orUnmanaged = " For a host that Foreman only records, set managed = false."

// validationHints give the next step for a validation error that has the key and contains the text.
var validationHints = []struct{ key, text, hint string }{
	{hostattr.OrganizationID.Name, "blank", "Set organization_id on the host, or in the provider block."},
	{hostattr.LocationID.Name, "blank", "Set location_id on the host, or in the provider block."},
	{hostattr.ArchitectureID.Name, "blank", "Set architecture_id, or use a host group that has one." + orUnmanaged},
	{hostattr.OperatingSystemID.Name, "blank", "Set operatingsystem_id, or use a host group that has one." + orUnmanaged},
	{hostattr.MediumID.Name, common.ForeignMediumText, common.ForeignMediumAdvice},
	{hostattr.Name.Name, "periods", "Give the short name, or set domain_id to the domain that the full name ends in."},
	{interfaceKey(nicattr.MAC), "blank", "A managed host needs the MAC of the interface that it installs over." + orUnmanaged},
	{interfaceKey(nicattr.DomainID), "blank", "Set domain_id, or use a host group that has a domain."},
	{interfaceKey(nicattr.IP), "selected subnet",
		"Give an address in the interface's subnet, set subnet_id to the subnet that has this one, or remove ip to have one allocated."},
	{interfaceKey(nicattr.Type), "BMC feature", "Set managed = false on the BMC interface: this provider reaches the BMC itself."},
	{baseKey, "already exists",
		"If that is the VM of an earlier host of this name, it was kept when its record was deleted. Remove it from the hypervisor, or adopt it with uuid."},
	{baseKey, "virtual machine network interface",
		"Say how the hypervisor connects each NIC, in the compute_attributes of its entry in interfaces, or use a compute profile that does."},
	{baseKey, "Error connecting to", "Foreman asks DNS itself before it writes a record. Make those servers reachable from Foreman, and run apply again."},
	{baseKey, "templates were found", "Give the operating system a default template of that kind, or set another pxe_loader."},
	{baseKey, "was deleted", "Apply with -replace to recreate the host and its VM."},
}

const hiddenNameAdvice = "Either that host is in an organization or location that this account cannot see, or it has no type: " +
	"Foreman can store a host that way when another client creates several at once. Such a host is in no search and cannot be deleted. " +
	"An administrator can repair it in Foreman's database, after which it can be imported or deleted:\n\n" +
	"  UPDATE hosts SET type = 'Host::Managed' WHERE type IS NULL;"

// reportError adds the error of an action such as "create", on the attribute that caused it if that is known.
func (c *change) reportError(verb string, err error) {
	summary := c.summary(verb)
	exists, _ := errors.AsType[*hosts.HostExistsError](err)
	conflict, _ := errors.AsType[*hosts.RecordConflictError](err)
	located, _ := errors.AsType[*common.AttributeError](err)
	failure, _ := errors.AsType[*foreman.Error](err)
	switch {
	case exists != nil:
		at := hostattr.Name.Path()
		if exists.MAC != "" {
			at = hostattr.Interfaces.Path()
		}
		c.Diags.AddAttributeError(at, summary, fmt.Sprintf("%s Nothing was changed.\n\nIf that is this machine, import it:\n\n"+
			"  import {\n    to = <this resource's address>\n    id = \"%d\"\n  }\n\nOtherwise correct this host, or delete that record in Foreman.",
			shared.Sentence(err.Error()), exists.Holders[0].ID))
	case errors.Is(err, hosts.ErrNameHeld):
		c.Diags.AddAttributeError(hostattr.Name.Path(), summary, shared.Sentence(err.Error())+"\n\n"+hiddenNameAdvice)
	case conflict != nil && !errors.Is(err, hosts.ErrAddressShared):
		c.Diags.AddAttributeError(hostattr.Interfaces.Path(), summary, shared.Sentence(err.Error())+
			"\n\nThe record belongs to another machine, so it was not overwritten. Choose another address or name, or remove that record if it is stale.")
	case located != nil:
		c.Diags.AddAttributeError(located.Path, summary, shared.Explain(err))
	case failure != nil && len(failure.Fields) > 0 && !errors.Is(err, hosts.ErrAddressShared):
		c.reportValidationErrors(summary, failure)
	case errors.Is(err, foreman.ErrAfterSave) && c.State == nil && c.Config.Has(hostattr.ImageID):
		c.Diags.AddError(summary, shared.Explain(err)+"\n\nForeman has deleted the record again. Unless its destroy_vm_on_host_delete is on, "+
			"it has kept the VM: remove that from the hypervisor, fix the error, and run apply again.")
	case foreman.MayStillRun(err) && c.State == nil:
		c.Diags.AddError(summary, shared.Explain(err)+"\n\nForeman may still create the host. "+
			"If it does, the next apply of this workspace takes that record over.")
	default:
		shared.AddError(c.Diags, summary, err, nil)
	}
}

// reportValidationErrors puts each of Foreman's validation messages on its attribute.
func (c *change) reportValidationErrors(summary string, failure *foreman.Error) {
	messages := c.withoutRedundantMessages(failure.Fields)
	for _, key := range slices.Sorted(maps.Keys(messages)) {
		reasons := strings.Join(messages[key], ", and ")
		detail := shared.Sentence("Foreman says: "+strings.TrimPrefix(key+" ", baseKey+" ")+reasons) + "\n\n"
		hint := validationHint(key, reasons)
		if key == baseKey {
			hint = cmp.Or(shared.ProxyAdvice(failure), hint)
		}
		if at, found := c.pathOfErrorKey(key); found {
			c.Diags.AddAttributeError(at, summary, detail+cmp.Or(hint, "Correct "+at.String()+" and apply again."))
		} else {
			c.Diags.AddError(summary, detail+cmp.Or(hint, "Fix the error and run apply again."))
		}
	}
}

func validationHint(key, reasons string) (hint string) {
	for _, known := range validationHints {
		if withoutID(known.key) == withoutID(key) && strings.Contains(reasons, known.text) {
			hint = known.hint
		}
	}
	return hint
}

func (c *change) withoutRedundantMessages(all map[string][]string) map[string][]string {
	messages := maps.Clone(all)
	// Foreman calls a domain both blank and not found, whether none was given or an unknown one.
	notFoundKey := interfaceKey(nicattr.DomainID)
	blankKey := withoutID(notFoundKey)
	switch {
	case messages[blankKey] == nil || messages[notFoundKey] == nil:
	case c.configuresDomain():
		delete(messages, blankKey)
	default:
		delete(messages, notFoundKey)
	}
	if len(messages) > 1 && slices.Equal(messages[interfacesKey], []string{"some interfaces are invalid"}) {
		delete(messages, interfacesKey)
	}
	// Foreman repeats the primary interface's messages for the host.
	maps.DeleteFunc(messages, func(key string, reasons []string) bool {
		hostKey, isInterfaces := strings.CutPrefix(key, interfaceKeyPrefix)
		return isInterfaces && slices.Equal(all[hostKey], reasons)
	})
	return messages
}

func (c *change) configuresDomain() bool {
	for _, nic := range hostattr.InterfacesOf(c.Config) {
		if nic.Has(nicattr.DomainID) {
			return true
		}
	}
	return c.Config.Has(hostattr.DomainID)
}

// pathOfErrorKey finds the attribute behind a key of Foreman's validation errors, such as "interfaces.ip".
func (c *change) pathOfErrorKey(key string) (path.Path, bool) {
	first, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, puppetKeyPrefix), contentKeyPrefix), ".")
	switch f := hostattr.Table.ForErrorKey(first); {
	case f == nil:
		return path.Empty(), false
	case first != interfacesKey:
		return f.Path(), true
	}
	if f := hostattr.Table.With(field.SharedWithPrimary).ForErrorKey(rest); f != nil && c.Config.Has(f) {
		return f.Path(), true
	}
	// Foreman does not say which interface it means, so that is known only if the plan changes the field on just one.
	var candidates []path.Path
	f, state := nicattr.Table.ForErrorKey(rest), hostattr.InterfacesOf(c.State)
	for identifier, nic := range hostattr.InterfacesOf(c.Plan) {
		if f != nil && nic.Changed(state[identifier], f) {
			candidates = append(candidates, interfaceFieldPath(identifier, f))
		}
	}
	if len(candidates) == 1 {
		return candidates[0], true
	}
	return hostattr.Interfaces.Path(), true
}

func (c *change) warnOfSharedAddresses(check hosts.AddressCheck, host *foreman.Host) {
	if check.Unchecked != nil {
		c.Diags.AddWarning("Host "+c.name()+" may share its address with another",
			"Foreman can give one address to two hosts that are saved at once, and the search for a duplicate failed. "+
				"Search for its addresses in Foreman with has_ip and has_mac.\n\n"+shared.Explain(check.Unchecked))
	}
	if check.SharedMAC != nil {
		c.Diags.AddAttributeWarning(hostattr.Interfaces.Path(), "Host "+c.name()+" shares a MAC address with another",
			shared.Sentence(check.SharedMAC.Error())+" Unless this apply changes that record too, correct one of them before any install: "+
				"the machine that has this MAC boots the installer of whichever host is in build mode.")
	}
	if check.Moved && host.ImageID != 0 && c.State == nil {
		c.Diags.AddWarning("Host "+c.name()+" got another address after it was cloned",
			"Foreman first gave it an address that another host has too. A guest that uses DHCP needs a restart. "+
				"If its user data sets the address, apply with -replace.")
	}
}
