package standin

import (
	"maps"
	"slices"
)

// Plugin is the name under which Foreman lists a plugin.
type Plugin string

// The plugins that the stand-in can have.
const (
	Ansible         Plugin = "foreman_ansible"
	Discovery       Plugin = "foreman_discovery"
	Katello         Plugin = "katello"
	Puppet          Plugin = "foreman_puppet"
	RemoteExecution Plugin = "foreman_remote_execution"
	Webhooks        Plugin = "foreman_webhooks"
)

// pluginRows has each plugin's row of /api/plugins. A plugin's own file adds it.
var pluginRows = map[Plugin]func(*call) object{}

// listedAs gives a plugin its row, with the release that the stand-in follows.
func listedAs(plugin Plugin, version string) {
	pluginRows[plugin] = func(*call) object { return object{"id": plugin, "name": plugin, "version": version} }
}

// has is true for the empty name, which stands for Foreman itself.
func (o Options) has(plugin Plugin) bool {
	return plugin == "" || plugin == Puppet && !o.WithoutPuppet || slices.Contains(o.Plugins, plugin)
}

func init() {
	handle("GET /api/plugins", anyUser, func(c *call) *reply {
		var rows []object
		for _, plugin := range slices.Sorted(maps.Keys(pluginRows)) {
			if c.options.has(plugin) {
				rows = append(rows, pluginRows[plugin](c))
			}
		}
		return c.listViews(rows)
	})
}
