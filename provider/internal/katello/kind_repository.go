package katello

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

const keptWhilePublished = " It is not destroyed while a version of a content view has it."

var repository = declare(record.Kind{
	Name: "repository", Noun: "repository", Route: foreman.Repositories.Route, Wrapper: "repository", Model: foreman.Repositories.Model,
	Description: "A repository of a custom product. Creating it fetches nothing: `foreman_katello_sync` does." + keptWhilePublished,
	Permissions: record.Permissions{Suffix: "products"},
	FindBy:      []string{"name", "product_id", "content_label"},
	Fields: slices.Concat([]record.Field{
		nameField("repository"), labelField(), descriptionField(),
		record.Reference("product_id", "Its product.").Required().RequiresReplace().ReadBy(idOf("product")),
		record.Int("organization_id", "Its product's organization.").ReadOnly(),
		record.OpenChoice("content_type", "What it holds", "yum", "deb", "docker", "file", "ansible_collection").Required().RequiresReplace(),
		record.String("content_label", "Its name on a host, and in an activation key's `content_overrides`.").ReadOnly(),
		record.URL("url", "Where it is synced from.").ValidatedBy(parseFeed),
		record.Bool("verify_ssl_on_sync", "Whether the upstream server's certificate is verified.").Default(true).ComputedByOldProvider(),
		record.String("upstream_username", "The login at the upstream server."),
		record.Secret("upstream_password_wo", "upstream_password", "That login's password.").Clearable(),
		record.Bool("unprotected", "Whether it is served without a client certificate.").Default(true).ComputedByOldProvider(),
		record.OpenChoice("checksum_type", "The checksum of a yum repository's metadata", "sha256", "sha512").ComputedByOldProvider(),
		record.String("deb_releases", "The Debian releases, separated by spaces."),
		record.String("deb_components", "The Debian components, separated by spaces."),
		record.String("deb_architectures", "The Debian architectures, separated by spaces."),
		record.String("docker_upstream_name", "The image's name in the upstream registry."),
		record.Strings("include_tags", "The only container tags to sync. They may have wildcards.", shared.ParseWord),
		record.Strings("exclude_tags", "Container tags not to sync. Katello starts with `*-source`.", shared.ParseWord).ComputedKeepOnRemove(),
		record.ExactString("ansible_collection_requirements", "The `requirements.yml` that names the collections to sync."),
	}, credentialFields(" A new repository gets its product's."), syncFields()),
	Validate:     validateRepository,
	BeforeDelete: refuseIfPublished,
})

// syncFields are those that a Red Hat repository has too.
func syncFields() []record.Field {
	return []record.Field{
		record.OpenChoice("download_policy", "When packages are fetched", "immediate", "on_demand").ComputedKeepOnRemove(),
		record.OpenChoice("mirroring_policy", "What a sync does with content that is gone upstream", "additive", "mirror_content_only", "mirror_complete").
			ComputedKeepOnRemove(),
		record.Int("download_concurrency", "The number of connections in a sync. Katello does not return it, so a change there is not detected.").
			Between(1, 1000).NotReturned(),
		record.Strings("ignorable_content", "What a sync of a yum repository skips: `srpm` or `treeinfo`.", parseIgnorable),
		record.Choice("http_proxy_policy", "The proxy for a sync", "global_default_http_proxy", "none", "use_selected_http_proxy").
			Default("global_default_http_proxy").ComputedByOldProvider(),
		record.Reference("http_proxy_id", "The proxy, for the policy `use_selected_http_proxy`.").ComputedByOldProvider(),
	}
}

func parseIgnorable(text string) (string, error) {
	if text != "srpm" && text != "treeinfo" {
		return "", errors.New(`write "srpm" or "treeinfo"`)
	}
	return text, nil
}

// idOf reads a reference that Katello returns as an object.
func idOf(key string) record.Reader[int64] {
	return func(stored foreman.Record, _ int64) (json.RawMessage, bool) {
		return foreman.Member[foreman.Record](stored, key)["id"], true
	}
}

// onlyForType has the attributes that Katello drops, mostly in silence, for any other content type.
var onlyForType = map[string]string{
	"checksum_type": "yum", "ignorable_content": "yum", "deb_releases": "deb", "deb_components": "deb", "deb_architectures": "deb",
	"docker_upstream_name": "docker", "include_tags": "docker", "exclude_tags": "docker", "ansible_collection_requirements": "ansible_collection",
}

func validateRepository(config record.Values, diags *diag.Diagnostics) {
	is := func(name, value string) bool { return strings.EqualFold(strings.TrimSpace(config.Text(name)), value) }
	isOtherThan := func(contentType string) bool { return config.IsSet("content_type") && !is("content_type", contentType) }
	for _, name := range slices.Sorted(maps.Keys(onlyForType)) {
		if config.IsFilledIn(name) && isOtherThan(onlyForType[name]) {
			diags.AddAttributeError(path.Root(name), name+" is only for "+onlyForType[name]+" repositories", "Remove it, or correct content_type.")
		}
	}
	for _, rule := range []struct {
		attribute string
		broken    bool
		advice    string
	}{
		{"mirroring_policy", is("mirroring_policy", "mirror_complete") && isOtherThan("yum"), "mirror_complete is only for yum. Use mirror_content_only."},
		{"checksum_type", config.IsFilledIn("checksum_type") && is("download_policy", "on_demand"), `Remove it, or set download_policy = "immediate".`},
		{"upstream_username", config.IsSet("upstream_password_wo") && config["upstream_username"].IsNull(), "Set it together with the password."},
		{"deb_releases", is("content_type", "deb") && config.IsFilledIn("url") && config["deb_releases"].IsNull(), "Set it together with url."},
		{
			"docker_upstream_name", is("content_type", "docker") && config.IsFilledIn("url") && config["docker_upstream_name"].IsNull(),
			"Set it together with url.",
		},
	} {
		if rule.broken {
			diags.AddAttributeError(path.Root(rule.attribute), "Katello would refuse this repository's "+rule.attribute, rule.advice)
		}
	}
}

// refuseIfPublished does not leave the check to Katello, whose setting delete_repo_across_cv turns it off.
func refuseIfPublished(_ context.Context, _ *foreman.Client, stored foreman.Record) error {
	type version struct {
		View   string `json:"content_view_name"`
		Number string `json:"version"`
	}
	var names []string
	for _, each := range foreman.Member[[]version](stored, "content_view_versions") {
		names = append(names, each.View+" "+each.Number)
	}
	if len(names) == 0 && !foreman.Member[bool](stored, "promoted") {
		return nil
	}
	return shared.WithNextStep(fmt.Errorf("it is published, and deleting it would change what these versions hold: %s", strings.Join(names, ", ")),
		"Delete those versions first, or remove the repository from the state with `terraform state rm`.")
}
