package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const defaultRegistrationHours = 4

var (
	registrationOptions = words("organization_id location_id hostgroup_id operatingsystem_id setup_insights " +
		"setup_remote_execution packages update_packages")
	// registrationParameters are the host parameters that /register makes from its options.
	registrationParameters = []struct{ option, name, valueType string }{
		{"setup_insights", "host_registration_insights", "boolean"},
		{"setup_remote_execution", "host_registration_remote_execution", "boolean"},
		{"packages", "host_packages", "string"},
		{"update_packages", "host_update_packages", "boolean"},
	}
)

func init() {
	handle("POST /api/registration_commands", "create_hosts", (*call).registrationCommand)
	handle("GET /register", noLogin, asRegistrar(func(c *call) *reply {
		return plain(http.StatusOK, "#!/bin/sh\n# Posts this machine's name to "+c.ownURL()+"/register and runs the reply.\n")
	}))
	handle("POST /register", noLogin, asRegistrar((*call).register)).cost = costCreateHost
}

func (c *call) ownURL() string {
	scheme := "http"
	if c.request.TLS != nil {
		scheme = "https"
	}
	return scheme + "://" + c.request.Host + c.options.BasePath
}

// The command stores no record. Its token opens /register and nothing else.
func (c *call) registrationCommand() *reply {
	in := c.input("registration_command")
	lifetime := time.Duration(cmp.Or(asInt(in["jwt_expiration"]), defaultRegistrationHours)) * time.Hour
	if in["jwt_expiration"] == "unlimited" {
		lifetime = 100 * 365 * 24 * time.Hour
	}
	bearer := "eyJhbGciOiJIUzI1NiJ9." + c.randomHex() + "." + c.randomHex()
	if c.signsWithStoredSecret() {
		c.logins.registrations[bearer] = session{c.user.id, c.now.Add(lifetime)}
	}

	options, link, insecure := url.Values{}, c.ownURL()+"/register", ""
	for _, option := range registrationOptions {
		if !blank(in[option]) {
			options.Set(option, asText(in[option]))
		}
	}
	if len(options) > 0 {
		link += "?" + options.Encode()
	}
	if asBool(in["insecure"]) {
		insecure = "--insecure"
	}
	return success(object{"registration_command": fmt.Sprintf(
		"set -o pipefail && curl -sS %s '%s' -H 'Authorization: Bearer %s' | bash", insecure, link, bearer)})
}

// signsWithStoredSecret creates the account's secret on first use. Requests that overlap each create one, and only the first is ever checked.
func (c *call) signsWithStoredSecret() bool {
	if c.logins.hasSecret[c.user.id] {
		return true
	}
	c.raceWindow()
	isFirst := !c.logins.hasSecret[c.user.id]
	c.logins.hasSecret[c.user.id] = true
	return isFirst
}

// Replies on these routes are shell text, errors included.
func shellError(refusal *reply) *reply {
	return plain(refusal.status, fmt.Sprintf("echo %q\nexit 1\n", "ERROR: "+string(refusal.encode().encoded)))
}

func asRegistrar(serve func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		bearer := strings.TrimPrefix(c.request.Header.Get("Authorization"), "Bearer ")
		if granted := c.logins.registrations[bearer]; c.now.Before(granted.expires) {
			c.user = c.find("users", granted.userID)
		}
		if c.user == nil {
			if refusal := c.authenticate(); refusal != nil {
				return shellError(refusal)
			}
		}
		if refusal := c.require("create_hosts"); refusal != nil {
			return shellError(refusal)
		}
		return serve(c)
	}
}

// register finds the host by name or creates it, and arms it until the script that it returns calls built.
func (c *call) register() *reply {
	c.readForm()
	in := c.input("host")
	change := c.emptyHost()
	if h := c.hosts.named(asText(in["name"])); h != nil {
		change = changeOf(h)
	}
	in["owner_id"], in["owner_type"] = c.user.id, "User"
	if refusal := c.assignHost(change, in); refusal != nil {
		return shellError(refusal)
	}
	if refusal := c.saveHost(change); refusal != nil {
		return shellError(refusal)
	}
	h := c.hosts.named(change.name())
	for _, made := range registrationParameters {
		if value := c.param(made.option); value != "" {
			c.setParameter(h.record, made.name, made.valueType, value)
		}
	}
	template := c.templateFor(h, "host_init_config")
	if template == nil {
		return shellError(unprocessable("Unable to find a host_init_config template: the host needs an operating system"))
	}
	if refusal := c.initiateBuild(h); refusal != nil {
		return shellError(refusal)
	}
	return plain(http.StatusOK, c.render(template, c.hosts.byID[h.id]))
}

// readForm takes a body of host[name]=… pairs, which is what the real script sends.
func (c *call) readForm() {
	form, err := url.ParseQuery(string(c.raw))
	if c.sentJSON() || err != nil {
		return
	}
	wrapped := object{}
	c.body = object{"host": wrapped}
	for key := range form {
		if column, nested := strings.CutPrefix(key, "host["); nested {
			wrapped[strings.TrimSuffix(column, "]")] = form.Get(key)
		} else {
			c.body[key] = form.Get(key)
		}
	}
}
