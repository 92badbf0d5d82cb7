package marker

import (
	"context"
	"encoding/json"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// healthyParameter is apart from the marker, so that a wait can write it without the host's lock.
const healthyParameter = "terraform_healthy"

// healthy names the last build of a host that passed its health checks. Its JSON is a stored format.
type healthy struct {
	Version int    `json:"v"`
	BuildID string `json:"build_id"`
}

// WasHealthy reports whether a host records that the build passed its health checks. A record that cannot be read counts as none.
func WasHealthy(host *foreman.Host, buildID string) bool {
	parameter, found := host.Parameter(healthyParameter)
	var record healthy
	return found && json.Unmarshal([]byte(parameter.Text()), &record) == nil && record == healthy{version, buildID}
}

// RecordHealthy writes what WasHealthy reads.
func RecordHealthy(ctx context.Context, client *hosts.Client, host *foreman.Host, buildID string) error {
	parameter, _ := host.Parameter(healthyParameter)
	_, err := store(ctx, client, host.ID, parameter.ID, healthyParameter, healthy{version, buildID})
	return err
}
