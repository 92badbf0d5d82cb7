package catalog

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

// osFamily normalizes the letter case of every family that Foreman has without plugins.
func osFamily(name, doc string) *record.Scalar[string] {
	return record.String(name, doc+", such as `Debian`, `Redhat` or `Suse`.").NormalizedBy(record.SpelledAs(
		"AIX", "Altlinux", "Archlinux", "Coreos", "Debian", "Fcos", "Freebsd", "Gentoo", "Junos",
		"NXOS", "Rancheros", "Redhat", "Rhcos", "Solaris", "Suse", "VRP", "Windows", "Xenserver",
	))
}

func operatingSystemLinks() *record.LinksField {
	return record.Links("operatingsystem_ids", "operatingsystems", "The operating systems that may use it.")
}

var architecture = record.Declare(record.Kind{
	Name: "architecture", Noun: "architecture", Route: "architectures", Wrapper: "architecture",
	OnPlan:      planSystemEdit,
	Description: "A processor architecture. A new Foreman already has `x86_64`: look that up with the data source.",
	Fields: []record.Field{
		record.String("name", "The architecture's name, such as `aarch64`.").Required().ValidatedBy(shared.ParseName),
		operatingSystemLinks(),
	},
})

var medium = record.Declare(record.Kind{
	Name: "media", Noun: "installation medium", Route: "media", Wrapper: "medium", Taxonomies: true,
	OnPlan:      planSystemEdit,
	Description: "An installation medium: the mirror that an installer reads. Destroying it removes it from the hosts and host groups that use it.",
	Fields: []record.Field{
		record.String("name", "The medium's name.").Required(),
		record.URL("path", "The mirror's URL, which may contain `$arch`, `$major`, `$minor`, `$version` and `$release`. "+
			"No two media may share one.").
			Required().ValidatedBy(shared.ParseURLWithScheme("http", "https", "ftp", "nfs")),
		osFamily("os_family", "The family of its operating systems"),
		operatingSystemLinks().ComputedByOldProvider(),
	},
})

var model = record.Declare(record.Kind{
	Name: "model", Noun: "hardware model", Route: "models", Wrapper: "model",
	Description: "A hardware model.",
	Fields: []record.Field{
		record.String("name", "The model's name.").Required(),
		record.LongString("info", "Notes about it."),
		record.String("vendor_class", "The class that a SPARC machine reports."),
		record.String("hardware_model", "The class of a SPARC machine's processor."),
	},
})

var operatingSystem = record.Declare(record.Kind{
	Name: "operatingsystem", Noun: "operating system", Route: "operatingsystems", Wrapper: "operatingsystem",
	OnPlan:      planSystemEdit,
	Description: "One release of an operating system, with what it may be installed from. `foreman_defaulttemplate` picks among its templates.",
	FindBy:      []string{"title", "name", "major", "minor"},
	NamedBy:     []string{"name", "major", "minor"},
	Fields: []record.Field{
		record.String("name", "The system's name, such as `Debian`.").Required().ValidatedBy(shared.ParseName),
		record.ShortString("major", "The major version.", 5).Required().
			ValidatedBy(matching(`[+-]?\d*\.?\d+`, "write the major version as a number, such as 9 or 24.04")),
		record.ShortString("minor", "The minor version.", 16).
			ValidatedBy(matching(`\d+(\.\d+)*`, "write the minor version as numbers with dots between them, such as 4 or 9.2009")),
		record.String("description", "A title to show in place of the name and version."),
		record.String("title", "The description, or else the name and version, as in `Debian 12`.").
			ReadOnly().DerivedFrom("name", "major", "minor", "description").KeptIf(keepsDescription),
		osFamily("family", "The family, which Foreman otherwise guesses from the name").ComputedKeepOnRemove().DerivedFrom("name").
			KeptIf(func(prior, _ record.Values) bool { return prior.IsSet("family") }),
		record.String("release_name", "The code name, such as `bookworm`. The Debian family needs one.").
			NormalizedBy(func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }),
		record.OpenChoice("password_hash", "How root passwords are hashed", "SHA512", "SHA256", "Base64", "Base64-Windows").Default("SHA512"),
		record.Links("architectures", "architectures", "The ids of its architectures.").APIKey("architecture_ids"),
		record.Links("media", "media", "The ids of its installation media.").APIKey("medium_ids"),
		record.Links("partitiontables", "ptables", "The ids of its partition tables.").APIKey("ptable_ids").ComputedByOldProvider(),
		record.Links("provisioning_templates", "provisioning_templates", "The ids of its provisioning templates.").
			APIKey("provisioning_template_ids").ComputedByOldProvider(),
		record.Parameters(),
	},
	Validate: func(config record.Values, diags *diag.Diagnostics) {
		if strings.EqualFold(config.Text("family"), "Debian") && config["release_name"].IsNull() {
			diags.AddAttributeError(path.Root("release_name"), "release_name is not set",
				`The Debian family needs the release's code name, such as "bookworm".`)
		}
	},
})

func keepsDescription(prior, planned record.Values) bool {
	return prior.IsFilledIn("description") && planned["description"].Equal(prior["description"])
}
