package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxBuildErrors = 65535

func init() {
	built := func(c *call) *reply { return c.reportBack("") }
	handle("GET /unattended/built", noLogin, built).cost = costUpdateHost
	handle("POST /unattended/built", noLogin, built).cost = costUpdateHost
	handle("POST /unattended/failed", noLogin, func(c *call) *reply {
		return c.reportBack(buildErrors(c.raw))
	}).cost = costUpdateHost
	handle("GET /unattended/:kind", noLogin, (*call).serveTemplate)
}

// buildErrors is what Foreman keeps of an installer's log. It reads the log as bytes, so it replaces each that is not ASCII.
func buildErrors(body []byte) string {
	kept := slices.Clone(body[:min(len(body), maxBuildErrors)])
	for i, b := range kept {
		if b > unicode.MaxASCII {
			kept[i] = '_'
		}
	}
	if len(kept) == maxBuildErrors {
		kept = append(kept, "\n\nOutput trimmed\n"...)
	}
	return strings.TrimSpace(string(kept))
}

func unattendedError(status int, format string, values ...any) *reply {
	return plain(status, "unattended: "+fmt.Sprintf(format, values...)+"\n")
}

// caller finds the host by token, else by MAC, else by the caller's address.
func (c *call) caller(acceptExpired bool) *host {
	if value := c.query.Get("token"); value != "" {
		return first(c.hosts.sorted, func(h *host) bool {
			return slices.ContainsFunc(h.tokens, func(t token) bool { return t.value == value && (acceptExpired || !c.expired(t)) })
		})
	}
	matches := c.hosts.byMAC[strings.ToLower(c.query.Get("mac"))]
	if ip := c.remoteIP(); !c.query.Has("mac") {
		matches = filtered(c.hosts.sorted, func(h *host) bool { return ip != "" && h.provision().get("ip") == ip })
	}
	if len(matches) == 0 {
		return nil
	}
	return slices.MaxFunc(matches, func(a, b *host) int { return cmp.Compare(a.id, b.id) })
}

func (c *call) withCaller(acceptExpired bool, serve func(*host) *reply) *reply {
	c.user = systemUser
	h := c.caller(acceptExpired)
	if h == nil {
		return unattendedError(http.StatusNotFound, "unable to find a host that matches the request from %s", c.remoteIP())
	}
	switch system := c.related(h.record, "operatingsystem_id"); {
	case !acceptExpired && c.expired(h.token()):
		return unattendedError(http.StatusUnauthorized, "provisioning token for host %s expired", h.name())
	case system == nil:
		return unattendedError(http.StatusConflict, "%s's operating system is missing", h.name())
	case blank(system.get("family")):
		return unattendedError(http.StatusConflict, "%s's operating system %s has no OS family", h.name(), system.label())
	case !h.armed():
		return plain(http.StatusMethodNotAllowed, "")
	}
	return serve(h)
}

// systemUser carries out what needs no login.
var systemUser = &record{kind: &kind{}, columns: object{"admin": true}}

func (c *call) reportBack(errors string) *reply {
	return c.withCaller(true, func(h *host) *reply {
		if errors == "" && c.options.has(Katello) {
			h = c.registerWithKeys(h)
		}
		if c.endBuild(h, errors) != nil {
			return plain(http.StatusConflict, "")
		}
		return plain(http.StatusCreated, "")
	})
}

func (c *call) serveTemplate() *reply {
	return c.withCaller(false, func(h *host) *reply {
		template := c.templateFor(h, c.path["kind"])
		if template == nil {
			return unattendedError(http.StatusNotFound, "unable to find %s template for %s running %s",
				c.path["kind"], h.name(), c.related(h.record, "operatingsystem_id").label())
		}
		if err := checkSafeMode(template); err != nil {
			return unattendedError(http.StatusInternalServerError, "There was an error rendering the %s template: %s", template.label(), err)
		}
		return plain(http.StatusOK, c.render(template, h))
	})
}

// templateFor is the template of a kind that the host's group has for its operating system, or else that system's default.
func (c *call) templateFor(h *host, kindName string) *record {
	kindID := c.findBy("template_kinds", "name", kindName).get("id")
	system := c.related(h.record, "operatingsystem_id")
	for _, combination := range c.where("template_combinations", "hostgroup_id", h.get("hostgroup_id")) {
		template := c.related(combination, "provisioning_template_id")
		if template.get("template_kind_id") == kindID && system != nil && c.isLinked(template, system) {
			return template
		}
	}
	defaults := c.where("os_default_templates", "operatingsystem_id", h.get("operatingsystem_id"))
	return c.related(first(defaults, func(r *record) bool { return r.get("template_kind_id") == kindID }), "provisioning_template_id")
}

var (
	erbTag  = regexp.MustCompile(`(?s)<%(#|=)?(.*?)(?:-%>\n?|%>)`)
	erbLink = regexp.MustCompile(`foreman_url\('(\w+)'\)`)
	// erbAssignment is an assignment to an element or an attribute.
	erbAssignment = regexp.MustCompile(`[@\w]+(?:\[[^\]\n]*\]|\.\w+) = [\w.]+`)
	erbCall       = regexp.MustCompile(`^([@\w.]+)(?:[ (]\s*['"]([^'"]*)['"](?:\s*,\s*['"]([^'"]*)['"])?\s*\)?)?$`)
)

// checkSafeMode knows one of the things that Foreman's sandbox refuses.
func checkSafeMode(template *record) error {
	for _, tag := range erbTag.FindAllStringSubmatch(template.text("template"), -1) {
		if code := erbAssignment.FindString(tag[2]); code != "" && tag[1] != "#" {
			return fmt.Errorf("Safemode doesn't allow to access 'attrasgn' on %s", code)
		}
	}
	return nil
}

// render knows comments and a few calls. It leaves any other ERB as it is written, but for the links in it.
func (c *call) render(template *record, h *host) string {
	return erbTag.ReplaceAllStringFunc(template.text("template"), func(tag string) string {
		parts := erbTag.FindStringSubmatch(tag)
		if parts[1] == "#" {
			return ""
		}
		expression := erbCall.FindStringSubmatch(strings.TrimSpace(parts[2]))
		if expression == nil || parts[1] == "" {
			return erbLink.ReplaceAllStringFunc(tag, func(call string) string {
				return "'" + c.unattendedURL(h, erbLink.FindStringSubmatch(call)[1]) + "'"
			})
		}
		switch name, argument, fallback := expression[1], expression[2], expression[3]; name {
		case "foreman_url":
			return c.unattendedURL(h, cmp.Or(argument, "provision"))
		case "host_param":
			if p := parameterNamed(c.allParameters(h), argument); p != nil {
				return p.text()
			}
			return fallback
		case "@host", "@host.name", "@host.fqdn":
			return h.name()
		case "@host.shortname":
			return c.shortName(h.primary())
		case "@host.ip", "@host.mac":
			return h.primary().text(strings.TrimPrefix(name, "@host."))
		}
		return tag
	})
}

func (c *call) unattendedURL(h *host, action string) string {
	link := asText(c.setting("unattended_url")) + c.options.BasePath + "/unattended/" + action
	if value := c.liveToken(h); value != "" {
		link += "?token=" + value
	}
	return link
}
