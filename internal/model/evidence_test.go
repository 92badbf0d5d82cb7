package model

import "slices"

// The provider is not blamed for data that no reading of Foreman or of a BMC could have shown. That is the data of a machine
//
//   - that is off, or whose BMC the row does not name,
//   - whose firmware lists no boot entry, as over IPMI or after a swap of the board, or only the one that a wipe left,
//   - and of whose system this Foreman has never heard, under a MAC that it still has or on the same record.
//
// Foreman hears of a system by an install that reports back or that a token may have started, by facts, or from a token that finds it.
// It forgets facts when someone else deletes or arms the record, since they are not audited.
//
// These are left open too:
//
//   - Triggers are remembered by the state and the marker alone, and the marker has only the latest. With neither, they count as new.
//   - If the provider never learns that it started the machine, or boot is "none", an install that is cut short may be started again.
//   - Arming makes Foreman forget that the last install failed. If that build is then cancelled, the failed install reads as a good one.
//   - Foreman has no conditional write, so people act between runs and between a plan and its apply. Other runs and installers act at any time.
//   - A late arm lands within 30 seconds of the provider's giving up or dying, and any other late request before the next run.

// evidence is a record through which Foreman has heard of the system on a machine's disk.
type evidence struct {
	record  *record
	audited bool
	// sign says in words how the record came to show it.
	sign string
}

func (n *node) addEvidence(r *record, audited bool, sign string) {
	if found := (evidence{r, audited, sign}); n.hasData && !slices.Contains(n.evidence, found) {
		n.evidence = append(n.evidence, found)
	}
}

func (w *world) forgetUnaudited(r *record) {
	for _, n := range w.nodes {
		n.evidence = slices.DeleteFunc(n.evidence, func(e evidence) bool { return e.record == r && !e.audited })
	}
}

// signOfData says how an operation that deals with a machine through a record could have known of its data. It is empty if it could not.
func (op *operation) signOfData(n *node, r *record) string {
	reaches := n.isVM || op.row.address == n.address
	own := slices.IndexFunc(n.evidence, func(e evidence) bool { return e.record == r })
	switch {
	case !n.hasData:
		return ""
	case own >= 0:
		return n.evidence[own].sign
	case slices.ContainsFunc(n.evidence, func(e evidence) bool { return e.in(r.foreman, n) && !e.record.deleted }):
		return "another record shows use"
	case slices.ContainsFunc(n.evidence, func(e evidence) bool { return e.in(r.foreman, n) }):
		return "a deleted record showed use"
	case n.isVM && n.madeFor != r:
		return "Foreman did not make the VM for this record"
	case reaches && (op.foundOn || n.on && op.started != n):
		return "it was on"
	case reaches && n.redfish && n.BootEntry() != "" && !n.keptEntry:
		return "it has a boot entry"
	default:
		return ""
	}
}

func (e evidence) in(s *server, n *node) bool {
	return e.record.foreman == s && slices.Contains(e.record.macs, n.MAC)
}
