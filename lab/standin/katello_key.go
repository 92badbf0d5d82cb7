package standin

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

const keyColumns = "organization_id name description unlimited_hosts max_hosts release_version service_level purpose_role purpose_usage"

func init() {
	declareKatello(katelloKind{
		kind: kind{
			route: activationKeys, name: "activation_key", columns: words(keyColumns + " auto_attach"), links: words(hostCollections),
			defaults: object{"unlimited_hosts": true, "auto_attach": true}, integers: words("max_hosts"),
			required: words("organization_id name"), unique: words("name"), uniqueWithin: words("organization_id"),
			prepare: prepareKey, saved: linkKeyToViews, destroy: destroyKey,
			validate: func(c *call, draft, old *record, found *problems) {
				found.addIf(strings.Contains(draft.text("name"), ","), "name", "cannot contain commas")
				checkLimit(c, draft, old, found)
			},
		},
		collections: words("activation_keys organizations/:organization_id/activation_keys"), members: words("activation_keys"),
		searched: words("name description organization_id"), view: (*call).keyView,
	})
	for method, change := range map[string]func(held, given []int) []int{
		"POST": func(held, given []int) []int { return append(withoutAll(held, given), given...) }, "PUT": withoutAll,
	} {
		handleMember(method+" activation_keys/:id/host_collections", "edit_activation_keys", activationKeys, func(c *call, r *record) *reply {
			given := asIDs(c.body["host_collection_ids"])
			if refusal := c.checkIDs(hostCollections, given); refusal != nil {
				return refusal
			}
			c.setLinks(r, hostCollections, change(c.linkedIDs(r, hostCollections), given))
			return c.katelloShow(r)
		})
	}
	handleMember("PUT activation_keys/:id/content_override", "edit_activation_keys", activationKeys, (*call).overrideContent)

	declareKatello(katelloKind{
		kind: kind{
			route: hostCollections, name: "host_collection", columns: words("organization_id name description unlimited_hosts max_hosts"),
			defaults: object{"unlimited_hosts": true}, integers: words("max_hosts"),
			required: words("organization_id name"), unique: words("name"), uniqueWithin: words("organization_id"),
			prepare: prepareHostCollection, validate: checkLimit,
		},
		collections: words("host_collections organizations/:organization_id/host_collections"), members: words("host_collections"),
		deleted: success(object{}), searched: words("name organization_id"),
		view: func(c *call, r *record) object {
			members := filtered(asIDs(r.get("host_ids")), c.hasHost)
			return c.columnsOf(r, "organization_id name description unlimited_hosts max_hosts").without("organization").
				with(object{"host_ids": append([]int{}, members...), "total_hosts": len(members)})
		},
	})
}

func withoutAll(ids, unwanted []int) []int {
	return filtered(ids, func(id int) bool { return !slices.Contains(unwanted, id) })
}

func (c *call) hasHost(id int) bool {
	return slices.ContainsFunc(c.hosts.sorted, func(h *host) bool { return h.id == id })
}

// applyLimit lets unlimited_hosts win over max_hosts.
func applyLimit(draft *record, in object) {
	if asBool(in["unlimited_hosts"]) {
		draft.set("max_hosts", nil)
	} else if in["max_hosts"] != nil {
		draft.set("unlimited_hosts", false)
	}
}

func checkLimit(_ *call, draft, _ *record, found *problems) {
	found.addIf(!draft.flag("unlimited_hosts") && draft.get("max_hosts") == nil, "max_hosts", "cannot be nil")
}

func prepareHostCollection(c *call, draft, _ *record, in object) *reply {
	applyLimit(draft, in)
	if in["host_ids"] == nil {
		return nil
	}
	ids := asIDs(in["host_ids"])
	if len(filtered(ids, c.hasHost)) < len(ids) {
		return c.katelloError(http.StatusNotFound, "Couldn't find all Host::Manageds with 'id'")
	}
	draft.set("host_ids", ids)
	return nil
}

