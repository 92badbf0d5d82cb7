package katello

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var product = declare(record.Kind{
	Name: "product", Noun: "product", Route: "products", Wrapper: "product", Model: "Katello::Product", InOrganization: true,
	Description: "A group of repositories. It is not destroyed while it has any. " +
		"Red Hat's products come with a manifest: import one to give it a `sync_plan_id`.",
	Fields: append([]record.Field{
		nameField("product"), labelField(), descriptionField(),
		record.Reference("sync_plan_id", "The plan by which its repositories are synced."),
	}, credentialFields(" Katello gives a new value to all of the product's repositories.")...),
	BeforeDelete: func(_ context.Context, _ *foreman.Client, stored foreman.Record) error {
		left := foreman.Member[[]foreman.Ref](stored, "repositories")
		if len(left) == 0 {
			return nil
		}
		return shared.WithNextStep(fmt.Errorf("that would also delete its repositories: %s", namesOf(left)),
			"Delete them first, or remove the product from the state with `terraform state rm`.")
	},
})

func credentialFields(note string) []record.Field {
	return []record.Field{
		record.Reference("gpg_key_id", "The content credential that signs its packages."+note).Inherited(),
		record.Reference("ssl_ca_cert_id", "The content credential of the upstream server's CA."+note).Inherited(),
		record.Reference("ssl_client_cert_id", "The content credential that is shown to the upstream server."+note).Inherited(),
		record.Reference("ssl_client_key_id", "The content credential with that certificate's key."+note).Inherited(),
	}
}

var contentCredential = declare(record.Kind{
	Name: "content_credential", Noun: "content credential", Route: "content_credentials", Wrapper: "content_credential", InOrganization: true,
	Description: "A GPG key, a certificate or a certificate's private key, for products and repositories.",
	Fields: []record.Field{
		nameField("credential"),
		record.Choice("content_type", "What it holds, where a private key counts as a certificate", "gpg_key", "cert").
			Default("gpg_key").ComputedKeepOnRemove(),
		record.ExactString("content", "The public key or certificate; null for a private key. Set this or `content_wo`.").
			ValidatedBy(parsePublic).ReadBy(publicContent).OrSecret("content_wo"),
		record.Secret("content_wo", "content", "A private key. It needs `content_wo_version`."),
	},
	Validate: func(config record.Values, diags *diag.Diagnostics) {
		switch {
		case config["content"].IsNull() && config["content_wo"].IsNull(), config.IsSet("content") && config.IsSet("content_wo"):
			diags.AddAttributeError(path.Root("content"), "A content credential needs exactly one content", "Set either content or content_wo.")
		case config.IsSet("content_wo") && config["content_wo_version"].IsNull():
			diags.AddAttributeError(path.Root("content_wo"), "content_wo requires content_wo_version",
				"Set content_wo_version = 1, and raise it whenever the key changes.")
		}
	},
})

// publicContent keeps a private key, which Katello shows like any other content, out of the state.
func publicContent(stored foreman.Record, _ string) (json.RawMessage, bool) {
	if isPrivateKey(record.JSONText(stored["content"])) {
		return nil, true
	}
	return stored["content"], true
}
