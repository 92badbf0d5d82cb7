package marker

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// WipeMethod is who erases the disks.
type WipeMethod string

// A script that the machine boots, or its BMC.
const (
	WipeByScript  WipeMethod = "network"
	WipeByRedfish WipeMethod = "redfish"
)

// WipeOutcome is how a wipe ended. It is empty until the provider has seen the end.
type WipeOutcome string

// WipeUsed is a wipe that succeeded, of a machine that has been used since in a way that its record will not go on showing.
const (
	WipeBlank  WipeOutcome = "blank"
	WipeFailed WipeOutcome = "failed"
	WipeUsed   WipeOutcome = "used"
)

// Wipe is the latest wipe of a host. A wipe is a build of its own, whose marker says InUse, so that
// whatever does not know of wipes errs on the safe side. Later builds keep it. Its JSON is a stored format.
type Wipe struct {
	// ID is the BuildID of the wipe's own marker.
	ID      string      `json:"id"`
	Method  WipeMethod  `json:"method"`
	Machine Machine     `json:"machine"`
	Outcome WipeOutcome `json:"outcome,omitempty"`
	// Order is what the wipe script reads: the id, and then the names of which the machine must have one.
	Order string `json:"erase_if,omitempty"`
	// Done has the triggers of the wipes that have had their one action, but for that of the marker itself.
	Done []Digest `json:"done,omitempty"`

	// Follows is the triggers of the build before it, if they had their one action.
	Follows Digest `json:"follows,omitempty"`

	// SerialOnly is true if nothing showed that the machine which the BMC erased has the record's boot MAC.
	SerialOnly bool `json:"serial_only,omitempty"`
	// LeftStorage is true if the machine had disks on a storage network, which an installer can overwrite too.
	LeftStorage bool `json:"left_storage,omitempty"`

	// System is the operating system that the record has during the wipe, and Replaced what it had before.
	System   foreman.ID    `json:"system,omitempty"`
	Replaced hosts.Content `json:"replaced,omitzero"`

	// Erased are the signs of use that outlast the data.
	Erased  Signs       `json:"erased,omitzero"`
	EndedAt time.Time   `json:"ended_at,omitzero"`
	Disks   []WipedDisk `json:"disks,omitempty"`
}

// Signs are the signs of use that a machine had when it was wiped. Any other is of a later use.
type Signs struct {
	InstalledAt time.Time `json:"installed,omitzero"`
	LastReport  time.Time `json:"report,omitzero"`
	LastFacts   time.Time `json:"facts_at,omitzero"`
	Facts       Digest    `json:"facts,omitempty"`
	BootEntry   string    `json:"boot_entry,omitempty"`
	// Records stands for what the machine's other records, live and deleted, showed.
	Records []Digest `json:"records,omitempty"`
}

// WipedDisk is one disk that a wipe has erased.
type WipedDisk struct {
	Name   string `json:"name"`
	Serial string `json:"sn,omitempty"`
	Bytes  int64  `json:"bytes"`
	Method string `json:"how"`
}

// WipeTriggers are the triggers of a wipe's marker, which no build token and no other machine shares.
func WipeTriggers(serial string, triggers Digest) Digest {
	return DigestOf("wipe " + string(triggers) + " " + strings.ToLower(strings.TrimSpace(serial)))
}

var notInOrder = regexp.MustCompile(`[^a-z0-9]`)

