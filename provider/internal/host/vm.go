package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/shared"
)

func hostVMAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"compute_attributes": schema.StringAttribute{
			Optional: true, CustomType: jsontypes.NormalizedType{},
			MarkdownDescription: "The VM's settings as a JSON object, in the hypervisor's own keys, laid over the compute profile. " +
				"Only the declared keys are compared with the hypervisor. A change that Foreman would not pass on to it is an error.",
		},
		"keep_vm_on_destroy": schema.BoolAttribute{
			Optional: true, Computed: true,
			MarkdownDescription: "Whether the VM stays when the host is destroyed, whatever Foreman's `destroy_vm_on_host_delete` says. " +
				"Defaults to `false` for a VM that this resource created, and to `true` for one that it adopted or imported.",
		},
		"replace_vm_on_change": schema.BoolAttribute{
			Optional:            true,
			MarkdownDescription: "Plan to replace the host, which erases its VM, when a change cannot be made in place. Without it such a change is an error.",
		},
	}
}

func (v Values) destroysVM() bool {
	return v.declares("uuid") && v.declares("compute_resource_id") && v.Settles("keep_vm_on_destroy") && !v.Flag("keep_vm_on_destroy")
}

// keepsVM is the default of keep_vm_on_destroy.
func (m *PrivateState) keepsVM(host *foreman.Host) attr.Value {
	if !host.IsVM() {
		return types.BoolNull()
	}
	return types.BoolValue(host.UUID != m.VM)
}

// vmAttributes is nil if compute_attributes is null or unknown.
func (v Values) vmAttributes() (settings foreman.VMAttributes, err error) {
	if !v.Settles("compute_attributes") {
		return nil, nil
	}
	decoder := json.NewDecoder(strings.NewReader(ValueAs[jsontypes.Normalized](v["compute_attributes"]).ValueString()))
	decoder.UseNumber()
	if err = decoder.Decode(&settings); err == nil && settings == nil {
		err = errors.New("null is not an object")
	}
	return settings, err
}

// notCompared are orders to Foreman rather than settings, and what grows by itself.
var notCompared = regexp.MustCompile(`^start$|\.allocation$`)

// vmSettings are the declared leaves that can be compared with a VM.
func (v Values) vmSettings() map[string]any {
	settings, _ := v.vmAttributes() // ValidateConfig has refused what cannot be read
	leaves := settings.Leaves()
	maps.DeleteFunc(leaves, func(key string, _ any) bool { return notCompared.MatchString(key) })
	return leaves
}

// sameVMValue allows for hypervisors that show "10G" as 10, "4" as 4 and "1" as true.
func sameVMValue(a, b any) bool {
	spelling := func(value any) string {
		text := strings.ToLower(fmt.Sprint(value))
		if flag, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(flag)
		}
		if number, err := strconv.ParseFloat(strings.TrimSuffix(text, "g"), 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
		return text
	}
	return spelling(a) == spelling(b)
}

func (e *Edit) planVM() {
	const keep = "keep_vm_on_destroy"
	switch {
	case e.Config.declares(keep):
	case e.State == nil:
		e.Plan[keep] = types.BoolUnknown()
	case e.Memory.WasDeclared(keep):
		e.Plan[keep] = e.Memory.keepsVM(&foreman.Host{ComputeResourceID: e.State.ID("compute_resource_id"), UUID: e.State.Text("uuid")})
	default:
		e.Plan[keep] = e.State[keep]
	}
	if e.Config.Settles("compute_attributes") && e.State.declares("compute_attributes") && maps.EqualFunc(e.Config.vmSettings(), e.State.vmSettings(), sameVMValue) {
		e.Plan["compute_attributes"] = e.State["compute_attributes"]
	}
}

func (e *Edit) checkNewVM(check Check) {
	config := e.Config
	conflicts := func(with, why string, names ...string) {
		for _, name := range names {
			if config.Settles(with) && config.Settles(name) {
				check.refuse(path.Root(name), "A new host with %s %s, so %s would be ignored. Remove one of them.", with, why, name)
			}
		}
	}
	conflicts("image_id", "is cloned and not installed", "medium_id", "ptable_id", "disk")
	conflicts("uuid", "records a VM that already exists", "image_id")
	settings, _ := config.vmAttributes()
	switch {
	case config.provisionsByImage() && !config.declares("image_id") && !config.declares("uuid"):
		check.refuse(path.Root("provision_method"), "Name the image to clone in image_id.")
	case config.Settles("uuid") && !config.declares("compute_resource_id"):
		check.refuse(path.Root("uuid"), "Set compute_resource_id too, to say where that VM is.")
	case config.Settles("compute_attributes") && !slices.ContainsFunc([]string{"compute_resource_id", "hostgroup_id", "image_id"}, config.declares):
		check.refuse(path.Root("compute_attributes"), "These are the settings of a VM. Set compute_resource_id too, to say where it is made.")
	case sameVMValue(settings["start"], true) && !config.declares("image_id"):
		check.refuse(path.Root("compute_attributes"), "A VM is created stopped. Remove start: foreman_build_token or foreman_power_state starts it.")
	}
	if config.declares("uuid") || !config.Settles("image_id") && !config.Settles("compute_attributes") && !config.Settles("compute_profile_id") {
		return
	}
	for identifier, nic := range config.interfaces() {
		if nic.Settles("mac") && declaredInterface(nic).Physical() && (config.declares("compute_resource_id") || config.declares("image_id")) {
			check.refuse(interfacePath(identifier).AtName("mac"), "The hypervisor chooses the MAC of a new VM, and Foreman would replace this one. Remove it, and read it from the host afterwards.")
		}
	}
}

