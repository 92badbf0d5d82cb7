package migrate

// pluginTexts are the arguments for which "" meant "not set", by type.
var pluginTexts = map[string][]string{
	"foreman_discovery_rule":  {"hostname"},
	"foreman_jobtemplate":     {"description", "description_format", "provider_type"},
	"foreman_webhook":         {"event", "http_content_type", "http_headers", "http_method", "password", "ssl_ca_certs", "user"},
	"foreman_webhooktemplate": {"audit_comment", "description"},
}

var inputTexts = []string{"default", "description", "fact_name", "puppet_class_name", "puppet_parameter_name", "resource_type", "variable_name"}

// pluginResource rewrites a resource of one of the types in pluginTexts.
func (e *editor) pluginResource(r *resource) {
	arguments := e.dropUnset(r.Body, pluginTexts[r.kind()]...)
	switch r.kind() {
	case "foreman_webhook":
		e.rename(arguments["password"], "password_wo")
		e.ignoredChanges(r, nil, []string{"password"})
		if arguments["event"] == nil && !e.file.overrides() {
			e.note(r.DefRange(), "Add event, which is now required.")
		}
	case "foreman_jobtemplate":
		for _, block := range nested(r.Body, "template_inputs") {
			if content := contentOf(block); content != nil {
				e.keepInputRequired(r, e.dropUnset(content.Body, inputTexts...))
			}
		}
	}
}
