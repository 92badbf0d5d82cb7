package marker

import (
	"context"
	"encoding/json"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// formerParameter keeps the MACs that have left the record of a machine in use. Foreman's audit
// of such an edit is too slow to search for, and the machine would otherwise look blank.
const formerParameter = "terraform_former_macs"

// former is the value of formerParameter. Its JSON is a stored format.
type former struct {
	MACs []string `json:"macs"`
	// Moved are those of them that the host's moved_macs listed.
	Moved []string `json:"moved,omitempty"`
	// Next are the MACs that the last such edit gave the record. If this parameter is deleted, its audit is found by them.
	Next []string `json:"next,omitempty"`
}

func formerOn(host *foreman.Host) (value former) {
	parameter, _ := host.Parameter(formerParameter)
	_ = json.Unmarshal([]byte(parameter.Text()), &value) // an unreadable one still counts as use of its own record
	return value
}

// WasMoved reports whether the host's configuration said that a MAC left with its hardware.
func WasMoved(host *foreman.Host, mac string) bool { return slices.Contains(formerOn(host).Moved, mac) }

// KeepMACs notes that MACs are about to leave a record that shows use. Moved is the host's moved_macs,
// and next has the record's MACs after the edit.
func KeepMACs(ctx context.Context, client *hosts.Client, host *foreman.Host, leaving, moved, next []string) error {
	value := formerOn(host)
	value.Next = next
	for _, mac := range leaving {
		if !slices.Contains(value.MACs, mac) {
			value.MACs = append(value.MACs, mac)
		}
		if slices.Contains(moved, mac) && !slices.Contains(value.Moved, mac) {
			value.Moved = append(value.Moved, mac)
		}
	}
	parameter, _ := host.Parameter(formerParameter)
	_, err := store(ctx, client, host.ID, parameter.ID, formerParameter, value)
	return err
}

// KeepUse is called before a record is deleted. If the audits would not show that its
// machine is in use, it adds a parameter that they will keep.
func KeepUse(ctx context.Context, client *hosts.Client, host *foreman.Host) error {
	if last, _ := On(host); last.Erased() != nil {
		return keepUseAfterWipe(ctx, client, host, *last)
	}
	audited := host.Clone()
	audited.LastReport, audited.LastFacts = foreman.Time{}, foreman.Time{}
	if Use(audited) != "" || len(MACsOf(host)) == 0 {
		return nil
	}
	used := Use(host) != ""
	if last, _ := On(host); !used && last == nil {
		// An account without view_facts can still delete hosts.
		used, _ = client.HasFacts(ctx, host.ID)
	}
	if !used {
		return nil
	}
	return KeepMACs(ctx, client, host, MACsOf(host), nil, nil)
}
