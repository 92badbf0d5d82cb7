package standin

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// rootColumns are shared by a repository and its copies in versions and environments.
const rootColumns = "name label description content_type url arch unprotected checksum_type download_policy mirroring_policy verify_ssl_on_sync " +
	"upstream_username docker_upstream_name deb_releases deb_components deb_architectures ansible_collection_requirements " +
	"http_proxy_policy http_proxy_id retain_package_versions_count metadata_expire " + credentialColumns

const (
	rootLists           = "include_tags exclude_tags ignorable_content os_versions"
	distributionColumns = "distribution_bootable distribution_family distribution_version distribution_arch distribution_variant"
	placeColumns        = "organization_id library_instance_id content_view_id content_view_version_id environment_id"
)

func init() {
	targets := credentialTargets()
	targets["library_instance_id"], targets["environment_id"] = repositories, lifecycles
	declareKatello(katelloKind{
		kind: kind{
			route: repositories, name: "repository", permission: products, targets: targets,
			columns:  words("product_id upstream_password download_concurrency " + rootColumns + " " + placeColumns),
			readOnly: words(placeColumns), required: words("name product_id"),
			integers: words("download_concurrency retain_package_versions_count metadata_expire"),
			verbatim: words("upstream_password ansible_collection_requirements"),
			defaults: object{"unprotected": true, "verify_ssl_on_sync": true, "arch": "noarch", "http_proxy_policy": "global_default_http_proxy"},
			prepare:  prepareRepository, validate: validateRepository, destroy: destroyRepository,
		},
		collections: words("repositories products/:product_id/repositories organizations/:organization_id/repositories"),
		members:     words("repositories"), fixed: words("product_id content_type label"),
		searched: words("id name label description product_id content_type content_label download_policy " + distributionColumns),
		narrowed: words("product_id content_type content_view_id content_view_version_id environment_id"),
		listed: func(c *call, r *record) bool {
			return r.get("library_instance_id") == nil || c.param("content_view_id")+c.param("content_view_version_id")+c.param("environment_id") != ""
		},
		view: (*call).repositoryView,
	})
	handleMember("POST repositories/:id/sync", "sync_products", repositories, (*call).syncRepository)
	handleMember("POST products/:id/sync", "sync_products", products, func(c *call, r *record) *reply {
		synced := filtered(c.libraryRepositories(r), func(r *record) bool { return !blank(r.get("url")) })
		if len(synced) == 0 {
			return c.katelloError(http.StatusUnprocessableEntity, "Unable to synchronize any repository.")
		}
		task := c.startTask("BulkAction", "", r, func(*call) {
			for _, each := range synced {
				readTreeInfo(each)
			}
		})
		task.Label, task.action, task.input = "Actions::BulkAction", "Bulk action", object{"target_ids": idsOf(synced)}
		return c.accepted(task)
	})
}

var urlWithUser = regexp.MustCompile(`^\w+://[^/]*@`)

func prepareRepository(c *call, draft, old *record, in object) *reply {
	contentType := draft.text("content_type")
	switch {
	case !slices.Contains(words("ansible_collection deb docker file ostree python yum"), contentType):
		return c.katelloError(http.StatusUnprocessableEntity, "Invalid params provided - content_type must be one of ansible_collection,deb,docker,file,yum")
	case urlWithUser.MatchString(draft.text("url")):
		return c.raised("Do not include the username/password in the URL. Use the username/password settings instead.")
	}
	product := c.related(draft, "product_id")
	if old == nil && product != nil {
		c.fillRepository(draft, product)
	}
	if old != nil && product.flag("redhat") {
		draft.columns.with(old.columns.pick(words("name url unprotected checksum_type " + credentialColumns)...))
	}
	if old != nil && in["download_policy"] == "on_demand" {
		draft.set("checksum_type", nil)
	}
	if contentType == "docker" {
		assignTexts(draft, in, "include_tags", "exclude_tags")
	}
	assignTexts(draft, in, "ignorable_content", "os_versions")
	draft.set("url", nullable(draft.text("url")))
	return fillLabel(c, draft, old, in)
}

// fillRepository puts a new repository in Library, with its product's credentials and the default policies.
func (c *call) fillRepository(draft, product *record) {
	organization := product.number("organization_id")
	view := c.defaultView(organization)
	draft.columns.with(object{
		"organization_id": organization, "environment_id": c.library(organization).get("id"),
		"content_view_id": view.get("id"), "content_view_version_id": c.latestVersion(view).get("id"),
	})
	for _, column := range words(credentialColumns) {
		draft.set(column, cmp.Or(draft.get(column), product.get(column)))
	}
	draft.set("mirroring_policy", cmp.Or(draft.text("mirroring_policy"), "mirror_content_only"))
	if slices.Contains(words("yum deb docker"), draft.text("content_type")) {
		draft.set("download_policy", cmp.Or(draft.text("download_policy"), "immediate"))
	}
	if draft.text("content_type") == "docker" {
		draft.columns.with(object{"include_tags": []string{}, "exclude_tags": []string{"*-source"}})
	}
}