// WipeOrder writes names as the wipe script does, in letters and digits alone.
func WipeOrder(id string, identity Identity) string {
	words := []string{id}
	for _, name := range append([]string{identity.Serial, identity.ServiceTag}, byteOrders(identity.UUID)...) {
		if word := notInOrder.ReplaceAllString(strings.ToLower(name), ""); word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// IsWipe reports whether the marker's own build is a wipe. The marker may be nil.
func (m *Marker) IsWipe() bool { return m != nil && m.Wipe != nil && m.Wipe.ID == m.BuildID }

// WipeStarted reports whether the marker is that of a wipe which may have begun to erase. The marker may be nil.
func (m *Marker) WipeStarted(host *foreman.Host) bool {
	return m.IsWipe() && (!m.NeverStarted() || m.Wipe.Method == WipeByScript && m.ReportedBack(host))
}

// IsArmedForWipe reports whether a host is in build mode, and has the operating system of a wipe.
func IsArmedForWipe(host *foreman.Host) bool { return host.Build && wipeOnRecord(host) != nil }

// wipeOnRecord returns the wipe whose operating system the record still has, or nil.
func wipeOnRecord(host *foreman.Host) *Wipe {
	last, _ := On(host) // Use counts an unreadable one
	if last == nil || last.Wipe == nil || last.Wipe.System == 0 || last.Wipe.System != host.OperatingSystemID {
		return nil
	}
	return last.Wipe
}

// WithoutWipe returns the record as it is once a wipe has put back the operating system, medium and partition table.
func WithoutWipe(host *foreman.Host) *foreman.Host {
	wipe := wipeOnRecord(host)
	if wipe == nil {
		return host
	}
	own := host.Clone()
	own.OperatingSystemID, own.MediumID, own.PartitionTableID = wipe.Replaced.OperatingSystemID, wipe.Replaced.MediumID, wipe.Replaced.PartitionTableID
	own.Content.KickstartID = wipe.Replaced.KickstartID // the wipe's medium has cleared it
	return own
}

// PastWipe is what the marker of the next build keeps of this one. Both may be nil.
func (m *Marker) PastWipe(host *foreman.Host) *Wipe {
	if m == nil || m.Wipe == nil {
		return nil
	}
	past := *m.Wipe
	past.Order, past.Disks = "", nil
	if m.WipeStarted(host) {
		past.Done = append(slices.Clone(past.Done), m.Triggers)
	}
	return &past
}

// isOf reports whether it was this machine that was wiped.
func (w *Wipe) isOf(machine Machine) bool {
	if w.Machine.Contradicts(machine.Identity) {
		return false
	}
	return slices.Contains(w.Machine.MACs, machine.BootMAC()) || !machine.IsEmpty() && w.Machine.Agrees(machine.Identity)
}

// WhyNotBlank returns why the wipe does not let a machine be installed without consent, or "".
func (w *Wipe) WhyNotBlank(machine Machine) string {
	switch {
	case !w.isOf(machine):
		return "the machine that was wiped under its record was another"
	case w.SerialOnly && !w.Machine.Agrees(machine.Identity):
		return "its wipe knew the machine only by a serial number, which no BMC shows now"
	case w.LeftStorage:
		return "its wipe left disks on a storage network, which an install could overwrite"
	default:
		return ""
	}
}

// Erased returns the signs of use that a wipe has made void, or nil if none has succeeded. The marker may be nil.
func (m *Marker) Erased() *Signs {
	if m == nil || m.Wipe == nil || m.Wipe.Outcome != WipeBlank {
		return nil
	}
	return &m.Wipe.Erased
}

// useAfterWipe is UseWith for a record whose marker has a wipe.
func (m *Marker) useAfterWipe(host *foreman.Host) string {
	erased, now := m.Erased(), MachineOf(host)
	switch {
	case erased == nil && m.IsWipe() && m.Wipe.Outcome == WipeUsed:
		return "it has been used since it was wiped"
	case erased == nil && m.IsWipe():
		return "no wipe of it has been seen to succeed"
	case now.BootMAC() != "" && !m.Wipe.isOf(now):
		return "its record was that of another machine, which was wiped"
	case erased == nil:
		return useOfRecord(host, m)
	}
	since := host.Clone()
	for moment, void := range map[*foreman.Time]time.Time{&since.LastReport: erased.LastReport, &since.LastFacts: erased.LastFacts} {
		if moment.Unix() == void.Unix() {
			*moment = foreman.Time{}
		}
	}
	if m.IsWipe() && since.LastReport.IsZero() && since.LastFacts.IsZero() && host.InstalledAt.Unix() == erased.InstalledAt.Unix() {
		return ""
	}
	return useOfRecord(since, m)
}

// FactsDigest stands for the facts that Foreman has from a host. It is empty if there are none.
func FactsDigest(ctx context.Context, client *hosts.Client, host foreman.ID) (Digest, error) {
	facts, err := client.Facts(ctx, host)
	if err != nil || len(facts) == 0 {
		return "", err
	}
	encoded, _ := json.Marshal(facts) // strings always encode, and keys are sorted
	return DigestOf(string(encoded)), nil
}

// HasFacts reports whether Foreman has facts from a host, other than those from before a wipe. The marker may be nil.
func HasFacts(ctx context.Context, client *hosts.Client, host foreman.ID, last *Marker) (bool, error) {
	erased := last.Erased()
	if erased == nil || erased.Facts == "" {
		return client.HasFacts(ctx, host)
	}
	now, err := FactsDigest(ctx, client, host)
	return now != "" && now != erased.Facts, err
}

// keepUseAfterWipe is KeepUse for a record whose marker has a wipe.
func keepUseAfterWipe(ctx context.Context, client *hosts.Client, host *foreman.Host, last Marker) error {
	used := Use(host) != ""
	if !used {
		// An account without view_facts can still delete hosts.
		used, _ = HasFacts(ctx, client, host.ID, &last)
	}
	if !used {
		return nil
	}
	wipe := *last.Wipe
	wipe.Outcome = WipeUsed
	last.Wipe, last.InUse = &wipe, true
	return NewWriter(client, host).Write(ctx, last)
}
