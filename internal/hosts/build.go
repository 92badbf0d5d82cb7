package hosts

import (
	"context"
	"fmt"
	"maps"

	"terraform-provider-foreman/foreman"
)

// BuildChange is a host whose build mode has been set.
type BuildChange struct {
	Host *foreman.Host
	// Recovered is the failure of a request that made the change anyway.
	Recovered error
}

// SetBuild arms or disarms a host. Two concurrent requests to arm damage a host, so the request
// is sent again only when it is known not to have happened. An error that leaves this open
// wraps ErrUnconfirmed. The fields of content that are not blank are written by the same request.
func (c *Client) SetBuild(ctx context.Context, id foreman.ID, build bool, content Content) (change BuildChange, err error) {
	body, err := c.installBody(ctx, content)
	if err != nil {
		return BuildChange{}, err
	}
	body["build"] = build
	err = c.write(ctx, checkedWrite{
		send: func() error {
			change.Host, change.Recovered = c.updateFields(ctx, id, body)
			return change.Recovered
		},
		tookEffect: func() (done bool, err error) {
			change.Host, err = c.Host(ctx, id)
			return err == nil && change.Host.Build == build, err
		},
	})
	if err != nil {
		return BuildChange{}, err
	}
	if change.Host.Build != build {
		return BuildChange{}, fmt.Errorf("%w: build mode is unchanged", foreman.ErrIgnored)
	}
	return change, nil
}

// RestoreSystem writes the operating system, medium and partition table of content, blank or not. The request
// also disarms the host, so that it cannot change what a host is armed with, however late it arrives.
func (c *Client) RestoreSystem(ctx context.Context, id foreman.ID, content Content) error {
	fields := []ContentField{OperatingSystem, Medium, PartitionTable}
	body := foreman.HostFields{"build": false, string(OperatingSystem): nil, string(Medium): nil, string(PartitionTable): nil}
	values, err := c.installBody(ctx, content.Only(fields...))
	if err != nil {
		return err
	}
	maps.Copy(body, values)
	var host *foreman.Host
	isRestored := func() bool { return len(content.Only(fields...).MissingFrom(ContentOf(host))) == 0 && !host.Build }
	err = c.write(ctx, checkedWrite{
		send: func() (err error) {
			host, err = c.updateFields(ctx, id, body)
			return err
		},
		tookEffect: func() (done bool, err error) {
			host, err = c.Host(ctx, id)
			return err == nil && isRestored(), err
		},
	})
	if err == nil && !isRestored() {
		return fmt.Errorf("%w: the operating system is unchanged", foreman.ErrIgnored)
	}
	return err
}

// installBody writes the fields that are not blank.
func (c *Client) installBody(ctx context.Context, content Content) (foreman.HostFields, error) {
	body := content.body()
	if !hasContent(content.facet()) {
		return body, nil
	}
	facet, err := c.contentBody(ctx, content.facet(), true)
	maps.DeleteFunc(facet, func(_ string, value any) bool { return value == nil })
	body[foreman.ContentFacetKey] = facet
	return body, err
}