func validateRepository(c *call, draft, old *record, found *problems) {
	checkLabel(c, draft, old, found)
	for _, column := range words("name label") {
		found.addIf(c.taken(draft, column, "product_id", "library_instance_id"), column, "has already been taken for this product.")
	}
	is := func(contentType string) bool { return draft.text("content_type") == contentType }
	has := func(column string) bool { return !blank(draft.get(column)) }
	found.addIf(has("checksum_type") && draft.text("download_policy") == "on_demand", "checksum_type",
		"Checksum type cannot be set for yum repositories with on demand download policy.")
	found.addIf(has("upstream_password") && !has("upstream_username"), "base", "Upstream password requires upstream username be set.")
	found.addIf(is("docker") && has("url") && !has("docker_upstream_name"), "docker_upstream_name", "cannot be blank when Repository URL is provided.")
	found.addIf(is("deb") && has("url") && !has("deb_releases"), "base", `When "Upstream URL" is set, "Releases/Distributions" must also be set!`)
	found.addIf(!is("yum") && draft.text("mirroring_policy") == "mirror_complete", "mirroring_policy", "Invalid mirroring policy for repository type")
}

func (c *call) copiesOf(repository *record) []*record {
	return c.where(repositories, "library_instance_id", repository.id)
}

func (c *call) refuseIfPublished(r *record) *reply {
	if len(c.copiesOf(r)) > 0 && !asBool(c.param("remove_from_content_view_versions")) {
		return c.raised("Repository cannot be deleted since it has already been included in a published Content View. " +
			"Please delete all Content View versions containing this repository before attempting to delete it " +
			"or use --remove-from-content-view-versions flag to automatically remove the repository from all published versions.")
	}
	return nil
}

func destroyRepository(c *call, r *record) *reply {
	if refusal := c.refuseIfPublished(r); refusal != nil {
		return refusal
	}
	_, refusal := c.syncTask("Repository::Destroy", "Delete", r, func(c *call) { c.removeRepository(r) })
	return refusal
}

// removeRepository takes along the filters that name no other repository.
func (c *call) removeRepository(r *record) {
	for _, filter := range c.linked(r, viewFilters) {
		if len(c.linkedIDs(filter, repositories)) == 1 {
			c.removeWithContent(filter)
		}
	}
	c.removeWithContent(r)
}

func (c *call) contentLabel(root *record) string {
	product := c.related(root, "product_id")
	return cmp.Or(root.text("content_label"),
		organizationLabel(c.related(product, "organization_id"))+"_"+product.text("label")+"_"+root.text("label"))
}

func (c *call) repositoryView(r *record) object {
	root := cmp.Or(c.related(r, "library_instance_id"), r)
	view := c.columnsOf(root, rootColumns+" "+rootLists).with(c.columnsOf(r, "organization_id library_instance_id content_view_version_id"))
	if view["os_versions"] == nil && root.text("content_type") == "yum" {
		view["os_versions"] = []string{}
	}
	var versions []object
	for _, copied := range c.copiesOf(r) {
		if version := c.related(copied, "content_view_version_id"); copied.get("environment_id") == nil {
			versions = append(versions, object{
				"id": version.id, "version": version.get("version"), "content_view_id": copied.get("content_view_id"),
				"content_view_name": c.related(copied, "content_view_id").label(),
			})
		}
	}
	if r.flag("distribution_bootable") {
		view.with(r.columns.pick(words(distributionColumns)...))
	}
	return view.with(object{
		"product": inBrief(c.related(r, "product_id"), "id name redhat"), "content_label": c.contentLabel(root),
		"content_id": cmp.Or(root.text("content_id"), asText(1700000000000+root.id)), "minor": root.get("minor"),
		"content_view": inBrief(c.related(r, "content_view_id"), "id name"), "kt_environment": inBrief(c.related(r, "environment_id"), "id name"),
		"promoted": len(versions) > 0, "content_view_versions": append([]object{}, versions...),
		"upstream_password_exists": !blank(root.get("upstream_password")),
	})
}

func (c *call) syncRepository(r *record) *reply {
	switch {
	case r.get("library_instance_id") != nil:
		return c.badRequest("attempted to sync a non-library repository.")
	case blank(r.get("url")):
		return c.badRequest("attempted to sync without a feed URL")
	}
	for _, view := range c.linked(r, contentViews) {
		if task := c.unfinishedTask(view); task != nil && task.Label == publishLabel {
			return c.raised("Repository %s has pending tasks in associated content views. Please wait for the tasks: - %s to complete before proceeding.",
				r.text("label"), taskLink(task))
		}
	}
	return c.asyncTask("Repository::Sync", "Synchronize", r, func(*call) { readTreeInfo(r) })
}

var installTree = regexp.MustCompile(`/(\d+(?:\.\d+)?)[^/]*/(?:(\w+)/)?(x86_64|aarch64)/(?:os|kickstart)/?$`)

// readTreeInfo stands for a sync, which fetches nothing: a URL such as …/9.4/BaseOS/x86_64/os holds an installer.
func readTreeInfo(r *record) {
	if tree := installTree.FindStringSubmatch(r.text("url")); tree != nil && r.text("content_type") == "yum" {
		r.columns.with(object{
			"distribution_bootable": !strings.EqualFold(tree[2], "AppStream"), "distribution_family": "Red Hat Enterprise Linux",
			"distribution_version": tree[1], "distribution_variant": nullable(tree[2]), "distribution_arch": tree[3],
		})
	}
}
