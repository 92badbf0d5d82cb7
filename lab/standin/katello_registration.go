package standin

import (
	"slices"
	"strings"
)

// keyNames are those in a parameter kt_activation_keys, which may be nil.
func keyNames(parameters []*parameter) []string {
	if named := parameterNamed(parameters, "kt_activation_keys"); named != nil {
		return strings.Split(asText(named.value), ",")
	}
	return nil
}

// registerWithKeys stands for subscription-manager, which a stock template runs before it reports, and the lab's machines lack.
// The keys' views and collections replace the host's. With a key that does not exist, the host stays unregistered.
func (c *call) registerWithKeys(h *host) *host {
	keys := mapped(keyNames(c.allParameters(h)), func(name string) *record {
		return first(c.where(activationKeys, "name", name), func(key *record) bool { return !key.differs(h.record, "organization_id") })
	})
	if len(keys) == 0 || slices.Contains(keys, nil) {
		return h
	}
	facet := h.content.copy()
	facet.keyIDs, facet.placed = idsOf(keys), nil
	for _, key := range keys {
		facet.placed = append(facet.placed, withoutAll(c.linkedIDs(key, viewEnvironments), facet.placed)...)
	}
	for _, collection := range c.all(hostCollections) {
		members := withoutItem(asIDs(collection.get("host_ids")), h.id)
		if slices.ContainsFunc(keys, func(key *record) bool { return c.isLinked(key, collection) }) {
			members = append(members, h.id)
		}
		collection.set("host_ids", members)
	}
	registered := *h
	registered.content = &facet
	c.hosts.store(&registered)
	return &registered
}

func (c *call) addSubscriptionFacet(view object, h *host) {
	if ids := h.content.copy().keyIDs; ids != nil {
		keys := mapped(ids, func(id int) *record { return c.find(activationKeys, id) })
		view["subscription_facet_attributes"] = object{"id": h.id, "activation_keys": allInBrief(withoutItem(keys, nil), "id name")}
	}
}
