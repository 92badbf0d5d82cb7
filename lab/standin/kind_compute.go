package standin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func init() {
	declare(kind{
		route: "compute_resources", name: "compute_resource", taxable: true, children: words("images compute_attributes"),
		columns:  words("name description url provider user password http_proxy_id display_type set_console_password datacenter server caching_enabled"),
		defaults: object{"display_type": "vnc", "set_console_password": true, "caching_enabled": true},
		hidden:   words("user password http_proxy_id display_type datacenter server caching_enabled"),
		verbatim: words("password"), required: words("name"), unique: words("name"),
		brief:    words("id name provider provider_friendly_name"),
		prepare:  prepareComputeResource,
		validate: validateComputeResource,
		index: func(_ *call, r *record, view object) {
			backend := backendOf(r)
			view.with(r.columns.pick(backend.shownColumns...))["provider_friendly_name"] = backend.friendlyName
		},
		destroy: func(c *call, r *record) *reply {
			view := c.showView(r)
			emptyLists("images", "compute_attributes", "locations", "organizations")(c, r, view)
			return cmp.Or(c.delete(r), success(view))
		},
	})
	declare(kind{
		route: "images", name: "image", paths: []string{"/api/compute_resources/:compute_resource_id/images"},
		columns:  words("name uuid username password user_data iam_role operatingsystem_id compute_resource_id architecture_id"),
		defaults: object{"user_data": false}, hidden: words("password user_data iam_role"), verbatim: words("password"),
		required: words("name username uuid operatingsystem_id architecture_id"), ownedBy: words("compute_resource_id operatingsystem_id architecture_id"),
		unique: words("name uuid"), uniqueWithin: words("compute_resource_id"),
		index: func(c *call, image *record, view object) {
			if c.related(image, "compute_resource_id").get("provider") != libvirtProvider {
				view["user_data"] = image.get("user_data")
			}
		},
	})
	declare(kind{
		route: "compute_profiles", name: "compute_profile", children: words("compute_attributes"),
		columns: words("name"), required: words("name"), unique: words("name"),
	})
	declare(kind{
		route: "compute_attributes", name: "compute_attribute", permission: "compute_profiles", actions: words("index show create update"),
		paths: []string{
			"/api/compute_profiles/:compute_profile_id/compute_resources/:compute_resource_id/compute_attributes",
			"/api/compute_resources/:compute_resource_id/compute_profiles/:compute_profile_id/compute_attributes",
			"/api/compute_profiles/:compute_profile_id/compute_attributes",
			"/api/compute_resources/:compute_resource_id/compute_attributes",
		},
		columns: words("name compute_profile_id compute_resource_id"), readOnly: words("name"),
		required: words("compute_profile_id compute_resource_id"), ownedBy: words("compute_profile_id compute_resource_id"),
		brief: words("id name compute_resource_id compute_resource_name provider_friendly_name compute_profile_id " +
			"compute_profile_name vm_attrs attributes"),
		prepare: func(c *call, draft, _ *record, in object) *reply {
			if in.has("vm_attrs") {
				draft.set("vm_attrs", asObject(in["vm_attrs"]))
			}
			cpus, bytes := backendOf(c.related(draft, "compute_resource_id")).size(asObject(draft.get("vm_attrs")))
			draft.set("name", fmt.Sprintf("%d CPUs and %s memory", cpus, humanSize(bytes)))
			return nil
		},
		validate: func(c *call, draft, _ *record, found *problems) {
			if c.taken(draft, "compute_profile_id", "compute_resource_id") {
				found.add("compute_profile_id", isTaken)
				found.add("compute_resource_id", isTaken)
			}
		},
		index: func(c *call, r *record, view object) {
			backend, attributes := backendOf(c.related(r, "compute_resource_id")), object{}.with(asObject(r.get("vm_attrs")))
			view.with(object{"vm_attrs": attributes, "attributes": backend.normalize(attributes), "provider_friendly_name": backend.friendlyName})
		},
	})
}

func prepareComputeResource(_ *call, draft, _ *record, _ object) *reply {
	for provider := range backends {
		if strings.EqualFold(provider, draft.text("provider")) {
			draft.set("provider", provider)
		}
	}
	draft.set("url", nullable(strings.TrimSuffix(cmp.Or(draft.text("server"), draft.text("url")), "/")))
	draft.set("display_type", strings.ToLower(draft.text("display_type")))
	return nil
}

func validateComputeResource(_ *call, draft, old *record, found *problems) {
	found.addIf(old != nil && draft.differs(old, "provider"), "provider", "cannot be changed")
	found.addIf(blank(draft.get("provider")), "provider", isBlank)
	found.addIf(backends[draft.text("provider")] == nil, "provider", isNotListed)
	found.addIf(blank(draft.get("url")), "url", isBlank)
	found.addIf(draft.get("provider") == vmwareProvider && blank(draft.get("password")), "password", isBlank)
	found.addIf(!slices.Contains(words("vnc spice vmrc"), draft.text("display_type")), "display_type", isNotListed)
}

func humanSize(bytes int) string {
	if bytes >= gibibyte {
		return fmt.Sprintf("%.3g GB", float64(bytes)/gibibyte)
	}
	return fmt.Sprintf("%d MB", bytes/mebibyte)
}
