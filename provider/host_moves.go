package provider

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
)

// hostMoves catches a foreman_host that has changed its address without a moved
// block. The record that shows its machine to be in use would be deleted, and the
// new one would look blank. Terraform plans the two halves in any order, and plans
// no deletion for a replacement, which keeps its token.
type hostMoves struct {
	mu    sync.Mutex
	byMAC map[string]hostMove
}

// hostMove names the two hosts that a plan gives one MAC, as far as they are known.
type hostMove struct{ from, to string }

// note adds one half of a move, and refuses the plan if the other is there.
func (m *hostMoves) note(nics []foreman.Interface, half hostMove, diags *diag.Diagnostics) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byMAC == nil {
		m.byMAC = map[string]hostMove{}
	}
	for _, nic := range nics {
		if nic.MAC == "" || !nic.Physical() {
			continue
		}
		other := m.byMAC[nic.MAC]
		move := hostMove{cmp.Or(half.from, other.from), cmp.Or(half.to, other.to)}
		if m.byMAC[nic.MAC] = move; move.from != "" && move.to != "" {
			diags.AddError("This plan forgets that host "+move.from+" is in use", fmt.Sprintf(
				"It deletes that record, and records the same machine (%s) anew as %s, as happens when a resource, a module or a for_each key is renamed. "+
					"The new record would look blank, so a build token could erase the machine. Nothing was changed.\n\n"+
					"To keep the machine, add moved blocks from the old addresses of its resources to the new ones. "+
					"To start it afresh, remove the old host in one apply and add the new one in the next.", nic.MAC, move.to))
			return
		}
	}
}

func (r *hostResource) planDeparture(ctx context.Context, edit *hostEdit, client *foreman.Client) {
	if client == nil {
		return
	}
	// A Foreman that cannot be read fails the delete too.
	if host, err := client.RecentHost(ctx, edit.state.id("id")); err == nil && install.ShowsUse(host) {
		r.moves.note(host.Interfaces, hostMove{from: host.Name}, edit.diags)
	}
}

func (r *hostResource) planArrival(edit *hostEdit, client *foreman.Client) {
	if client == nil {
		return
	}
	var nics []foreman.Interface
	for _, declared := range edit.config.interfaces() {
		nics = append(nics, declaredInterface(declared))
	}
	r.moves.note(nics, hostMove{to: cmp.Or(edit.config.text("name"), "another host")}, edit.diags)
}
