package foreman

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// PluginName is the name under which Foreman lists a plugin.
type PluginName string

// The plugins whose records the client knows.
const (
	Ansible         PluginName = "foreman_ansible"
	Discovery       PluginName = "foreman_discovery"
	Katello         PluginName = "katello"
	Puppet          PluginName = "foreman_puppet"
	RemoteExecution PluginName = "foreman_remote_execution"
	Webhooks        PluginName = "foreman_webhooks"
)

// pluginRoutes has an index that only each plugin serves.
var pluginRoutes = map[PluginName]apiPath{
	Ansible:         AnsibleAPI.route("ansible_roles"),
	Discovery:       DiscoveryAPI.route("discovery_rules"),
	Katello:         KatelloAPI.route("organizations"),
	Puppet:          PuppetAPI.route("environments"),
	RemoteExecution: route("job_templates"),
	Webhooks:        route("webhooks"),
}

// ErrNoPlugin means that a plugin is not installed.
var ErrNoPlugin = errors.New("this Foreman does not have the plugin")

// Plugin is an installed plugin.
type Plugin struct {
	Name PluginName `json:"name"`
	// Version is empty if the account may not list plugins.
	Version string `json:"version"`
}

// AtLeast reports whether the plugin is known to be of that release or a later one.
func (p Plugin) AtLeast(major, minor int) bool { return isAtLeast(p.Version, major, minor) }

// Plugins asks the server once, and caches the reply.
func (c *Client) Plugins(ctx context.Context) ([]Plugin, error) {
	return c.plugins.get(ctx, func() ([]Plugin, error) { return list[Plugin](ctx, c, route("plugins"), nil) })
}

// Plugin returns an error that wraps ErrNoPlugin unless the plugin is installed. It asks the server once.
func (c *Client) Plugin(ctx context.Context, name PluginName) (Plugin, error) {
	found, err := c.pluginsByName[name].get(ctx, func() (*Plugin, error) { return c.findPlugin(ctx, name) })
	switch {
	case err != nil:
		return Plugin{}, err
	case found == nil:
		return Plugin{}, fmt.Errorf("%w %s", ErrNoPlugin, name)
	}
	return *found, nil
}

func (c *Client) findPlugin(ctx context.Context, name PluginName) (*Plugin, error) {
	plugins, err := c.Plugins(ctx)
	if index := slices.IndexFunc(plugins, func(plugin Plugin) bool { return plugin.Name == name }); index >= 0 {
		return &plugins[index], nil
	}
	if !errors.Is(err, ErrForbidden) {
		return nil, err
	}
	// Foreman finds a route before it checks a permission.
	_, err = get[struct{}](ctx, c, pluginRoutes[name], url.Values{"per_page": {"1"}})
	switch failure, failed := errors.AsType[*Error](err); {
	case err == nil, errors.Is(err, ErrForbidden):
		return &Plugin{Name: name}, nil
	case failed && failure.Status == http.StatusNotFound:
		return nil, nil
	default:
		return nil, err
	}
}
