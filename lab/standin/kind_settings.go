package standin

import (
	"fmt"
	"strconv"
	"time"
)

// setting is one of Foreman's settings. Its type is that of its default.
type setting struct {
	name, fullName, category string
	initial                  any
}

type changedSetting struct{ value, updated any }

var (
	settings = []setting{
		{"bmc_credentials_accessible", "BMC credentials access", "auth", false},
		{"failed_login_attempts_limit", "Failed login attempts limit", "auth", 30},
		{"idle_timeout", "Idle timeout", "auth", 60},
		{"display_fqdn_for_hosts", "Display FQDN for hosts", "general", true},
		{"entries_per_page", "Entries per page", "general", 20},
		{"foreman_url", "Foreman URL", "general", "https://foreman.example.test"},
		{"create_new_host_when_facts_are_uploaded", "Create new host when facts are uploaded", "facts", true},
		{"clean_up_failed_deployment", "Clean up failed deployment", "provisioning", true},
		{"destroy_vm_on_host_delete", "Destroy associated VM on host delete", "provisioning", false},
		{"root_pass", "Root password", "provisioning", ""},
		{"safemode_render", "Safemode rendering", "provisioning", true},
		{"token_duration", "Installation token lifetime", "provisioning", 360},
		{"discovery_auto", "Auto provisioning", "discovery", false},
		{"unattended_url", "Unattended URL", "provisioning", "http://foreman.example.test"},
	}
	settingCategories = map[string]string{
		"auth": "Authentication", "general": "General", "facts": "Facts", "provisioning": "Provisioning", "discovery": "Discovery",
	}
)

func init() {
	handle("GET /api/settings", "view_settings", func(c *call) *reply { return c.listViews(mapped(filtered(settings, c.hasSetting), c.settingView)) })
	handle("GET /api/settings/:id", "view_settings", func(c *call) *reply { return c.withSetting(nil) })
	handle("PUT /api/settings/:id", "edit_settings", func(c *call) *reply { return c.withSetting(c.updateSetting) })
}

func (c *call) hasSetting(s setting) bool {
	return s.category != "discovery" || c.options.has(Discovery)
}

func settingNamed(name string) setting {
	return first(settings, func(candidate setting) bool { return candidate.name == name })
}

func (s *Server) setting(name string) any {
	if stored, changed := s.settings[name]; changed {
		return stored.value
	}
	return settingNamed(name).initial
}

func (s *Server) minutes(name string) time.Duration {
	return time.Duration(asInt(s.setting(name))) * time.Minute
}

func (c *call) withSetting(change func(setting) *reply) *reply {
	found := settingNamed(c.path["id"])
	if found.name == "" || !c.hasSetting(found) {
		return exception("undefined method `name' for nil:NilClass")
	}
	if change != nil {
		if refusal := change(found); refusal != nil {
			return refusal
		}
	}
	return success(c.settingView(found))
}

func (c *call) updateSetting(changed setting) *reply {
	given := c.input("setting")["value"]
	if given == nil {
		return unprocessable("No setting value provided.")
	}
	var value any = asText(given)
	var err error
	switch changed.initial.(type) {
	case int:
		value, err = strconv.Atoi(asText(given))
	case bool:
		value, err = castBoolean(asText(given))
	}
	if err != nil {
		return exception("malformed format string - %(")
	}
	c.settings[changed.name] = changedSetting{value, c.now}
	return nil
}

func (c *call) settingView(shown setting) object {
	typeName := map[string]string{"int": "integer", "bool": "boolean", "string": "string"}[fmt.Sprintf("%T", shown.initial)]
	value, encrypted := c.setting(shown.name), shown.name == "root_pass"
	if encrypted {
		value = mask
	}
	return object{
		"id": shown.name, "name": shown.name, "full_name": shown.fullName, "description": shown.fullName,
		"settings_type": typeName, "default": shown.initial, "value": value,
		"category": shown.category, "category_name": settingCategories[shown.category],
		"readonly": false, "config_file": nil, "encrypted": encrypted, "select_values": nil,
		"updated_at": c.shown(c.settings[shown.name].updated),
	}
}
