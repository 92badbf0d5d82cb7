// Package redfish drives a machine through the Redfish service of its BMC. It
// acts on what the BMC advertises and answers, not on who made it.
package redfish

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-foreman/power"
)

const systemsPath = rootPath + "Systems"

type controller struct {
	*client
	link    string  // of the system
	last    *system // as last read; good for its links, not for its state
	pressed bool    // the power button was pressed, and the machine not seen off since
}

var (
	_ power.BootChecker     = (*controller)(nil)
	_ power.MediaController = (*controller)(nil)
	_ power.BootEntryReader = (*controller)(nil)
	_ power.SerialReader    = (*controller)(nil)
	_ power.Locator         = (*controller)(nil)
)

// Open returns the controller of one system, which also has every optional
// interface of package power. If the address names the system,
// Open sends nothing, and a BMC that cannot be used fails the first call instead.
func Open(ctx context.Context, endpoint power.Endpoint) (power.Controller, error) {
	c := &controller{client: newClient(endpoint), link: (&url.URL{Path: endpoint.Address.SystemPath}).EscapedPath()}
	if c.link == "" {
		if err := c.discover(ctx); err != nil {
			_ = c.Close() // the first error is the one that matters
			return nil, err
		}
	}
	return c, nil
}

func (c *controller) SystemPath() string { return pathOf(c.link) }

func pathOf(link string) string {
	if parsed, err := url.Parse(link); err == nil {
		link = parsed.Path
	}
	return strings.TrimRight(link, "/")
}

// discover never goes by the order of the systems: the first can be a tray of
// GPUs, or the machine next door.
func (c *controller) discover(ctx context.Context) error {
	links, err := c.systems(ctx)
	if err != nil {
		return err
	}
	if len(links) == 1 {
		c.link = links[0]
		return nil
	}
	var resettable []string
	for _, link := range links {
		var candidate system
		if err := c.get(ctx, link, &candidate); err != nil {
			return err
		}
		if candidate.Actions.Reset.Target != "" {
			resettable = append(resettable, link)
		}
	}
	switch len(resettable) {
	case 0:
		return fmt.Errorf("%w: it lists no system that can be powered on and off. Check that the address is that of a server's BMC", power.ErrUnsupported)
	case 1:
		c.link = resettable[0]
		return nil
	default:
		return fmt.Errorf("the BMC controls %d systems. Set bmc.address to the one that you mean: %s", len(resettable), c.addresses(resettable))
	}
}

func (c *controller) systems(ctx context.Context) ([]string, error) {
	links, err := c.members(ctx, systemsPath)
	if !refusalIn(err).is(http.StatusNotFound) {
		return links, err
	}
	var root serviceRoot
	if err := c.get(ctx, rootPath, &root); refusalIn(err).is(http.StatusNotFound) {
		return nil, fmt.Errorf("%w: it has no Redfish service at %s. Check the address, or use ipmi://", power.ErrUnsupported, rootPath)
	} else if err != nil {
		return nil, err
	}
	return c.members(ctx, root.Systems.String())
}

func (c *controller) addresses(links []string) string {
	var addresses []string
	for _, link := range links {
		address := c.endpoint.Address
		address.SystemPath = pathOf(link)
		addresses = append(addresses, address.String())
	}
	slices.Sort(addresses)
	return strings.Join(addresses, ", ")
}

// readSystem reads the system afresh.
func (c *controller) readSystem(ctx context.Context) (*system, error) {
	current := &system{}
	err := c.get(ctx, c.link, current)
	if c.last == nil && refusalIn(err).is(http.StatusNotFound) {
		if err = c.respell(ctx); err == nil {
			err = c.get(ctx, c.link, current)
		}
	}
	if err != nil {
		return nil, err
	}
	c.last = current
	return current, nil
}

// respell looks for the configured system among those listed, where its link
// may end in a slash that the BMC insists on.
func (c *controller) respell(ctx context.Context) error {
	links, err := c.systems(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(links, func(link string) bool { return pathOf(link) == c.SystemPath() })
	if at < 0 {
		return fmt.Errorf("the BMC has no system at %s. Set bmc.address to one that it lists: %s", c.quote(c.SystemPath()), c.addresses(links))
	}
	c.link = links[at]
	return nil
}

// knownSystem saves a request where only the system's links are needed.
func (c *controller) knownSystem(ctx context.Context) (*system, error) {
	if c.last != nil {
		return c.last, nil
	}
	return c.readSystem(ctx)
}

// readManager returns the BMC's own resource, or an empty one if it shows none.
func (c *controller) readManager(ctx context.Context, of *system) (found manager, err error) {
	links := slices.Concat(of.Links.ManagedBy, of.Links.Managers).ToStrings()
	if len(links) == 0 {
		if links, err = c.members(ctx, rootPath+"Managers"); len(links) > 1 {
			return manager{}, nil // any of them could be another machine's
		}
	}
	if len(links) > 0 {
		err = c.get(ctx, links[0], &found)
	}
	if refusalIn(err).is(http.StatusNotFound) {
		return manager{}, nil
	}
	return found, err
}
