package registration

import (
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	wrongRecordAdvice = "Check the provider's url. If Foreman was rebuilt, remove this resource with `terraform state rm`, " +
		"which does not change Foreman, and import the right host."

	claimedAdvice = "Check the name, and whether another workspace declares this host. If that workspace's state is lost, import the host, " +
		"after `terraform state rm` if this resource is in the state. To take the record over anyway, set allow_takeover = true."

	notSelfRegisteredAdvice = "Check the name. A host like this belongs in a foreman_host: if it is in the state as a foreman_registered_host, " +
		"remove it with `terraform state rm`. If it really is self-registered, first make it unmanaged in Foreman, or delete that parameter there."
)

// reportError adds the error, if there is one, of an action such as "update".
func (c *change) reportError(verb string, err error) {
	addHostError(c.Diags, "Cannot "+verb+" host "+c.name(), err)
}

func addHostError(diags *diag.Diagnostics, summary string, err error) {
	_, isWrongRecord := errors.AsType[*hosts.WrongRegisteredRecordError](err)
	located, _ := errors.AsType[*common.AttributeError](err)
	switch {
	case err == nil:
	case errors.Is(err, hosts.ErrNotSelfRegistered):
		diags.AddAttributeError(nameField.Path(), summary, shared.Sentence(err.Error())+"\n\n"+notSelfRegisteredAdvice)
	case errors.Is(err, hosts.ErrRegistrationHeld):
		diags.AddAttributeError(nameField.Path(), summary, shared.Sentence(err.Error())+"\n\n"+claimedAdvice)
	case isWrongRecord:
		diags.AddError(summary, shared.Sentence(err.Error())+"\n\n"+wrongRecordAdvice)
	case slices.Contains(foreman.FieldErrors(err, hostattr.MediumID.Name), common.ForeignMediumText):
		diags.AddAttributeError(hostattr.HostgroupID.Path(), summary,
			"The host group's installation medium does not belong to the operating system that this machine reported.\n\n"+common.ForeignMediumAdvice)
	case located != nil:
		diags.AddAttributeError(located.Path, summary, shared.Explain(err))
	default:
		shared.AddError(diags, summary, err, pathOfErrorKey)
	}
}

func pathOfErrorKey(key string) (path.Path, bool) {
	if f := hostFields.ForErrorKey(key); f != nil {
		return f.Path(), true
	}
	return path.Empty(), false
}
