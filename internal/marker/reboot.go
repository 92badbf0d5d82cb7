package marker

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

const (
	rebootParameter = "terraform_reboot"
	// rebootsKept bounds the parameter. A state that is more restarts behind than this restarts once more.
	rebootsKept = 30
)

// RebootPhase is how far a restart has been taken.
type RebootPhase string

// Each phase is written before its step.
const (
	RebootStopping RebootPhase = "stopping"
	RebootStarting RebootPhase = "starting"
	RebootDone     RebootPhase = "done"
)

// Reboot is one change of a foreman_reboot's triggers. Its JSON is a stored format.
type Reboot struct {
	// Number counts the host's restarts. A resource's state holds the last one that it knows of,
	// which tells a repeated change of triggers from a replayed one.
	Number   int         `json:"number"`
	Triggers Digest      `json:"triggers"`
	Phase    RebootPhase `json:"phase"`
}

// Reboots is Foreman's record of a host's latest restarts, oldest first. Its JSON is a stored format.
type Reboots struct {
	Version int      `json:"v"`
	List    []Reboot `json:"reboots"`

	parameter foreman.ID
}

// RebootsOn returns an empty record if the host shows none.
func RebootsOn(host *foreman.Host) (*Reboots, error) {
	reboots := &Reboots{Version: version}
	parameter, found := host.Parameter(rebootParameter)
	if !found {
		return reboots, nil
	}
	reboots.parameter = parameter.ID
	if err := json.Unmarshal([]byte(parameter.Text()), reboots); err != nil || reboots.Version != version {
		return nil, fmt.Errorf("its %s parameter has been edited, or written by a newer release. Upgrade the provider, or delete the parameter",
			rebootParameter)
	}
	return reboots, nil
}

// Latest is the number of the host's last restart, or zero.
func (r *Reboots) Latest() int {
	if len(r.List) == 0 {
		return 0
	}
	return r.List[len(r.List)-1].Number
}

// Find returns the restart for the triggers that came after a state was written. That state knows
// of the restarts up to the number after, and holds the triggers prior. Phase is empty if there has been none.
func (r *Reboots) Find(after int, prior, triggers Digest) Reboot {
	for _, reboot := range slices.Backward(r.List) {
		// Terraform drops the private state, and with it the number, if the provider is killed.
		if reboot.Number <= after || reboot.Triggers == prior {
			break
		}
		if reboot.Triggers == triggers {
			return reboot
		}
	}
	return Reboot{Number: max(after, r.Latest()) + 1, Triggers: triggers}
}

// Write stores the phase of a restart.
func (r *Reboots) Write(ctx context.Context, client *hosts.Client, host foreman.ID, reboot Reboot) error {
	index := slices.IndexFunc(r.List, func(old Reboot) bool { return old.Number == reboot.Number })
	if index >= 0 {
		r.List[index] = reboot
	} else {
		r.List = append(r.List[max(0, len(r.List)+1-rebootsKept):], reboot)
	}
	id, err := store(ctx, client, host, r.parameter, rebootParameter, r)
	if err == nil {
		r.parameter = id
	}
	return err
}
