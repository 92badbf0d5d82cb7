package standin

import (
	"net/http"
	"slices"
)

const credentialColumns = "gpg_key_id ssl_ca_cert_id ssl_client_cert_id ssl_client_key_id"

func credentialTargets() map[string]string {
	targets := map[string]string{}
	for _, column := range words(credentialColumns) {
		targets[column] = credentials
	}
	return targets
}

func init() {
	declareKatello(katelloKind{
		kind: kind{
			route: products, name: "product", columns: words("organization_id name label description sync_plan_id redhat " + credentialColumns),
			defaults: object{"redhat": false}, readOnly: words("redhat"), required: words("organization_id name"), targets: credentialTargets(),
			unique: words("name label"), uniqueWithin: words("organization_id"),
			prepare: prepareProduct, validate: checkLabel, destroy: destroyProduct,
		},
		collections: words("products organizations/:organization_id/products"), members: words("products"),
		searched: words("name label description organization_id redhat"),
		view: func(c *call, r *record) object {
			own := c.libraryRepositories(r)
			return c.columnsOf(r, "organization_id name label description sync_plan_id redhat "+credentialColumns).with(object{
				"repository_count": len(own), "repositories": allInBrief(own, "id name"),
			})
		},
	})
	declareKatello(katelloKind{
		kind: kind{
			route: credentials, name: "content_credential", columns: words("organization_id name content_type content"), verbatim: words("content"),
			required: words("organization_id name content_type content"), unique: words("name"), uniqueWithin: words("organization_id"),
			validate: func(_ *call, draft, _ *record, found *problems) {
				found.addIf(!slices.Contains(words("gpg_key cert"), draft.text("content_type")), "content_type", "must be gpg_key or cert")
			},
			destroy: func(c *call, r *record) *reply {
				if slices.ContainsFunc(slices.Concat(c.all(products), c.all(repositories)), func(user *record) bool { return user.refersTo(r) != "" }) {
					return c.raised("Cannot delete record because of dependent products")
				}
				return nil
			},
		},
		collections: words("content_credentials"), members: words("content_credentials"), createdStatus: http.StatusOK, deleted: success(object{}),
		searched: words("name organization_id"),
		view:     func(c *call, r *record) object { return c.columnsOf(r, "organization_id name content_type content") },
	})
}

func (c *call) libraryRepositories(product *record) []*record {
	return filtered(c.where(repositories, "product_id", product.id), func(r *record) bool { return r.get("library_instance_id") == nil })
}

// prepareProduct also hands a changed credential down to the product's repositories.
func prepareProduct(c *call, draft, old *record, in object) *reply {
	if old.flag("redhat") {
		draft.columns = old.draft().columns.with(draft.columns.pick("sync_plan_id"))
	}
	for _, column := range words(credentialColumns) {
		if old != nil && draft.differs(old, column) {
			for _, r := range c.libraryRepositories(old) {
				r.set(column, draft.get(column))
			}
		}
	}
	return fillLabel(c, draft, old, in)
}

func destroyProduct(c *call, r *record) *reply {
	switch {
	case r.flag("redhat"):
		return c.raised("Cannot delete Red Hat product: %s", r.label())
	case len(c.where(repositories, "product_id", r.id)) > len(c.libraryRepositories(r)):
		return c.raised("Cannot delete product with repositories published in a content view.  Product: %s", r.label())
	}
	return c.asyncTask("Product::Destroy", "Delete Product", r, func(c *call) { c.removeWithContent(r) })
}
