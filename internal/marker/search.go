package marker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/keyed"
)

// Records reads markers, and finds what Foreman knows of a machine outside its own record.
// It serves one run, and is safe for concurrent use.
type Records struct {
	client *hosts.Client

	live    *sharedSearch[foreman.HostTerm, foreman.Ref]
	stamps  *sharedSearch[foreman.HostTerm, foreman.Ref]
	deleted *sharedSearch[string, foreman.AuditedHost]

	probing        keyed.Locks[struct{}]
	canReadMarkers bool
}

// NewRecords sends nothing until it is used.
func NewRecords(client *hosts.Client) *Records {
	records := &Records{client: client}
	if client == nil {
		return records // a provider without a url reads only BMCs
	}
	records.live = newSharedSearch(client.HostsMatching, firstSearchPause)
	records.stamps = newSharedSearch(client.HostsMatching, firstSearchPause)
	records.deleted = newSharedSearch(client.SearchDeleted, nextSearchPause)
	return records
}

// Marker is On, and also makes sure that a marker which does not show is really absent.
func (r *Records) Marker(ctx context.Context, host *foreman.Host) (*Marker, error) {
	if len(host.Parameters) > 0 || host.ID == 0 {
		return On(host)
	}
	// Without view_params every list reads as empty. One probe answers for the whole run.
	unlock, err := r.probing.Lock(ctx, struct{}{})
	if err != nil {
		return nil, err
	}
	defer unlock()
	if r.canReadMarkers {
		return nil, nil
	}
	switch _, err := r.client.HostParameter(ctx, host.ID, hosts.BuildMarker); {
	case errors.Is(err, foreman.ErrNotFound):
		r.canReadMarkers = true
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading its %s parameter: %w", hosts.BuildMarker, err)
	default:
		return nil, ErrChanged
	}
}

// Stranger returns the record that has a key's id, if that is not the key's own. For a record
// with a stamp it usually costs only a share of a search.
func (r *Records) Stranger(ctx context.Context, key hosts.RecordKey) (*foreman.Host, error) {
	if term := key.StampTerm(); term != "" {
		// If the search fails, reading the host gives the better error.
		found, _ := r.stamps.find(ctx, []foreman.HostTerm{term})
		if slices.ContainsFunc(found, func(ref foreman.Ref) bool { return ref.ID == key.ID }) {
			return nil, nil
		}
	}
	host, err := r.client.RecentHost(ctx, key.ID)
	if err != nil || key.Matches(host) {
		return nil, err
	}
	return host, nil
}

// Others returns the live records that name a machine, except the one with the id own.
func (r *Records) Others(ctx context.Context, machine Machine, own foreman.ID) ([]*foreman.Host, error) {
	var terms []foreman.HostTerm
	for _, mac := range machine.MACs {
		terms = append(terms, foreman.HasMAC(mac), foreman.ParameterContains(formerParameter, mac))
	}
	for _, text := range machine.searchTexts() {
		terms = append(terms, foreman.ParameterContains(hosts.BuildMarker, text))
	}
	if machine.VM != "" {
		terms = append(terms, foreman.HasUUID(machine.VM))
	}
	return r.find(ctx, terms, func(ref foreman.Ref) bool { return ref.ID != own }, machine.IsIn)
}

// Holders returns the live records that have a new host's name, or one of its MACs.
func (r *Records) Holders(ctx context.Context, name string, macs []string) ([]*foreman.Host, error) {
	var terms []foreman.HostTerm
	if name != "" {
		terms = append(terms, foreman.HasName(name), foreman.NameStartsWith(name+"."))
	}
	for _, mac := range macs {
		terms = append(terms, foreman.HasMAC(mac))
	}
	return r.find(ctx, terms, func(foreman.Ref) bool { return true }, func(host *foreman.Host) bool {
		return host.IsNamed(name) || MachineOf(host).SharesMAC(macs)
	})
}

