package foreman

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"strconv"
)

// maxFacts is far more than one host has.
const maxFacts = 100_000

// HasFacts reports whether a machine has uploaded facts for the host. The record
// itself shows that only if the facts carried a time.
func (c *Client) HasFacts(ctx context.Context, id ID) (bool, error) {
	reply, err := get[struct {
		Results map[string]json.RawMessage `json:"results"`
	}](ctx, c, route("hosts", id.String(), "facts"), url.Values{"per_page": {"1"}})
	return len(reply.Results) > 0, err
}

// Facts returns all of a host's facts, by name.
func (c *Client) Facts(ctx context.Context, id ID) (map[string]string, error) {
	return c.facts(ctx, id, url.Values{"per_page": {strconv.Itoa(maxFacts)}})
}

// SerialsInFacts returns, by name, each fact that holds a serial number or a UUID.
// Puppet, Ansible and subscription-manager each name those facts differently.
func (c *Client) SerialsInFacts(ctx context.Context, id ID) (map[string]string, error) {
	return c.facts(ctx, id, url.Values{"search": {"name ~ serial or name ~ uuid"}, "per_page": {strconv.Itoa(4 * pageSize)}})
}

func (c *Client) facts(ctx context.Context, id ID, query url.Values) (map[string]string, error) {
	reply, err := get[struct {
		Results map[string]map[string]string `json:"results"`
	}](ctx, c, route("hosts", id.String(), "facts"), query)
	values := map[string]string{}
	for _, facts := range reply.Results {
		maps.Copy(values, facts)
	}
	return values, err
}
