package install

import (
	"fmt"
	"slices"
	"sync"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/idtag"
	"terraform-provider-foreman/internal/marker"
)

// HostPlans is what the foreman_host resources of one run have read and planned. Terraform
// plans a host before its token, so the token can see it. The zero value is ready for use.
type HostPlans struct {
	mu sync.Mutex
	// own has the records that this state made or imported.
	own     map[foreman.ID]OwnHost
	edits   map[foreman.ID]HostEdit
	created []*plannedHost
	moves   map[string]move
	// declarations has what each host's configuration says about its install.
	declarations map[hostKey]Declaration
	// erasedVMs has the names of the hosts whose VMs this run has destroyed.
	erasedVMs []string
}

// OwnHost is a record that a foreman_host of this state stands for.
type OwnHost struct {
	Record *foreman.Host
	// DestroysVM is true if deleting the record destroys its VM.
	DestroysVM bool
	// ShownUnused is true if the state says that the machine is not in use.
	ShownUnused bool
}

type plannedHost struct {
	*foreman.Host
	tag     idtag.Tag
	checked bool
}

// Own notes a record that a foreman_host has read or made.
func (p *HostPlans) Own(host OwnHost) {
	put(&p.mu, &p.own, host.Record.ID, host)
}

func (p *HostPlans) ownHost(id foreman.ID) (host OwnHost, isOwn bool) {
	return lookUp(&p.mu, &p.own, id)
}

// CheckRecord refuses a host that has the id in a resource's state, but is not the record that the
// state was written for. It accepts one that a foreman_host of this state stands for, with same false.
func (in *Installer) CheckRecord(key *hosts.RecordKey, host *foreman.Host) (same bool, err error) {
	if key == nil || key.ID != host.ID || key.Matches(host) {
		return true, nil
	}
	if _, isOwn := in.Hosts.ownHost(host.ID); isOwn {
		return false, nil
	}
	return false, NotOurRecord(*key, host, SettingHost)
}

// NotOurRecord is the answer to any change of a record that only has the stored id.
func NotOurRecord(key hosts.RecordKey, host *foreman.Host, setting Setting) error {
	return &Refusal{setting, fmt.Sprintf("Host %d in Foreman is not the %s that this state was written for", host.ID, key.Name), fmt.Sprintf(
		"That id now belongs to another record: %s, created on %s. It was not changed.\n\n"+
			"Check the provider's url. If Foreman was rebuilt, remove this resource with \"terraform state rm\", and import the host again.",
		host.Name, marker.FormatTime(host.CreatedAt.Time))}
}

func (p *HostPlans) noteEdit(edit HostEdit) {
	put(&p.mu, &p.edits, edit.Before.ID, edit)
}

// Applied forgets the planned edit of a host, which Foreman now shows.
func (p *HostPlans) Applied(id foreman.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.edits, id)
}

func (p *HostPlans) editOf(id foreman.ID) (edit HostEdit, planned bool) {
	return lookUp(&p.mu, &p.edits, id)
}

// asPlanned returns a record with the interfaces that the plan gives it.
func (p *HostPlans) asPlanned(host *foreman.Host) *foreman.Host {
	edit, planned := p.editOf(host.ID)
	if !planned {
		return host
	}
	changed := host.Clone()
	changed.Interfaces = edit.After.Interfaces
	return changed
}

// wasMoved reports whether the host's moved_macs lists a MAC that leaves it, now or in an earlier apply.
func (p *HostPlans) wasMoved(host *foreman.Host, mac string) bool {
	edit, _ := p.editOf(host.ID)
	return slices.Contains(edit.Moved, mac) || marker.WasMoved(host, mac)
}

func (p *HostPlans) noteNew(host *foreman.Host, tag idtag.Tag) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.created = append(p.created, &plannedHost{Host: host, tag: tag})
}

// newHosts returns the hosts that the run creates, but for clones, which no token installs.
// If one of them has the tag, it leaves out the others.
func (p *HostPlans) newHosts(tag idtag.Tag) (hosts []*foreman.Host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isTagged := tag != 0 && slices.ContainsFunc(p.created, func(planned *plannedHost) bool { return planned.tag == tag })
	for _, planned := range p.created {
		if planned.ImageID == 0 && (!isTagged || planned.tag == tag) {
			hosts = append(hosts, planned.Host)
		}
	}
	return hosts
}

// claimForCheck returns true to only one of the tokens that may belong to a new host.
func (p *HostPlans) claimForCheck(host *foreman.Host) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	planned := p.created[slices.IndexFunc(p.created, func(planned *plannedHost) bool { return planned.Host == host })]
	first := !planned.checked
	planned.checked = true
	return first
}

// isReplaced reports whether a record is this state's, and the run creates a host of the same name.
func (p *HostPlans) isReplaced(record *foreman.Host) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, isOwn := p.own[record.ID]
	return isOwn && slices.ContainsFunc(p.created, func(planned *plannedHost) bool { return record.IsNamed(planned.Name) })
}

// NoteErasedVM notes that the run has destroyed the VM of a host.
func (p *HostPlans) NoteErasedVM(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erasedVMs = append(p.erasedVMs, name)
}

func (p *HostPlans) hasErasedVM(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.erasedVMs, func(erased string) bool { return (&foreman.Host{Name: erased}).IsNamed(name) })
}

// move is something that a plan takes from one host, whose machine is in use, and gives to another.
type move struct {
	from *foreman.Host
	to   string
	// deletes is true if the plan deletes the first host.
	deletes bool
}

// addMove adds one half of a move, which Terraform plans in any order. It returns the move once it has both.
func (p *HostPlans) addMove(key string, half move) (whole move, complete bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.moves == nil {
		p.moves = map[string]move{}
	}
	whole = p.moves[key]
	if half.from != nil {
		whole.from, whole.deletes = half.from, half.deletes
	} else {
		whole.to = half.to
	}
	p.moves[key] = whole
	return whole, whole.from != nil && whole.to != ""
}
