package foreman

import "context"

// OperatingSystem has what Foreman lets a host combine with an operating system.
type OperatingSystem struct {
	Title           string `json:"title"`
	Architectures   []Ref  `json:"architectures"`
	Media           []Ref  `json:"media"`
	PartitionTables []Ref  `json:"ptables"`
	Templates       []Ref  `json:"provisioning_templates"`
}

// OperatingSystem reads an operating system.
func (c *Client) OperatingSystem(ctx context.Context, id ID) (*OperatingSystem, error) {
	system, err := get[OperatingSystem](ctx, c, route("operatingsystems", id.String()), nil)
	return &system, err
}
