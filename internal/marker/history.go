package marker

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// History is what the records of a machine, live and deleted, say about it.
type History struct {
	machine Machine
	signs   []sign
	wipes   []*Wipe
	done    []Digest
}

// sign is a record that shows use.
type sign struct {
	reason string
	// digest changes with each new use that the record shows.
	digest Digest
}

// History leaves out the use that the machine's own record shows, but not its wipe.
// Its error wraps foreman.ErrForbidden if the account may not read the audits.
func (r *Records) History(ctx context.Context, machine Machine, own *foreman.Host) (*History, error) {
	history := &History{machine: machine}
	history.addWipe(own)
	history.addTriggers(own)
	if err := r.addOthers(ctx, history, own.ID); err != nil {
		return nil, err
	}
	return history, r.addAudits(ctx, history, func(foreman.ID) bool { return true })
}

func (h *History) addWipe(host *foreman.Host) {
	last, _ := On(host) // Use counts an unreadable one
	if wipe := last.PastWipe(host); wipe != nil {
		h.wipes = append(h.wipes, wipe)
	}
}

// addTriggers reads each marker, since the audits can have several of one host.
func (h *History) addTriggers(host *foreman.Host) {
	for _, parameter := range host.Parameters {
		if parameter.Name != hosts.BuildMarker {
			continue
		}
		last, _ := parse(parameter) // Use counts an unreadable one
		if wipe := last.PastWipe(host); wipe != nil {
			h.done = append(h.done, wipe.Done...)
		}
	}
}

// add notes a record that names the machine. The format has places for the record's name, its id and its sign of use.
func (h *History) add(host *foreman.Host, format string) {
	h.addWipe(host)
	h.addTriggers(host)
	use, build := Use(host), ""
	if last, _ := On(host); last != nil {
		build = last.BuildID
		if use == "" && last.Wipe != nil {
			use = last.Wipe.WhyNotBlank(h.machine)
		}
	}
	if use != "" {
		shown := fmt.Sprintln(host.ID, build, host.InstalledAt.Unix(), host.LastReport.Unix(), host.LastFacts.Unix(), formerOn(host).MACs)
		h.signs = append(h.signs, sign{fmt.Sprintf(format, host.Name, host.ID, use), DigestOf(shown)})
	}
}

// Signs stands for all the use that the records show, for a wipe to store.
func (h *History) Signs() (digests []Digest) {
	for _, found := range h.signs {
		digests = append(digests, found.digest)
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// Use returns a sign of use that no wipe has made void, or "".
func (h *History) Use() string {
	for _, found := range h.signs {
		if !h.wasErased(func(erased Signs) bool { return slices.Contains(erased.Records, found.digest) }) {
			return found.reason
		}
	}
	return ""
}

// LeftBootEntry reports whether the firmware had this boot entry when a wipe ended.
func (h *History) LeftBootEntry(entry string) bool {
	return h.wasErased(func(erased Signs) bool { return erased.BootEntry == entry })
}

func (h *History) wasErased(has func(Signs) bool) bool {
	return slices.ContainsFunc(h.wipes, func(wipe *Wipe) bool {
		return wipe.Outcome == WipeBlank && wipe.WhyNotBlank(h.machine) == "" && has(wipe.Erased)
	})
}

// Done lists the triggers of the wipes that have had their one action.
func (h *History) Done() []Digest { return slices.Compact(slices.Sorted(slices.Values(h.done))) }
