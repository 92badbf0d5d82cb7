package registration

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// change holds the state of one operation on a foreman_registered_host.
// Private.Stamp identifies this resource as the holder of its claim on the record.
type change struct {
	common.Change
	identity recordIdentity
	// workspace is the prefix of every stamp that this workspace creates.
	workspace string
	provider  *shared.ProviderData
}

// recordIdentity is the part of a hosts.RegisteredRecord that the attributes do not hold.
// In a state from an earlier release, it is empty until the first refresh.
type recordIdentity struct {
	Server    string    `json:"server,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

const identityKey shared.PrivateKey[recordIdentity] = "registered_identity"

func identityOf(client *hosts.Client, host *foreman.Host) recordIdentity {
	record := client.RegisteredRecordOf(host)
	return recordIdentity{Server: record.Server, CreatedAt: record.CreatedAt}
}

func (r *hostResource) newChange(diags *diag.Diagnostics) *change {
	return &change{Change: common.Change{Private: &common.PrivateState{}, Diags: diags}, workspace: r.WorkspacePrefix(), provider: r.ProviderData}
}

func (c *change) decode(ctx context.Context, raw tftypes.Value) hostattr.Values {
	return hostFields.Decode(ctx, raw, c.Diags)
}

// loadState adds the prior state, if there is one.
func (c *change) loadState(ctx context.Context, state tftypes.Value, private shared.PrivateState) {
	c.State = c.decode(ctx, state)
	if c.State != nil {
		c.Private = new(common.PrivateKey.Get(ctx, private, c.Diags))
		c.identity = identityKey.Get(ctx, private, c.Diags)
	}
}

func (c *change) savePrivate(ctx context.Context, private shared.PrivateState) {
	common.PrivateKey.Set(ctx, private, *c.Private, c.Diags)
	identityKey.Set(ctx, private, c.identity, c.Diags)
}

// name is the host's name for messages.
func (c *change) name() string { return cmp.Or(c.Config.Text(nameField), c.State.Text(nameField)) }

// storedName is the name as Foreman stores it. It is empty while it is unknown.
func storedName(v hostattr.Values) string { return v.Parsed(nameField, foreman.ParseHostName) }

func (c *change) renames() bool { return storedName(c.Config) != storedName(c.State) }

// waitsForMachine reports whether the change is, or may be, to another machine.
func (c *change) waitsForMachine() bool {
	return c.State == nil || c.renames() || c.Config.Changed(c.State, machineIDField)
}

// priorRegistrant is the claim that the state describes.
func (c *change) priorRegistrant() hosts.Registrant {
	record := hosts.RegisteredRecord{ID: c.State.ID(idField), Name: c.State.Text(hostattr.FQDN), Server: c.identity.Server, CreatedAt: c.identity.CreatedAt}
	return hosts.Registrant{Name: storedName(c.State), Holder: c.Private.Stamp, Machine: c.State.Text(machineIDField), Record: record}
}

// plannedRegistrant is the claim that the configuration asks for. Only a new name can take
// a record over, so a resource that has lost its record never takes it back.
func (c *change) plannedRegistrant() hosts.Registrant {
	registrant := hosts.Registrant{Name: storedName(c.Config), Holder: c.Private.Stamp, Machine: c.Config.Text(machineIDField)}
	if c.renames() {
		registrant.TakesOver = c.Config.Bool(allowTakeoverField)
		registrant.Succeeds = c.workspace
	}
	return registrant
}
