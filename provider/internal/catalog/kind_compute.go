package catalog

import (
	"encoding/json"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var computeResource = record.Declare(record.Kind{
	Name: "computeresource", Noun: "compute resource", Route: "compute_resources", Wrapper: "compute_resource", Taxonomies: true,
	Description: "A hypervisor or a cloud on which Foreman creates VMs. Each type takes only some of the attributes. " +
		"Destroying it deletes its images and its part of every compute profile.",
	Fields: []record.Field{
		record.String("name", "The compute resource's name.").Required(),
		record.LongString("description", "A description."),
		record.OpenChoice("hypervisor", "The type of compute resource", "Libvirt", "Vmware", "Ovirt", "Openstack", "EC2").
			APIKey("provider").Required().RequiresReplace(),
		record.URL("url", "The URL of libvirt, oVirt or OpenStack. A final slash makes no difference.").
			ComputedKeepOnRemove().DerivedFrom("server", "region").ValidatedBy(shared.ParseURLWithoutPassword),
		record.String("server", "The host name of VMware's vCenter, which Foreman keeps as the `url`.").
			ComputedKeepOnRemove().DerivedFrom("url").ReadIfPresent(),
		record.String("region", "The region of EC2, which Foreman keeps as the `url`.").
			ComputedKeepOnRemove().DerivedFrom("url").ReadIfPresent(),
		record.String("user", "The account, or the access key of EC2.").ReadIfPresent(),
		record.Secret("password_wo", "password", "The account's password, or the secret key of EC2."),
		record.String("datacenter", "The data center of VMware or oVirt.").ReadBy(datacenter),
		record.String("tenant", "The project of OpenStack.").ReadIfPresent(),
		record.String("domain", "The domain of the OpenStack account.").ReadIfPresent(),
		record.String("project_domain_name", "The domain of the OpenStack project.").ReadIfPresent(),
		record.String("displaytype", "The console's protocol, such as `vnc` or `spice`.").APIKey("display_type").ComputedKeepOnRemove().ReadIfPresent().
			NormalizedBy(func(protocol string) string { return strings.ToLower(strings.TrimSpace(protocol)) }),
		record.Bool("setconsolepassword", "Whether each console gets a random password.").APIKey("set_console_password").
			Default(true).ReadIfPresent().ComputedByOldProvider(),
		record.Bool("cachingenabled", "Whether Foreman caches slow replies from VMware.").APIKey("caching_enabled").
			Default(true).ReadIfPresent().ComputedByOldProvider(),
		record.Reference("http_proxy_id", "The HTTP proxy through which Foreman reaches it."+record.DriftUndetected).NotReturned(),
	},
	Validate: validateComputeResource, ValidateNew: validateNewComputeResource,
})

// datacenter is not read from oVirt, where Foreman replaces the name with a UUID.
func datacenter(stored foreman.Record, declared string) (json.RawMessage, bool) {
	value, returned := stored["datacenter"]
	return value, returned && (declared == "" || record.JSONText(stored["provider"]) != "Ovirt")
}

var computeProfile = record.Declare(record.Kind{
	Name: "computeprofile", Noun: "compute profile", Route: "compute_profiles", Wrapper: "compute_profile",
	Description: "A size of VM, with its attributes for each compute resource. Editing it does not change the VMs that exist.",
	Permissions: record.Permissions{Note: "`compute_attributes` needs `edit_compute_resources`."},
	Fields: []record.Field{
		record.String("name", "The profile's name.").Required(),
		record.VMAttributes("compute_attributes", "The profile on each compute resource. "+
			"Foreman cannot delete these, so removing a block empties its attributes. Compute resources that never had a block here are left alone."),
	},
})

var image = record.Declare(record.Kind{
	Name: "image", Noun: "image", Route: "images", Wrapper: "image",
	Description: "Registers an image that a compute resource holds, for VMs to be cloned from. Destroying it leaves the image itself alone.",
	Owners:      []record.Owner{{Attribute: "compute_resource_id", Kind: computeResource}},
	Fields: []record.Field{
		record.String("name", "The image's name.").Required(),
		record.String("uuid", "What the compute resource calls the image: a path on libvirt, a template on VMware, an id elsewhere.").Required(),
		record.Reference("operatingsystem_id", "Its operating system.").Required(),
		record.Reference("architecture_id", "Its architecture.").Required(),
		record.String("username", "The account with which Foreman logs in to finish a new VM.").Required(),
		record.Secret("password_wo", "password", "The account's password.").Clearable(),
		record.Bool("user_data", "Whether a new VM is set up by cloud-init and not by SSH. Foreman does not return this for libvirt.").
			ReadIfPresent(),
	},
})