// prepareVM says what VM a new host is to have, if any.
func (e *Edit) prepareVM(ctx context.Context, client *hosts.Client, want *foreman.Host) error {
	if want.UUID != "" {
		return nil
	}
	want.VM, _ = e.Config.vmAttributes()
	if want.ImageID != 0 {
		return client.PrepareClone(ctx, want)
	}
	return client.PrepareStopped(ctx, want)
}

// noteVMForms returns the declared keys that the hypervisor shows otherwise than it last did.
func (m *PrivateState) noteVMForms(declared, reported map[string]any) (changed []string) {
	before := m.VMForms
	m.VMForms = map[string]string{}
	for key := range declared {
		if value, shown := reported[key]; shown {
			if m.VMForms[key] = formOf(value); before[key] != "" && before[key] != m.VMForms[key] {
				changed = append(changed, key)
			}
		}
	}
	return changed
}

// refreshVM shows outside changes to the declared settings. A hypervisor that does not answer blocks no other host.
func (v Values) refreshVM(ctx context.Context, client *hosts.Client, host *foreman.Host, memory *PrivateState, diags *diag.Diagnostics) {
	declared := v.vmSettings()
	if len(declared) == 0 || !host.IsVM() {
		return
	}
	vm, err := client.VM(ctx, host.ID)
	if err != nil {
		diags.AddWarning("Cannot compare the VM of host "+v.Text("name")+" with its compute_attributes", shared.Explain(err))
		return
	}
	if vm == nil {
		diags.AddWarning("The VM of host "+v.Text("name")+" is gone",
			"The hypervisor no longer has the VM "+host.UUID+", and Foreman refuses every edit of the host until it has one. Apply with -replace to make both anew.")
		return
	}
	reported := vm.Leaves()
	changed := slices.DeleteFunc(memory.noteVMForms(declared, reported), func(key string) bool { return sameVMValue(declared[key], reported[key]) })
	if len(changed) == 0 {
		return
	}
	settings, _ := v.vmAttributes()
	encoded, _ := json.Marshal(settings.Rewrite(func(key string, value any) any {
		if slices.Contains(changed, key) {
			return reported[key]
		}
		return value
	}))
	v["compute_attributes"] = jsontypes.NewNormalizedValue(string(encoded))
}

// vmChanges lists the declared settings that the plan changes and that the VM does not have already.
func (e *Edit) vmChanges(ctx context.Context, client *hosts.Client, host *foreman.Host) ([]string, error) {
	changed, prior := e.Config.vmSettings(), e.State.vmSettings()
	maps.DeleteFunc(changed, func(key string, value any) bool { old, had := prior[key]; return had && sameVMValue(old, value) })
	if len(changed) == 0 || !host.IsVM() {
		return slices.Sorted(maps.Keys(changed)), nil
	}
	vm, err := client.VM(ctx, host.ID)
	reported := vm.Leaves()
	maps.DeleteFunc(changed, func(key string, value any) bool {
		if actual, shown := reported[key]; shown {
			return sameVMValue(actual, value)
		}
		// What an imported VM was made with, and no hypervisor shows, is taken on trust.
		_, had := prior[key]
		return !had && host.UUID != e.Memory.VM
	})
	return slices.Sorted(maps.Keys(changed)), err
}

// updateVM makes the changes that the plan let through, and reads them back.
func (e *Edit) updateVM(ctx context.Context, client *hosts.Client, host *foreman.Host) error {
	changed, err := e.vmChanges(ctx, client, host)
	if err != nil || len(changed) == 0 {
		return err
	}
	if host.IsVM() && !slices.ContainsFunc(changed, host.Hypervisor.Ignores) {
		settings, _ := e.Config.vmAttributes()
		err = client.UpdateVM(ctx, host, settings)
		if err == nil || foreman.OutcomeUnknown(err) {
			var readErr error
			if changed, readErr = e.vmChanges(ctx, client, host); readErr != nil || len(changed) == 0 {
				return readErr
			}
		}
	}
	if err == nil {
		err = fmt.Errorf("%w: the VM still has its old %s. Undo the change, or replace the host with -replace, which erases the VM", foreman.ErrIgnored, strings.Join(changed, ", "))
	}
	return &AttributeError{path.Root("compute_attributes"), err}
}
