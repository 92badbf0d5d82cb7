package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
)

// Host reads a host from Foreman, and caches it. ErrNotFound means that it is gone or hidden
// from this account. Whatever arms, boots or deletes a host uses this, and not RecentHost.
func (c *Client) Host(ctx context.Context, id foreman.ID) (*foreman.Host, error) {
	sentAt := c.cache.get(id).version
	host, err := c.Client.Host(ctx, id)
	entry := cacheEntry{host: host}
	if errors.Is(err, foreman.ErrNotFound) {
		entry.gone = err
	}
	c.cache.replace(id, sentAt, func(cacheEntry) cacheEntry { return entry })
	return host, err
}

// RecentHost returns a host as this client last saw it, and reads it only if it
// has not seen it. It lets the resources of one machine share a single read.
func (c *Client) RecentHost(ctx context.Context, id foreman.ID) (*foreman.Host, error) {
	unlock, err := c.readLocks.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if entry := c.cache.get(id); entry.host != nil || entry.gone != nil {
		return entry.host, entry.gone
	}
	return c.Host(ctx, id)
}

// HostByName reads the host with that full name, or else the only one with that short name.
func (c *Client) HostByName(ctx context.Context, name string) (*foreman.Host, error) {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".")
	matches, err := c.hostsNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	if exact := slices.IndexFunc(matches, func(match foreman.Ref) bool { return match.Name == name }); exact >= 0 {
		matches = matches[exact : exact+1]
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%w: no host that this account can see is named %q", foreman.ErrNotFound, name)
	case 1:
		return c.Host(ctx, matches[0].ID)
	}
	return nil, fmt.Errorf("%q is the short name of %s: give the full name", name, describeHosts(matches))
}

// HostWithFullName reads the host that has exactly that name.
func (c *Client) HostWithFullName(ctx context.Context, name string) (*foreman.Host, error) {
	matches, err := c.HostsMatching(ctx, []foreman.HostTerm{foreman.HasName(name)})
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%w: no host that this account can see is named %q", foreman.ErrNotFound, name)
	}
	return c.Host(ctx, matches[0].ID)
}

// hostsNamed finds the hosts that have that name, as it is or with a domain after it.
func (c *Client) hostsNamed(ctx context.Context, name string) ([]foreman.Ref, error) {
	rows, err := c.HostsMatching(ctx, []foreman.HostTerm{foreman.HasName(name), foreman.NameStartsWith(name + ".")})
	return slices.DeleteFunc(rows, func(row foreman.Ref) bool { return row.Name != name && !strings.HasPrefix(row.Name, name+".") }), err
}

func describeHosts(hosts []foreman.Ref) string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = fmt.Sprintf("%s (id %d)", host.Name, host.ID)
	}
	return strings.Join(names, " and ")
}

// readIfExists reads a host that may be another resource's, without caching it. It returns nil if the host is gone.
func (c *Client) readIfExists(ctx context.Context, id foreman.ID) (*foreman.Host, error) {
	host, err := c.Client.Host(ctx, id)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil, nil
	}
	return host, err
}

// RecentAnsibleRoles reads a host's roles, with those that it inherits, once in a run.
func (c *Client) RecentAnsibleRoles(ctx context.Context, id foreman.ID) ([]foreman.AnsibleRole, error) {
	return c.roles.get(ctx, id, always, func(ctx context.Context, id foreman.ID) ([]foreman.AnsibleRole, error) {
		return c.AnsibleRoles(ctx, foreman.Hosts, id)
	})
}
