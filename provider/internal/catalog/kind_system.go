package catalog

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

// osFamily knows the spelling of every family of Foreman's core.
func osFamily(name, doc string) *scalar[string] {
	return text(name, doc+", such as `Debian`, `Redhat` or `Suse`.").cleanedBy(spelledAs([]string{
		"AIX", "Altlinux", "Archlinux", "Coreos", "Debian", "Fcos", "Freebsd", "Gentoo", "Junos",
		"NXOS", "Rancheros", "Redhat", "Rhcos", "Solaris", "Suse", "VRP", "Windows", "Xenserver",
	}))
}

func operatingSystemLinks() *linksField {
	return links("operatingsystem_ids", "operatingsystems", "The operating systems that may use it.")
}

var architecture = declare(kind{
	name: "architecture", noun: "architecture", route: "architectures", wrapper: "architecture",
	doc: "A processor architecture. A new Foreman already has `x86_64`: look that up with the data source.",
	fields: []field{
		text("name", "The architecture's name, such as `aarch64`.").required().checkedBy(oneWord),
		operatingSystemLinks(),
	},
})

var medium = declare(kind{
	name: "media", noun: "installation medium", route: "media", wrapper: "medium", taxonomies: true,
	doc: "An installation medium: the mirror that an installer reads. Destroying it takes it from the hosts and host groups that use it.",
	fields: []field{
		text("name", "The medium's name.").required(),
		endpoint("path", "The mirror's URL, which may hold `$arch`, `$major`, `$minor`, `$version` and `$release`. No two media may share one.").
			required().checkedBy(withScheme("http", "https", "ftp", "nfs")),
		osFamily("os_family", "The family of its operating systems"),
		operatingSystemLinks().filledByPeer(),
	},
})

var model = declare(kind{
	name: "model", noun: "hardware model", route: "models", wrapper: "model",
	doc: "A hardware model.",
	fields: []field{
		text("name", "The model's name.").required(),
		text("info", "Notes about it."),
		text("vendor_class", "The class that a SPARC machine reports."),
		text("hardware_model", "The class of a SPARC machine's processor."),
	},
})

var operatingSystem = declare(kind{
	name: "operatingsystem", noun: "operating system", route: "operatingsystems", wrapper: "operatingsystem",
	doc:     "One release of an operating system, with what it may be installed from. `foreman_defaulttemplate` picks among its templates.",
	findBy:  []string{"title", "name", "major", "minor"},
	namedBy: []string{"name", "major", "minor"},
	fields: []field{
		text("name", "The system's name, such as `Debian`.").required().checkedBy(oneWord),
		text("major", "The major version.").required(),
		text("minor", "The minor version."),
		text("description", "A title to show in place of the name and version."),
		text("title", "The description, or else the name and version, as in `Debian 12`.").computed().follows("name", "major", "minor", "description"),
		osFamily("family", "The family, which Foreman otherwise guesses from the name").filled().follows("name"),
		text("release_name", "The code name, such as `bookworm`. The Debian family needs one.").
			cleanedBy(func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }),
		suggested("password_hash", "How root passwords are hashed", "SHA512", "SHA256", "Base64", "Base64-Windows").defaults("SHA512"),
		links("architectures", "architectures", "The ids of its architectures.").as("architecture_ids"),
		links("media", "media", "The ids of its installation media.").as("medium_ids"),
		links("partitiontables", "ptables", "The ids of its partition tables.").as("ptable_ids").filledByPeer(),
		links("provisioning_templates", "provisioning_templates", "The ids of its provisioning templates.").as("provisioning_template_ids").filledByPeer(),
		parameters(),
	},
	check: func(config values, diags *diag.Diagnostics) {
		if strings.EqualFold(native[string](config["family"]), "Debian") && config["release_name"].IsNull() {
			diags.AddAttributeError(path.Root("release_name"), "release_name is not set", `The Debian family needs the release's code name, such as "bookworm".`)
		}
	},
})
