// Package redfish drives a machine through the Redfish service of its BMC. It
// acts on what the BMC advertises and answers, not on who made it.
package redfish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

const systemsPath = transport.RootPath + "Systems"

type controller struct {
	client   *transport.Client
	endpoint power.Endpoint
	link     string  // of the system
	last     *system // as last read; its links are valid, its state may be stale
	pressed  bool    // the power button was pressed, and the machine not seen off since
	setOnce  bool    // the BMC has shown an override of this controller's as one-time
}

var (
	_ power.BootChecker        = (*controller)(nil)
	_ power.MediaController    = (*controller)(nil)
	_ power.BootEntryReader    = (*controller)(nil)
	_ power.MACReader          = (*controller)(nil)
	_ power.BootRestorer       = (*controller)(nil)
	_ power.SerialReader       = (*controller)(nil)
	_ power.BootProgressReader = (*controller)(nil)
	_ power.EventLogReader     = (*controller)(nil)
	_ power.Locator            = (*controller)(nil)
)

// Open returns the controller of one system, which also has every optional
// interface of package power. If the address names the system,
// Open sends nothing, and a BMC that cannot be used fails the first call instead.
func Open(ctx context.Context, endpoint power.Endpoint) (power.Controller, error) {
	c := newController(endpoint)
	if c.link == "" {
		if err := c.discover(ctx); err != nil {
			_ = c.Close() // the first error is the one that matters
			return nil, err
		}
	}
	return c, nil
}

func newController(endpoint power.Endpoint) *controller {
	return &controller{client: transport.New(endpoint), endpoint: endpoint, link: (&url.URL{Path: endpoint.Address.SystemPath}).EscapedPath()}
}

func (c *controller) Close() error { return c.client.Close() }

func (c *controller) SystemPath() string { return pathOf(c.link) }

func pathOf(link string) string {
	if parsed, err := url.Parse(link); err == nil {
		link = parsed.Path
	}
	return strings.TrimRight(link, "/")
}

// discover never relies on the order of the systems: the first can be a tray of
// GPUs, or another machine in the same chassis.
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
		if err := c.client.Get(ctx, link, &candidate); transport.RefusalIn(err).Status != 0 && !errors.Is(err, power.ErrLogin) {
			// It could be the machine that is meant, so the others cannot stand in for it.
			return power.WithCause(fmt.Errorf("one of the systems %s cannot be read: %w", c.addresses(links), err), power.ErrSystemPath)
		} else if err != nil {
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
		return power.WithCause(fmt.Errorf("the BMC controls %d systems: %s", len(resettable), c.addresses(resettable)), power.ErrSystemPath)
	}
}

func (c *controller) systems(ctx context.Context) ([]string, error) {
	links, err := c.client.Members(ctx, systemsPath)
	if !transport.RefusalIn(err).HasStatus(http.StatusNotFound) {
		return links, err
	}
	var root transport.ServiceRoot
	if err := c.client.Get(ctx, transport.RootPath, &root); transport.RefusalIn(err).HasStatus(http.StatusNotFound) {
		return nil, fmt.Errorf("%w: it has no Redfish service at %s. Check the address, or use ipmi://", power.ErrUnsupported, transport.RootPath)
	} else if err != nil {
		return nil, err
	}
	return c.client.Members(ctx, root.Systems.String())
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

// readSystem reads the system from the BMC.
func (c *controller) readSystem(ctx context.Context) (*system, error) {
	current := &system{}
	err := c.client.Get(ctx, c.link, current)
	if c.last == nil && transport.RefusalIn(err).HasStatus(http.StatusNotFound) {
		err = c.findSystemLink(ctx)
		if err == nil {
			err = c.client.Get(ctx, c.link, current)
		}
	}
	if err != nil {
		return nil, err
	}
	c.last = current
	return current, nil
}

// findSystemLink looks for the configured system among those listed, where its link
// may end in a slash that the BMC requires.
func (c *controller) findSystemLink(ctx context.Context) error {
	links, err := c.systems(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(links, func(link string) bool { return pathOf(link) == c.SystemPath() })
	if at < 0 {
		return power.WithCause(fmt.Errorf("the BMC has no system at %s, only %s", c.client.Quote(c.SystemPath()), c.addresses(links)), power.ErrSystemPath)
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
		links, err = c.client.Members(ctx, transport.RootPath+"Managers")
		if len(links) > 1 {
			return manager{}, nil // any of them could be another machine's
		}
	}
	if len(links) > 0 {
		err = c.client.Get(ctx, links[0], &found)
	}
	if transport.RefusalIn(err).HasStatus(http.StatusNotFound) {
		return manager{}, nil
	}
	return found, err
}
