package redfish

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// part is what the members of the inventory's collections have in common.
type part struct {
	transport.Resource
	ID     transport.Field `json:"Id"`
	Name   transport.Field
	Status status
}

type status struct{ State, Health, HealthRollup string }

var healths = map[string]power.Health{"OK": power.HealthOK, "Warning": power.HealthWarning, "Critical": power.HealthCritical}

// health is the worse of the resource's own and that of its parts.
func (s status) health() power.Health {
	for _, word := range []string{"Critical", "Warning", "OK"} {
		if s.Health == word || s.HealthRollup == word {
			return healths[word]
		}
	}
	return power.HealthUnknown
}

func (p *part) asPart() *part { return p }

// isAbsent is true of an empty slot or bay.
func (p *part) isAbsent() bool { return p.Status.State == "Absent" }

func (p *part) id() string {
	if p.ID.Text == "" {
		return path.Base(pathOf(p.Self))
	}
	return p.ID.Text
}

type partPointer[T any] interface {
	*T
	transport.Decodable
	asPart() *part
}

type partPage[T any] struct {
	transport.Resource
	Members []T
	Next    string `json:"Members@odata.nextLink"`
}

// readParts reads a collection's members, in one request if the BMC expands them. It returns nil
// if the BMC lacks the collection. Missing counts the members that are listed but not found.
func readParts[T any, P partPointer[T]](ctx context.Context, c *controller, link common.Link) (parts []T, missing int, err error) {
	listed, err := listParts[T](ctx, c, link.String())
	if listed == nil || err != nil {
		return nil, 0, err
	}
	parts = []T{}
	for _, member := range listed {
		if shown := P(&member).asPart(); !shown.ID.Present {
			err := c.client.Get(ctx, shown.Self, P(&member))
			if transport.RefusalIn(err).HasStatus(http.StatusNotFound) {
				missing++
				continue
			} else if err != nil {
				return nil, 0, err
			}
		}
		parts = append(parts, member)
	}
	return parts, missing, nil
}

func listParts[T any](ctx context.Context, c *controller, link string) ([]T, error) {
	if link == "" {
		return nil, nil
	}
	page := &partPage[T]{}
	// An expanded collection can also be too large, or too slow.
	if strings.Contains(link, "?") || c.client.Get(ctx, link+expandMembers, page) != nil {
		page = &partPage[T]{}
		if err := c.client.Get(ctx, link, page); transport.IsUnavailable(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	members := append([]T{}, page.Members...)
	for pages := 1; page.Next != ""; pages++ {
		if pages == transport.MaxMembers {
			return nil, fmt.Errorf("the BMC lists more than %d pages in %s", transport.MaxMembers, c.client.Quote(link))
		}
		next := page.Next
		page = &partPage[T]{}
		if err := c.client.Get(ctx, next, page); err != nil {
			return nil, err
		}
		members = append(members, page.Members...)
	}
	return members, nil
}

// readSection turns a collection into a section of the inventory, without the members for which convert is false.
func readSection[T, Item any, P partPointer[T]](ctx context.Context, c *controller, link common.Link, convert func(P) (Item, bool)) ([]Item, error) {
	parts, missing, err := readParts[T, P](ctx, c, link)
	if parts == nil || len(parts) == 0 && missing > 0 {
		return nil, err
	}
	items := []Item{}
	for i := range parts {
		if item, keep := convert(&parts[i]); keep {
			items = append(items, item)
		}
	}
	return items, nil
}
