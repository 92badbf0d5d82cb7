package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
)

var computeResource = declare(kind{
	name: "computeresource", noun: "compute resource", route: "compute_resources", wrapper: "compute_resource", taxonomies: true,
	doc: "A hypervisor or a cloud on which Foreman makes VMs. Each takes only some of the attributes. Destroying it deletes its images and its part of every compute profile.",
	fields: []field{
		text("name", "The compute resource's name.").required(),
		text("description", "A description."),
		suggested("hypervisor", "What it is", "Libvirt", "Vmware", "Ovirt", "Openstack", "EC2").as("provider").required().fixed(),
		endpoint("url", "The URL of libvirt, oVirt or OpenStack. A final slash makes no difference.").filled().follows("server", "region").checkedBy(withoutPassword),
		text("server", "The host name of VMware's vCenter, which Foreman keeps as the `url`.").filled().follows("url").shownIfPresent(),
		text("region", "The region of EC2, which Foreman keeps as the `url`.").filled().follows("url").shownIfPresent(),
		text("user", "The account, or the access key of EC2.").shownIfPresent(),
		secret("password_wo", "password", "The account's password, or the secret key of EC2."),
		text("datacenter", "The data center of VMware or oVirt.").readBy(datacenter),
		text("tenant", "The project of OpenStack.").shownIfPresent(),
		text("domain", "The domain of the OpenStack account.").shownIfPresent(),
		text("project_domain_name", "The domain of the OpenStack project.").shownIfPresent(),
		text("displaytype", "The console's protocol, such as `vnc` or `spice`.").as("display_type").filled().shownIfPresent().
			cleanedBy(func(protocol string) string { return strings.ToLower(strings.TrimSpace(protocol)) }),
		newScalar[bool]("setconsolepassword", "Whether each console gets a random password.").as("set_console_password").defaults(true).shownIfPresent().filledByPeer(),
		newScalar[bool]("cachingenabled", "Whether Foreman caches slow answers from VMware.").as("caching_enabled").defaults(true).shownIfPresent().filledByPeer(),
		reference("http_proxy_id", "The HTTP proxy through which Foreman reaches it. Foreman does not show this, so changes made elsewhere go unnoticed.").unshown(),
	},
})

// datacenter is not read from oVirt, where Foreman swaps the name for a UUID.
func datacenter(record foreman.Record, declared string) (json.RawMessage, bool) {
	stored, shown := record["datacenter"]
	return stored, shown && (declared == "" || textOf(record["provider"]) != "Ovirt")
}

var computeProfile = declare(kind{
	name: "computeprofile", noun: "compute profile", route: "compute_profiles", wrapper: "compute_profile",
	doc:   "A size of VM, with its attributes for each compute resource. Editing it does not change the VMs that exist.",
	needs: "`compute_attributes` needs `edit_compute_resources`.",
	fields: []field{
		text("name", "The profile's name.").required(),
		&vmAttributesField{traits{name: "compute_attributes", key: "compute_attributes", isBlock: true, doc: "The profile on each compute resource. " +
			"Foreman cannot delete these, so removing a block empties its attributes. Compute resources that never had a block here are left alone."}},
	},
	check: func(config values, diags *diag.Diagnostics) {
		var seen []foreman.ID
		for i, block := range elementsOf(config["compute_attributes"]) {
			if id := resourceOf(block); id != 0 && slices.Contains(seen, id) {
				diags.AddAttributeError(path.Root("compute_attributes").AtListIndex(i), "Two blocks for compute resource "+id.String(), "Merge them into one.")
			}
			seen = append(seen, resourceOf(block))
		}
	},
})

var image = declare(kind{
	name: "image", noun: "image", route: "images", wrapper: "image",
	doc:    "Registers an image that a compute resource holds, for VMs to be cloned from. Destroying it leaves the image itself alone.",
	owners: []owner{{attribute: "compute_resource_id", kind: computeResource}},
	fields: []field{
		text("name", "The image's name.").required(),
		text("uuid", "What the compute resource calls the image: a path on libvirt, a template on VMware, an id elsewhere.").required(),
		reference("operatingsystem_id", "Its operating system.").required(),
		reference("architecture_id", "Its architecture.").required(),
		text("username", "The account with which Foreman logs in to finish a new VM.").required(),
		secret("password_wo", "password", "The account's password.").orNone(),
		flag("user_data", "Whether a new VM is set up by cloud-init and not by SSH. Foreman does not show this for libvirt.").shownIfPresent(),
	},
})