// prepareKey reads the forms that this release takes, and ignores the others.
func prepareKey(c *call, draft, _ *record, in object) *reply {
	applyLimit(draft, in)
	var placed []*record
	labels, hasLabels := in["content_view_environments"].([]any)
	switch {
	case c.katelloAtLeast(4, 15) && in["content_view_environment_ids"] != nil:
		placed = mapped(asIDs(in["content_view_environment_ids"]), func(id int) *record { return c.find(viewEnvironments, id) })
	case c.katelloAtLeast(4, 15) && hasLabels:
		placed = mapped(labels, func(label any) *record {
			return first(c.where(viewEnvironments, "label", label), func(r *record) bool { return !r.differs(draft, "organization_id") })
		})
	case c.katelloAtLeast(5, 0), !in.has("content_view_id") && !in.has("environment_id"):
		return nil
	case in["content_view_id"] != nil || in["environment_id"] != nil:
		placed = []*record{c.viewEnvironment(asInt(in["content_view_id"]), asInt(in["environment_id"]))}
	}
	if slices.Contains(placed, nil) {
		return c.katelloError(http.StatusUnprocessableEntity, "No content view environments found")
	}
	if len(placed) > 1 && !c.katelloAtLeast(4, 20) {
		return c.raised("Assigning an activation key to multiple content view environments is not enabled. " +
			"To enable, set the allow_multiple_content_views setting.")
	}
	draft.set("view_environment_ids", idsOf(placed))
	return nil
}

func linkKeyToViews(c *call, r *record, _ bool) *reply {
	c.setLinks(r, viewEnvironments, asIDs(r.get("view_environment_ids")))
	return nil
}

func overridesOf(key *record) map[string]string {
	overrides, _ := key.get("overrides").(map[string]string)
	return overrides
}

func (c *call) keyView(r *record) object {
	placed, overrides := c.linked(r, viewEnvironments), overridesOf(r)
	view := c.columnsOf(r, keyColumns).with(object{
		"host_collections": allInBrief(c.linked(r, hostCollections), "id name"),
		"content_overrides": mapped(slices.Sorted(maps.Keys(overrides)), func(label string) object {
			return object{"content_label": label, "name": "enabled", "value": overrides[label]}
		}),
	})
	if !c.katelloAtLeast(4, 19) {
		view["auto_attach"] = r.get("auto_attach")
	}
	if !c.katelloAtLeast(5, 0) {
		only := first(placed, func(*record) bool { return len(placed) == 1 })
		view["content_view_id"], view["environment_id"] = only.get("content_view_id"), only.get("lifecycle_environment_id")
	}
	if c.katelloAtLeast(4, 15) {
		view["content_view_environments"] = mapped(placed, func(each *record) object {
			return object{
				"label": each.get("label"), "lifecycle_environment": inBrief(c.related(each, "lifecycle_environment_id"), "id name label"),
				"content_view": asObject(inBrief(c.related(each, "content_view_id"), "id name label")).with(object{"content_view_environment_id": each.id}),
			}
		})
	}
	return view
}

func (c *call) overrideContent(key *record) *reply {
	overrides := map[string]string{}
	maps.Copy(overrides, overridesOf(key))
	known := slices.Concat(mapped(c.all(repositories), c.contentLabel), mapped(c.all(repositorySets), func(r *record) string { return r.text("label") }))
	for _, in := range asObjects(c.body["content_overrides"]) {
		switch label := asText(in["content_label"]); {
		case !slices.Contains(known, label):
			return c.badRequest("Content label(s) %q were not found in the Organization %q", label, c.related(key, "organization_id").label())
		case asBool(in["remove"]):
			delete(overrides, label)
		case asBool(in["value"]):
			overrides[label] = "1"
		default:
			overrides[label] = "0"
		}
	}
	key.set("overrides", overrides)
	return c.katelloShow(key)
}

func destroyKey(c *call, key *record) *reply {
	for _, owner := range slices.Concat(c.all("hostgroups"), mapped(c.hosts.sorted, func(h *host) *record { return h.record })) {
		if slices.Contains(keyNames(owner.parameters), key.label()) {
			return c.raised("This activation key is associated to one or more Hosts/Hostgroups. "+
				"Search and unassociate Hosts/Hostgroups using params.kt_activation_keys ~ %q before deleting.", key.label())
		}
	}
	return c.finished(c.syncTask("ActivationKey::Destroy", "Delete Activation Key", key, func(c *call) { c.remove(key) }))
}
