package foreman

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// auditTimeout allows for a search of the audits' text, which no index helps.
const auditTimeout = 3 * time.Minute

// audit is one row of Foreman's audit log. The changes of a destroy are a record's last values, and those of an update are pairs of old and new.
type audit struct {
	ID          ID              `json:"id"`
	Type        string          `json:"auditable_type"`
	RecordID    ID              `json:"auditable_id"`
	OwnerType   string          `json:"associated_type"`
	OwnerID     ID              `json:"associated_id"`
	OwnerName   string          `json:"associated_name"`
	RequestUUID string          `json:"request_uuid"`
	Changes     json.RawMessage `json:"audited_changes"`
}

func (a audit) isHost() bool { return strings.HasPrefix(a.Type, "Host::") }

// hostID is zero unless the audit is of a host, or of one of its interfaces or parameters.
func (a audit) hostID() ID {
	switch {
	case a.isHost():
		return a.RecordID
	case strings.HasPrefix(a.OwnerType, "Host::"):
		return a.OwnerID
	default:
		return 0
	}
}

// AuditedHost is what the audits keep of a deleted host, or of the deleted interfaces and parameters of one that still exists.
type AuditedHost struct {
	// Host has the last values. Foreman does not audit the times of reports and facts.
	Host    *Host
	Deleted bool
}

// SearchDeleted returns each host whose deleted record, interface or parameter contains one of the texts.
// It needs view_audit_logs.
func (c *Client) SearchDeleted(ctx context.Context, texts []string) ([]AuditedHost, error) {
	var terms []string
	for _, text := range texts {
		terms = append(terms, term("changes", "~", text))
	}
	matches, err := c.destroyAudits(ctx, terms)
	if err != nil {
		return nil, err
	}
	matches = slices.DeleteFunc(matches, func(row audit) bool { return row.hostID() == 0 })

	// A host's interfaces and parameters are deleted in the same request as the host.
	terms = nil
	for _, row := range matches {
		terms = append(terms, "(type = host and auditable_id = "+row.hostID().String()+")")
		if row.RequestUUID != "" {
			terms = append(terms, equals("request_uuid", row.RequestUUID))
		}
	}
	related, err := c.destroyAudits(ctx, terms)
	if err != nil {
		return nil, err
	}
	return groupByHost(matches, related)
}

func (c *Client) destroyAudits(ctx context.Context, terms []string) ([]audit, error) {
	var rows []audit
	for _, search := range anyOf(terms) {
		// Without the action, the same search takes a hundred times as long.
		query := url.Values{"search": {"action = destroy and (" + search + ")"}}
		found, err := listWithin[audit](ctx, c, route("audits"), query, max(auditTimeout, c.config.Timeout))
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

func groupByHost(matches, related []audit) ([]AuditedHost, error) {
	var all []AuditedHost
	seen := map[ID]bool{}
	for index, row := range slices.Concat(matches, related) {
		at := slices.IndexFunc(all, func(audited AuditedHost) bool { return audited.Host.ID == row.hostID() })
		if seen[row.ID] || at < 0 && index >= len(matches) {
			continue
		}
		seen[row.ID] = true
		if at < 0 {
			at = len(all)
			all = append(all, AuditedHost{Host: &Host{ID: row.hostID(), Name: row.OwnerName}})
		}
		if err := all[at].add(row); err != nil {
			return nil, fmt.Errorf("%w: audit %d: %s", ErrNotForeman, row.ID, describeJSONError(err))
		}
	}
	return all, nil
}

func (a *AuditedHost) add(row audit) error {
	var values struct {
		Name              string          `json:"name"`
		InstalledAt       Time            `json:"installed_at"`
		Build             bool            `json:"build"`
		BuildErrors       string          `json:"build_errors"`
		UUID              string          `json:"uuid"`
		ComputeResourceID ID              `json:"compute_resource_id"`
		ImageID           ID              `json:"image_id"`
		MAC               string          `json:"mac"`
		Managed           bool            `json:"managed"`
		Primary           bool            `json:"primary"`
		Provision         bool            `json:"provision"`
		Virtual           bool            `json:"virtual"`
		Value             json.RawMessage `json:"value"`
	}
	if err := json.Unmarshal(row.Changes, &values); err != nil {
		return err
	}
	host := a.Host
	switch {
	case row.isHost():
		a.Deleted = true
		host.Name = values.Name
		host.InstalledAt = values.InstalledAt
		host.Build = values.Build
		host.UUID = values.UUID
		host.ComputeResourceID = values.ComputeResourceID
		host.ImageID = values.ImageID
		if values.BuildErrors != "" {
			host.BuildStatus = StatusFailed
		}
	case strings.HasPrefix(row.Type, "Nic::") && row.Type != "Nic::BMC":
		host.Interfaces = append(host.Interfaces, Interface{
			MAC: values.MAC, Managed: values.Managed, Primary: values.Primary, Provision: values.Provision, Virtual: values.Virtual,
		})
	case strings.HasSuffix(row.Type, "Parameter"):
		host.Parameters = append(host.Parameters, Parameter{ID: row.RecordID, Name: values.Name, Value: values.Value})
		// A parameter can have been deleted more than once. The newest is found first.
		slices.SortFunc(host.Parameters, func(a, b Parameter) int { return int(b.ID - a.ID) })
	}
	return nil
}