// find reads each host that a search shared with others turned up, and keeps those that match.
func (r *Records) find(ctx context.Context, terms []foreman.HostTerm, read func(foreman.Ref) bool, matches func(*foreman.Host) bool) ([]*foreman.Host, error) {
	refs, err := r.live.find(ctx, terms)
	if err != nil {
		return nil, fmt.Errorf("searching for other records of its machine: %w", err)
	}
	var hosts []*foreman.Host
	for _, ref := range refs {
		if !read(ref) || slices.ContainsFunc(hosts, func(host *foreman.Host) bool { return host.ID == ref.ID }) {
			continue
		}
		host, err := r.client.RecentHost(ctx, ref.ID)
		if err != nil && !errors.Is(err, foreman.ErrNotFound) {
			return nil, fmt.Errorf("reading host %s, which may be a record of its machine: %w", ref.Name, err)
		}
		if err == nil && matches(host) {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// UseByOthers is Use for the live records that name a machine, except the one with the id own.
func (r *Records) UseByOthers(ctx context.Context, machine Machine, own foreman.ID) (string, error) {
	history := &History{machine: machine}
	err := r.addOthers(ctx, history, own)
	return history.Use(), err
}

func (r *Records) addOthers(ctx context.Context, history *History, own foreman.ID) error {
	others, err := r.Others(ctx, history.machine, own)
	for _, other := range others {
		history.add(other, "host %s (id %d) is a record of the same machine, and %s")
	}
	return err
}

// UseInHistory is Use for the deleted records that named a machine. Its error wraps
// foreman.ErrForbidden if the account may not read the audits.
func (r *Records) UseInHistory(ctx context.Context, machine Machine) (string, error) {
	return r.useInAudits(ctx, machine, func(foreman.ID) bool { return true })
}

// UseInOwnHistory is UseInHistory for what has been deleted from one record, such as its marker.
func (r *Records) UseInOwnHistory(ctx context.Context, host *foreman.Host) (string, error) {
	return r.useInAudits(ctx, MachineOf(host), func(id foreman.ID) bool { return id == host.ID })
}

func (r *Records) useInAudits(ctx context.Context, machine Machine, counts func(foreman.ID) bool) (string, error) {
	history := &History{machine: machine}
	if err := r.addAudits(ctx, history, counts); err != nil {
		return "", err
	}
	return history.Use(), nil
}

func (r *Records) addAudits(ctx context.Context, history *History, counts func(foreman.ID) bool) error {
	machine := history.machine
	found, err := r.deleted.find(ctx, machine.searchTexts())
	if err != nil {
		return fmt.Errorf("searching Foreman's audits for deleted records of its machine: %w", err)
	}
	for _, remains := range found {
		host := remains.Host
		named := machine.IsIn(host)
		// The edit that was to give a record these MACs may have failed, so the rest of the record must agree.
		mayBeNamed := !remains.Deleted && machine.SharesMAC(formerOn(host).Next)
		if !counts(host.ID) || !named && !mayBeNamed {
			continue
		}
		if remains.Deleted {
			history.add(host, "it was host %s (id %d), whose record has been deleted, and %s")
			continue
		}
		// Only an interface or a marker was deleted, so the rest is still on the record.
		rest, err := r.client.RecentHost(ctx, host.ID)
		if err != nil && !errors.Is(err, foreman.ErrNotFound) {
			return err
		}
		if err == nil {
			whole := rest.Clone()
			whole.Parameters = slices.Concat(rest.Parameters, host.Parameters)
			host = whole
		}
		if named || machine.IsIn(host) {
			history.add(host, "host %s (id %d) was a record of it, and %s")
		}
	}
	return nil
}

// StartedAlone reports whether a build reported back after its machine was the only one that had been
// started. Its own run vouches for that in the marker. This looks for other runs that overlapped it.
func (r *Records) StartedAlone(ctx context.Context, host *foreman.Host, last *Marker) (bool, error) {
	if last == nil || !last.Alone || !last.ReportedBack(host) {
		return false, nil
	}
	// Install times are cut to whole seconds.
	from, until := last.ClaimedAt, host.InstalledAt.Add(time.Second)
	if until.Sub(from) > longestAloneInstall {
		return false, nil
	}
	var terms []foreman.HostTerm
	for hour := from.UTC().Truncate(time.Hour); hour.Before(until); hour = hour.Add(time.Hour) {
		terms = append(terms, foreman.ParameterContains(hosts.BuildMarker, hour.Format("2006-01-02T15:")))
	}
	others, err := r.client.HostsWithParameters(ctx, terms)
	if err != nil {
		return false, fmt.Errorf("searching for installs that overlapped its last one: %w", err)
	}
	return !slices.ContainsFunc(others, func(other *foreman.Host) bool {
		theirs, _ := On(other)
		// A run that had confirmed its own machine cannot have started this one.
		return other.ID != host.ID && theirs != nil && theirs.Confirmed == "" && theirs.ClaimedAt.After(from) && theirs.ClaimedAt.Before(until)
	}), nil
}

// longestAloneInstall is the time after which a report no longer says which machine the run started.
const longestAloneInstall = 24 * time.Hour

// literalText matches text that a search takes literally, and that JSON and YAML store unchanged.
var literalText = regexp.MustCompile(`[A-Za-z0-9:.-]+`)

// searchTexts are texts of which a marker or an audit that names the machine contains at least one.
func (m Machine) searchTexts() []string {
	values := slices.Concat(m.MACs, []string{m.VM, m.Serial, m.ServiceTag})
	if m.Serial == "" && m.UUID != "" {
		values = append(values, byteOrders(m.UUID)...)
	}
	var texts []string
	for _, value := range values {
		if parts := literalText.FindAllString(value, -1); len(parts) > 0 {
			texts = append(texts, strings.ToLower(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })))
		}
	}
	return texts
}
