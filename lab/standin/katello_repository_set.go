package standin

import (
	"cmp"
	"net/http"
	"strings"
)

// RepositorySet is content that a Red Hat subscription offers.
type RepositorySet struct {
	Product, Name, Label string
	// Path may hold $releasever and $basearch.
	Path string
}

func init() {
	paths := words("repository_sets products/:product_id/repository_sets")
	declareKatello(katelloKind{
		kind:        kind{route: repositorySets, name: "repository_set", permission: products, columns: words("organization_id product_id name label path")},
		collections: paths, members: paths, only: "index show", searched: words("name label"), narrowed: words("product_id"),
		view: func(c *call, r *record) object {
			return object{
				"id": asText(r.id), "name": r.get("name"), "label": r.get("label"), "contentUrl": r.get("path"), "type": "yum", "vendor": "Red Hat",
				"product": inBrief(c.related(r, "product_id"), "id name"),
				"repositories": mapped(c.enabledFrom(r), func(enabled *record) object {
					return object{"id": enabled.id, "name": enabled.get("name"), "arch": enabled.get("arch"), "releasever": enabled.get("minor")}
				}),
			}
		},
	})
	for _, path := range paths {
		handleMember("PUT "+path+"/:id/enable", "edit_products", repositorySets, (*call).enableRepository)
		handleMember("PUT "+path+"/:id/disable", "edit_products", repositorySets, (*call).disableRepository)
	}
}

// ImportManifest gives the first organization the products and repository sets of a Red Hat subscription.
func (s *Server) ImportManifest(sets ...RepositorySet) {
	s.runAsAdmin(func(c *call) {
		for _, set := range sets {
			product := c.findBy(products, "name", set.Product)
			if product == nil {
				product = c.insertSeed(products, 0, object{
					"organization_id": organizationID, "name": set.Product, "label": labelFrom(set.Product), "redhat": true,
				})
			}
			c.insertSeed(repositorySets, 0, object{
				"organization_id": organizationID, "product_id": product.id, "name": set.Name, "label": set.Label, "path": set.Path,
			})
		}
	})
}

func (c *call) enabledFrom(set *record) []*record {
	return filtered(c.libraryRepositories(c.related(set, "product_id")), func(r *record) bool { return r.text("content_id") == asText(set.id) })
}

// enabledAs is the repository of a set with the request's substitutions, or nil.
func (c *call) enabledAs(set *record) *record {
	return first(c.enabledFrom(set), func(r *record) bool {
		return r.text("minor") == c.param("releasever") && r.text("arch") == cmp.Or(c.param("basearch"), "noarch")
	})
}

func (c *call) enableRepository(set *record) *reply {
	path, name := set.text("path"), strings.NewReplacer("(", "", ")", "").Replace(set.text("name"))
	for _, variable := range words("basearch releasever") {
		switch needed, given := strings.Contains(path, "$"+variable), c.param(variable); {
		case needed && given == "":
			return c.katelloError(http.StatusUnprocessableEntity, "Missing arguments "+variable+" for "+path)
		case !needed && given != "":
			return c.katelloError(http.StatusUnprocessableEntity,
				variable+" cannot be specified for "+set.label()+" as that information is not substitutable in "+path)
		case needed:
			path, name = strings.ReplaceAll(path, "$"+variable, given), name+" "+given
		}
	}
	if c.enabledAs(set) != nil {
		return c.katelloError(http.StatusConflict, "The repository is already enabled")
	}
	enabled := c.insertSeed(repositories, 0, object{
		"product_id": set.get("product_id"), "name": name, "label": labelFrom(name), "content_type": "yum", "unprotected": false,
		"url": "https://cdn.redhat.com" + path, "content_id": asText(set.id), "content_label": set.get("label"),
		"arch": cmp.Or(c.param("basearch"), "noarch"), "minor": nullable(c.param("releasever")), "download_policy": "on_demand",
	})
	c.fillRepository(enabled, c.related(set, "product_id"))
	return c.finished(c.syncTask("RepositorySet::EnableRepository", "Enable", enabled, func(*call) {}))
}

func (c *call) disableRepository(set *record) *reply {
	enabled := c.enabledAs(set)
	if enabled == nil {
		return c.katelloError(http.StatusNotFound, "Repository not found")
	}
	if refusal := c.refuseIfPublished(enabled); refusal != nil {
		return refusal
	}
	return c.finished(c.syncTask("RepositorySet::DisableRepository", "Disable", enabled, func(c *call) { c.removeRepository(enabled) }))
}
