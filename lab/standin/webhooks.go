package standin

import (
	"slices"
	"strings"
)

const (
	eventSuffix    = ".event.foreman"
	defaultPayload = "Webhook Template - Payload Default"
)

// webhookEvents are those of Foreman with remote execution and Ansible. The stand-in sends no webhook.
var webhookEvents = words(`actions.remote_execution.run_host_job_failed actions.remote_execution.run_host_job_succeeded
	actions.remote_execution.run_hosts_job_failed actions.remote_execution.run_hosts_job_running actions.remote_execution.run_hosts_job_succeeded
	ansible_role_created ansible_role_destroyed ansible_role_updated ansible_variable_created ansible_variable_destroyed ansible_variable_updated
	build_entered build_exited domain_created domain_destroyed domain_updated host_created host_destroyed host_facts_updated host_updated
	hostgroup_created hostgroup_destroyed hostgroup_updated model_created model_destroyed model_updated status_changed
	subnet_created subnet_destroyed subnet_updated user_created user_destroyed user_updated`)

func init() {
	listedAs(Webhooks, "3.2.3")
	declare(kind{
		route: "webhook_templates", name: "webhook_template", table: anyTemplate, plugin: Webhooks, taxable: true,
		columns: words("name template snippet locked default description"), defaults: object{"snippet": false, "locked": false, "default": false},
		verbatim: words("template"), showOnly: words("template snippet locked default"), required: words("name template"), unique: words("name"),
		prepare:  dropCarriageReturns("template"),
		validate: func(_ *call, draft, old *record, found *problems) { validateLock(draft, old, found) },
		destroy:  refuseIfLocked,
		row:      addTemplateColumns,
	})
	declare(kind{
		route: "webhooks", name: "webhook", plugin: Webhooks,
		columns: words("name target_url event webhook_template_id http_method http_content_type enabled verify_ssl ssl_ca_certs " +
			"user password http_headers proxy_authorization"),
		defaults: object{"http_method": "POST", "http_content_type": "application/json", "enabled": true, "verify_ssl": true, "proxy_authorization": false},
		showOnly: words("event http_method http_content_type verify_ssl ssl_ca_certs user http_headers proxy_authorization"),
		hidden:   words("password webhook_template_id"), required: words("name target_url"), unique: words("name"),
		notNull: words("http_content_type proxy_authorization"),
		prepare: prepareWebhook,
		validate: func(_ *call, draft, _ *record, found *problems) {
			scheme, _, _ := strings.Cut(draft.text("target_url"), "://")
			found.addIf(draft.get("event") == nil, "events", isBlank)
			found.addIf(scheme != "http" && scheme != "https", "target_url", "URL must be valid and schema must be one of: http, https")
			found.addIf(!slices.Contains(words("POST GET PUT DELETE PATCH"), draft.text("http_method")), "http_method", isNotListed)
		},
		show: func(c *call, r *record, view object) {
			view["password_set"], view["webhook_template"] = !blank(r.get("password")), c.briefOrNull(c.related(r, "webhook_template_id"))
		},
		row: func(_ *call, r *record, row object) { row.without("event")["events"] = []any{r.get("event")} },
	})
	handle("GET /api/webhooks/events", "view_webhooks", func(*call) *reply { return success(webhookEvents) }).plugin = Webhooks
}

func prepareWebhook(c *call, draft, _ *record, _ object) *reply {
	event := strings.TrimSuffix(draft.text("event"), eventSuffix)
	draft.set("event", nil)
	if slices.Contains(webhookEvents, event) {
		draft.set("event", event+eventSuffix)
	}
	if c.related(draft, "webhook_template_id") == nil {
		draft.set("webhook_template_id", c.findBy("webhook_templates", "name", defaultPayload).get("id"))
	}
	return nil
}

// addTemplateColumns completes the raw row of a plugin's template.
func addTemplateColumns(_ *call, _ *record, row object) {
	for column, value := range (object{
		"template_kind_id": nil, "default": false, "vendor": nil, "os_family": nil, "cloned_from_id": nil, "job_category": "Miscellaneous",
		"provider_type": nil, "description_format": nil, "execution_timeout_interval": nil, "ansible_callback_enabled": false,
	}) {
		if !row.has(column) {
			row[column] = value
		}
	}
}
