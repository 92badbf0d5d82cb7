// Package webhooks declares the records of the webhooks plugin for package record.
package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

// Kinds are the plugin's types.
var Kinds = []*record.Kind{webhook, template}

var template = record.Declare(record.Kind{
	Name: "webhooktemplate", Noun: "webhook template", Route: "webhook_templates", Wrapper: "webhook_template",
	Plugin: foreman.Webhooks, Taxonomies: true, Lockable: true,
	Description: "The body that a webhook sends.",
	Fields: []record.Field{
		record.String("name", "The template's name.").Required(),
		record.LongString("description", "A description.").ComputedByOldProvider(),
		record.TemplateText("template", "The template's text."),
		record.Bool("snippet", "Whether it is a snippet for other templates to include.").ComputedByOldProvider(),
		record.Bool("default", "Whether new organizations and locations get it.").ComputedByOldProvider(),
		record.LockFlag().ComputedByOldProvider(),
		record.AuditComment("template"),
	},
})

var webhook = record.Declare(record.Kind{
	Name: "webhook", Noun: "webhook", Route: "webhooks", Wrapper: "webhook", Plugin: foreman.Webhooks,
	Description: "An HTTP request that Foreman sends at each event of one kind.",
	Fields: []record.Field{
		record.String("name", "The webhook's name.").Required(),
		record.String("event", "The event, such as `build_exited` or `host_created`. The plan lists the others if it is unknown.").
			Required().NormalizedBy(shortEvent),
		record.ExactURL("target_url", "Where the request goes. It may have ERB, and is read from Foreman only if it is set here. "+
			"If it holds a token, use `target_url_wo`.").
			ReadBy(ifDeclared("target_url")).ValidatedBy(parseTarget).ValidatedBy(refusePassword).OrSecret("target_url_wo"),
		record.Secret("target_url_wo", "target_url", "`target_url` as a secret. It needs `target_url_wo_version`.").ValidatedBy(parseTarget),
		record.Choice("http_method", "The request's method", "POST", "GET", "PUT", "DELETE", "PATCH").Default("POST").ComputedByOldProvider(),
		record.String("http_content_type", "The type of the body.").Default("application/json").ComputedByOldProvider(),
		record.LongString("http_headers", "More headers, as a JSON object that may have ERB; they are read from Foreman only if they are set here. "+
			"If one holds a token, use `http_headers_wo`.").
			ReadBy(ifDeclared("http_headers")).OrSecret("http_headers_wo").SentWith("http_headers_wo_version").ComputedByOldProvider(),
		record.Secret("http_headers_wo", "http_headers", "`http_headers` as a secret. It needs `http_headers_wo_version`.").Clearable(),
		record.Reference("webhook_template_id", "The template of the body. A new webhook gets Foreman's default.").ComputedKeepOnRemove().
			ReadBy(func(stored foreman.Record, _ int64) (json.RawMessage, bool) {
				return foreman.Member[foreman.Record](stored, "webhook_template")["id"], true
			}),
		record.Bool("enabled", "Whether it is sent.").Default(true).ComputedByOldProvider(),
		record.Bool("verify_ssl", "Whether the target's certificate is checked.").Default(true).ComputedByOldProvider(),
		record.LongString("ssl_ca_certs", "The CAs to trust for the target, as PEM.").ValidatedBy(parseCAs).ComputedByOldProvider(),
		record.Bool("proxy_authorization", "Whether Foreman signs in with its own certificate, as to a smart proxy.").ComputedByOldProvider(),
		record.String("user", "The user for basic authentication.").ComputedByOldProvider(),
		record.Secret("password_wo", "password", "The password for basic authentication.").Clearable(),
	},
	Validate: func(config record.Values, diags *diag.Diagnostics) {
		record.ValidateTwin(config, "http_headers", diags)
		record.ValidateTwin(config, "target_url", diags)
	},
	ValidateNew: func(config record.Values, diags *diag.Diagnostics) {
		if config["target_url"].IsNull() && config["target_url_wo"].IsNull() {
			diags.AddAttributeError(path.Root("target_url"), "target_url is not set", "Set target_url or target_url_wo.")
		}
	},
	CheckPlan: checkEvent,
})

func shortEvent(event string) string {
	return strings.TrimSuffix(strings.TrimSpace(event), ".event.foreman")
}

// ifDeclared keeps a token in someone's URL or headers out of the state of an import or a data source.
func ifDeclared(key string) record.Reader[string] {
	return func(stored foreman.Record, declared string) (json.RawMessage, bool) {
		return stored[key], declared != "" || record.JSONText(stored[key]) == ""
	}
}

// A URL with ERB cannot be parsed.
var (
	webAddress   = regexp.MustCompile(`(?i)^\s*https?://\S`)
	withPassword = regexp.MustCompile(`://[^/:]*:[^/]+@`)
)

func parseTarget(text string) (string, error) {
	if !webAddress.MatchString(text) {
		return "", errors.New("write a URL that starts with http:// or https://")
	}
	return text, nil
}

func refusePassword(text string) (string, error) {
	if withPassword.MatchString(text) {
		return "", errors.New("move the login to user and password_wo, which is never stored in the state")
	}
	return text, nil
}

func parseCAs(pem string) (string, error) {
	if pem == "" { // it means the same as null
		return "", nil
	}
	_, err := shared.ParseCertificates(pem)
	return pem, err
}

// checkEvent comes first because Foreman calls an unknown event blank.
func checkEvent(ctx context.Context, client *foreman.Client, config, _ record.Values, diags *diag.Diagnostics) {
	if !config.IsSet("event") {
		return
	}
	events, err := client.WebhookEvents(ctx)
	switch event := shortEvent(config.Text("event")); {
	case errors.Is(err, foreman.ErrForbidden): // Foreman checks the write all the same
	case err != nil:
		shared.AddError(diags, "Cannot list Foreman's events", err, nil)
	case !slices.Contains(events, event):
		diags.AddAttributeError(path.Root("event"), "Foreman has no event "+event, "Choose one of "+strings.Join(events, ", ")+".")
	}
}
