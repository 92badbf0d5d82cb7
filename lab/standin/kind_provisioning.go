package standin

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func init() {
	declare(kind{
		route: "architectures", name: "architecture", links: words("operatingsystems"), children: words("images"),
		columns: words("name"), required: words("name"), unique: words("name"),
	})
	declare(kind{
		route: "models", name: "model",
		columns: words("name info vendor_class hardware_model"), required: words("name"), unique: words("name"),
		index: countHosts,
	})
	declare(kind{
		route: "media", name: "medium", taxable: true, links: words("operatingsystems"),
		columns: words("name path media_path config_path image_path os_family"), hidden: words("media_path config_path image_path"),
		required: words("name path"), unique: words("name path"),
		validate: func(_ *call, draft, _ *record, found *problems) {
			found.addIf(!hasScheme(draft.text("path"), "http", "https", "ftp", "nfs"),
				"path", "URL must be valid and schema must be one of http, https, ftp, and nfs")
		},
	})
	declare(kind{
		route: "operatingsystems", name: "operatingsystem",
		links: words("media architectures ptables provisioning_templates"), children: words("os_default_templates images"),
		columns:  words("name major minor description family release_name password_hash title"),
		defaults: object{"minor": "", "password_hash": "SHA512"},
		readOnly: words("title"), brief: words("id name title"),
		parameters: &parameterLevel{"os_parameters_attributes", "operating system", 50},
		prepare:    prepareOperatingSystem,
		validate:   validateOperatingSystem,
		saved:      addInitialTemplate,
		row:        func(_ *call, _ *record, row object) { row.without("family")["nameindicator"] = nil },
	})
}

func prepareOperatingSystem(_ *call, draft, _ *record, _ object) *reply {
	version := strings.TrimSuffix(draft.text("major")+"."+draft.text("minor"), ".")
	draft.set("title", cmp.Or(draft.text("description"), strings.TrimSpace(draft.text("name")+" "+version)))
	draft.set("minor", draft.text("minor"))
	for family, names := range familyNames {
		if draft.get("family") == nil && names.MatchString(draft.text("name")) {
			draft.set("family", family)
		}
	}
	if name := draft.text("release_name"); name != "" {
		draft.set("release_name", strings.ToLower(name))
	}
	return nil
}

// familyNames are the commonest names from which Foreman guesses a family.
var familyNames = map[string]*regexp.Regexp{
	"Debian": regexp.MustCompile(`(?i)^(debian|ubuntu)`),
	"Redhat": regexp.MustCompile(`(?i)^(redhat|centos|fedora|almalinux|rocky)`),
}

func validateOperatingSystem(c *call, draft, _ *record, found *problems) {
	_, err := strconv.ParseFloat(draft.text("major"), 64)
	found.addIf(err != nil, "major", "is not a number")
	found.addIf(blank(draft.get("major")), "major", "Operating System version is required")
	found.addIf(blank(draft.get("name")), "name", isBlank)
	found.addIf(c.taken(draft, "name", "major", "minor"), "name", "Operating system version already exists")
	found.addIf(blank(draft.get("password_hash")), "password_hash", isNotListed)
	found.addIf(draft.get("family") == "Debian" && blank(draft.get("release_name")), "release_name", isBlank)
	found.addIf(blank(draft.get("title")), "title", isBlank)
	found.addIf(c.taken(draft, "title"), "title", isTaken)
}

func hasScheme(url string, schemes ...string) bool {
	scheme, _, found := strings.Cut(url, "://")
	return found && slices.Contains(schemes, strings.ToLower(scheme))
}

func addInitialTemplate(c *call, system *record, isNew bool) *reply {
	template := c.find("provisioning_templates", initialTemplateID)
	if !isNew || template == nil {
		return nil
	}
	return c.setDefaultTemplate(system, template)
}

func (c *call) setDefaultTemplate(system, template *record) *reply {
	c.link(system, template)
	_, refusal := c.create("os_default_templates", object{
		"operatingsystem_id": system.id, "provisioning_template_id": template.id, "template_kind_id": template.get("template_kind_id"),
	})
	return refusal
}
