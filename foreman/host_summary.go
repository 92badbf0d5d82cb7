package foreman

import (
	"context"
	"net/url"
)

// summaryPageSize is small because Foreman collects the parameters of each row by itself.
const summaryPageSize = "100"

// HostSummary is a host as a search shows it. The addresses are those of its
// primary interface.
type HostSummary struct {
	ID                ID     `json:"id"`
	Name              string `json:"name"`
	Comment           string `json:"comment"`
	IP                string `json:"ip"`
	IP6               string `json:"ip6"`
	MAC               string `json:"mac"`
	Managed           bool   `json:"managed"`
	Build             bool   `json:"build"`
	HostgroupID       ID     `json:"hostgroup_id"`
	OperatingSystemID ID     `json:"operatingsystem_id"`
	OrganizationID    ID     `json:"organization_id"`
	LocationID        ID     `json:"location_id"`

	HostgroupTitle string `json:"hostgroup_title"`
	// Parameters are the host's own and those that it inherits, one of each name.
	// Without view_params Foreman lists only the global ones, even those that the host overrides.
	Parameters []Parameter `json:"all_parameters"`
}

// HostSummaries returns every host that a search in Foreman's own syntax matches,
// oldest first.
func (c *Client) HostSummaries(ctx context.Context, search string) ([]HostSummary, error) {
	// In this order a host that is created meanwhile does not shift the pages.
	query := url.Values{"order": {"id"}, "include[]": {"all_parameters"}, "per_page": {summaryPageSize}}
	if search != "" {
		query.Set("search", search)
	}
	return list[HostSummary](ctx, c, route("hosts"), query)
}
