package hosts

import (
	"context"
	"maps"
	"strings"

	"terraform-provider-foreman/foreman"
)

// UpdateHost sends what differs between from, the host as it is, and to.
// Interfaces are paired by id: one without is added, and one that to lacks is
// removed. Addresses are those of the interfaces, not of the host. Most edits
// are one request. After an error, some of the steps may have been carried out.
func (c *Client) UpdateHost(ctx context.Context, from, to *foreman.Host) (*foreman.Host, AddressCheck, error) {
	body, err := c.hostEdits(ctx, from, to)
	if err != nil {
		return nil, AddressCheck{}, err
	}
	host, err := c.updateRefreshingProxies(ctx, from, to, func(current *foreman.Host) (*foreman.Host, error) {
		return c.sendEdits(ctx, current, to, body)
	})
	if err == nil && (body[foreman.ContentFacetKey] != nil || body["hostgroup_id"] != nil) {
		host, err = c.restoreContent(ctx, host, to)
	}
	switch {
	case err != nil:
		return nil, AddressCheck{}, err
	case host == from:
		host, err = c.RecentHost(ctx, from.ID)
		return host, AddressCheck{}, err
	case len(to.Interfaces) == 0:
		return host, AddressCheck{}, nil
	}
	host, check, err := c.resolveDuplicateIPs(ctx, to, host)
	c.checkNewMACs(ctx, from, host, &check)
	return host, check, err
}

// sendEdits sends body, and what differs between the interfaces. If that is nothing, it returns from.
func (c *Client) sendEdits(ctx context.Context, from, to *foreman.Host, body foreman.HostFields) (host *foreman.Host, err error) {
	host = from
	put := func(body foreman.HostFields, interfaces []foreman.HostFields) {
		if len(interfaces) > 0 {
			body["interfaces_attributes"] = interfaces
		}
		if err == nil && len(body) > 0 {
			host, err = c.updateOverwritingOwnRecords(ctx, host, body)
		}
	}

	put(foreman.HostFields{}, freeUniqueValues(from, to))
	if err == nil && primaryMoves(from, to) {
		// Two interfaces cannot have the host's name even within one request.
		put(foreman.HostFields{}, interfaceEdits(host, withTemporaryName(host, to)))
		body["name"] = to.Name
		put(body, nil)
	} else if err == nil {
		put(body, interfaceEdits(host, to))
	}
	put(foreman.HostFields{}, removals(from, to, func(old foreman.Interface) bool { return old.Primary || old.Provision }))
	return host, err
}

func (c *Client) hostEdits(ctx context.Context, from, to *foreman.Host) (foreman.HostFields, error) {
	body := foreman.ChangedFields(*from, *to)
	delete(body, "subnet_id")
	delete(body, "subnet6_id")
	if err := c.addContentEdits(ctx, body, from.Content, to.Content); err != nil {
		return nil, err
	}
	if _, sent := body["hostgroup_id"]; sent {
		// Foreman would overwrite these with the group's, and so detach a VM.
		maps.Copy(body, to.OverwrittenByGroup())
	}
	if _, sent := body["owner_id"]; sent && to.OwnerType != "" {
		body["owner_type"] = to.OwnerType
	}
	// Unlike a create, a rename does not find the domain in a full name.
	_, domain, _ := strings.Cut(to.Name, ".")
	if to.Name != from.Name && domain != "" && (to.DomainID == 0 || to.DomainID == from.DomainID && !strings.EqualFold(domain, from.DomainName)) {
		domains, err := c.DomainsNamed(ctx, domain)
		if err != nil {
			return nil, err
		}
		if len(domains) == 1 {
			body["domain_id"] = domains[0].ID
		}
	}
	return body, nil
}

// updateFields sends one update, and caches the reply.
func (c *Client) updateFields(ctx context.Context, id foreman.ID, body foreman.HostFields) (*foreman.Host, error) {
	sentAt := c.cache.get(id).version
	host, err := c.Client.UpdateHost(ctx, id, body)
	c.cache.store(id, sentAt, host)
	return host, err
}
