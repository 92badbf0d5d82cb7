package install

import (
	"context"
	"sync"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/keyed"
)

// subnetPlans has the subnets that a run's plans have read or will edit.
type subnetPlans struct {
	reading keyed.Mutex
	read    map[foreman.ID]reply[foreman.Subnet]
	edited  sync.Map
}

// PlanSubnetEdit notes that the run changes a subnet, so that no host is checked against it as it is now.
func (p *CatalogPlans) PlanSubnetEdit(id foreman.ID) { p.subnets.edited.Store(id, true) }

// SettledSubnet reads a subnet once in a run. It returns false if the run edits it, or if it cannot be read.
func (p *CatalogPlans) SettledSubnet(ctx context.Context, client *foreman.Client, id foreman.ID) (foreman.Subnet, bool) {
	if _, isEdited := p.subnets.edited.Load(id); isEdited {
		return foreman.Subnet{}, false
	}
	unlock, err := p.subnets.reading.Lock(ctx)
	if err != nil {
		return foreman.Subnet{}, false
	}
	defer unlock()
	known, wasRead := p.subnets.read[id]
	if !wasRead {
		known.value, known.err = client.Subnet(ctx, id)
		if p.subnets.read == nil {
			p.subnets.read = map[foreman.ID]reply[foreman.Subnet]{}
		}
		p.subnets.read[id] = known
	}
	return known.value, known.err == nil
}
