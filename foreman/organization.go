package foreman

import (
	"context"
	"maps"
	"net/http"
	"net/url"
)

// Organizations is Foreman's own collection. Where Katello is installed, it must create and delete them.
var Organizations = Collection{Route: "organizations", Wrapper: "organization"}

var katelloOrganizations = Collection{Root: KatelloAPI, Route: "organizations", Wrapper: "organization", Model: "Organization"}

// CreateOrganization adds an organization and, on Katello, its Library.
func (c *Client) CreateOrganization(ctx context.Context, values Record) (ID, error) {
	hasKatello, err := c.HasKatello(ctx)
	if err != nil {
		return 0, err
	}
	if !hasKatello {
		return c.CreateRecord(ctx, Organizations, values)
	}
	// This route checks the values without a wrapper, and then takes them from one.
	body := maps.Clone(values)
	body[Organizations.Wrapper] = toJSON(values)
	return c.CreateRecord(ctx, katelloOrganizations, body)
}

// DeleteKatelloOrganization deletes an organization with all its hosts and its content, and waits for that.
func (c *Client) DeleteKatelloOrganization(ctx context.Context, id ID) error {
	req := request{method: http.MethodDelete, path: katelloOrganizations.route(id.String())}
	return c.confirmDelete(ctx, Organizations, id, req, c.write(ctx, katelloOrganizations, id, req))
}

// OrganizationHolds names the first sort of record that Katello would delete along with an organization, and one of them.
// Both are empty if this account sees none.
func (c *Client) OrganizationHolds(ctx context.Context, id ID) (sort, example string, err error) {
	for _, held := range []struct {
		sort  string
		path  apiPath
		query url.Values
	}{
		{"hosts", route("hosts"), url.Values{"thin": {"true"}}},
		{"activation keys", KatelloAPI.route("activation_keys"), url.Values{}},
		{"content views", KatelloAPI.route("content_views"), url.Values{"nondefault": {"true"}}},
		{"products", KatelloAPI.route("products"), url.Values{}},
		{"lifecycle environments", KatelloAPI.route("environments"), url.Values{"library": {"false"}}},
	} {
		held.query.Set("organization_id", id.String())
		rows, err := list[Ref](ctx, c, held.path, held.query)
		if err != nil {
			return "", "", err
		}
		if len(rows) > 0 {
			return held.sort, rows[0].Name, nil
		}
	}
	return "", "", nil
}
