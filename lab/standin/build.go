package standin

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

type token struct {
	value   string
	expires time.Time
}

type buildStatus int

const (
	installed buildStatus = iota
	pendingInstallation
	tokenExpired
	installationError
)

var buildStatuses = map[buildStatus]struct{ label, searchName string }{
	installed:           {"Installed", "built"},
	pendingInstallation: {"Pending installation", "pending"},
	tokenExpired:        {"Token expired", "token_expired"},
	installationError:   {"Installation error", "build_failed"},
}

func init() {
	handleHost("GET /api/hosts/:id/status/build", "view_hosts", func(c *call, h *host) *reply {
		status := c.buildStatus(h)
		return success(object{"status": status, "status_label": buildStatuses[status].label})
	})
	handleHost("PUT /api/hosts/:id/rebuild_config", "build_hosts", (*call).rebuildConfig)
	handle("PUT /api/hosts/bulk/build", "edit_hosts", (*call).buildInBulk)
}

// token is the one that Rails loads, however many there are.
func (h *host) token() token { return first(h.tokens, func(token) bool { return true }) }

func (c *call) expired(t token) bool { return t.value != "" && !c.now.Before(t.expires) }

func (c *call) liveToken(h *host) string {
	if c.expired(h.token()) {
		return ""
	}
	return h.token().value
}

func (c *call) buildStatus(h *host) buildStatus {
	switch {
	case h.armed() && c.expired(h.token()):
		return tokenExpired
	case h.armed():
		return pendingInstallation
	case !blank(h.get("build_errors")):
		return installationError
	}
	return installed
}

// The global status is a stored number beside a label that is worked out at each read.
func (c *call) addStatuses(view object, h *host) {
	status := c.buildStatus(h)
	view["build_status"], view["build_status_label"] = status, buildStatuses[status].label
	view["global_status_label"], view["puppet_status"] = "OK", 0
	if h.report != nil {
		view["puppet_status"], view["configuration_status"] = h.report.status, h.report.status
		view["configuration_status_label"] = "Active"
		if c.outOfSync(h) {
			view["global_status_label"], view["configuration_status_label"] = "Warning", "Out of sync"
		}
	}
	if status == tokenExpired || status == installationError {
		view["global_status_label"] = "Error"
	}
}

func (change *hostChange) arms() bool    { return change.armed() && !change.loaded.armed() }
func (change *hostChange) disarms() bool { return !change.armed() && change.loaded.armed() }

// applyBuild acts on a change of build. Each save deletes only the token that it
// had loaded, so arms that overlap leave spare ones.
func (c *call) applyBuild(change *hostChange) {
	switch {
	case change.arms():
		c.renewToken(change)
		change.facts, change.reportedData, change.report = nil, nil, nil
		change.columns.without("last_report", "build_errors")
	case change.disarms():
		change.tokens = withoutItem(change.tokens, change.loaded.token())
	}
}

func (c *call) renewToken(change *hostChange) {
	change.tokens = withoutItem(change.tokens, change.loaded.token())
	if lifetime := c.minutes("token_duration"); lifetime > 0 {
		change.tokens = append(change.tokens, token{c.randomUUID(), c.now.Add(lifetime)})
	}
}

// initiateBuild arms a host as the UI's button does, which also renews an expired token.
func (c *call) initiateBuild(h *host) *reply {
	change := changeOf(h)
	change.set("build", true)
	change.set("initiated_at", c.now)
	if h.armed() && c.expired(h.token()) {
		c.renewToken(change)
	}
	return c.saveHost(change)
}

func (c *call) buildInBulk() *reply {
	count := 0
	for _, id := range asIDs(asObject(c.body["included"])["ids"]) {
		if h := c.findHost(asText(id), "edit_hosts"); h != nil {
			c.initiateBuild(h) // Foreman ignores a failed save here
			count++
		}
	}
	if count == 1 {
		return message(http.StatusOK, "Built 1 host")
	}
	return message(http.StatusOK, fmt.Sprintf("Built %d hosts", count))
}

func (c *call) rebuildConfig(h *host) *reply {
	only, limited := c.body["only"].([]any)
	if (!limited || slices.Contains(mapped(only, asText), "TFTP")) && c.writeBootConfig(h) != nil {
		return message(http.StatusUnprocessableEntity, "Configuration rebuild failed for: TFTP.")
	}
	return message(http.StatusOK, "Configuration successfully rebuilt.")
}

// endBuild is what the installer's call, or the end of a finish script, does to a host.
func (c *call) endBuild(h *host, errors string) *reply {
	change := changeOf(h)
	change.columns.with(object{"build": false, "installed_at": c.now, "build_errors": nullable(errors)})
	return c.saveHost(change)
}
