package install

import (
	"context"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

// Deletion is a host whose record a run deletes.
type Deletion struct {
	Record *foreman.Host
	// ShownUnused is true if the state, and with it the plan, says that the machine is not in use.
	ShownUnused bool
	// Use is a sign of use that the record need not show.
	Use string
}

// UseInForeman returns the sign of use that a host's record or its VM shows, or "". It asks no BMC.
func (in *Installer) UseInForeman(ctx context.Context, host *foreman.Host) string {
	if use := marker.Use(host); use != "" || !host.IsVM() {
		return use
	}
	running, err := in.Foreman.Running(ctx, host.ID)
	switch {
	case err != nil:
		return "it may be: the power of its VM could not be read"
	case running:
		return poweredOn
	default:
		return ""
	}
}

// AdmitDeletion counts the record of a machine in use towards MaxDeletions, and returns the warning that names it.
// Both the plan and the apply call it.
func (in *Installer) AdmitDeletion(ctx context.Context, deletion Deletion) ([]Note, error) {
	host, use := deletion.Record, deletion.Use
	if use == "" {
		use = in.UseInForeman(ctx, host)
	}
	if use != "" && deletion.ShownUnused {
		return nil, &Refusal{SettingName, "Host " + host.Name + " is in use, and the plan shows in_use = false",
			"The machine has come into use since the state was refreshed: " + use + ". Its record was not deleted.\n\n" +
				"Plan again, without -refresh=false."}
	}
	if _, hasMarker := host.Parameter(hosts.BuildMarker); use == "" && !hasMarker {
		// An account without view_facts can still delete hosts.
		if hasFacts, _ := in.Foreman.HasFacts(ctx, host.ID); hasFacts {
			use = "Foreman has facts from it"
		}
	}
	if use == "" {
		return nil, nil
	}
	if others, admitted := in.deleting.admit(host, in.MaxDeletions); !admitted {
		return nil, &Refusal{SettingName, "Deleting host " + host.Name + " would exceed max_deletions", fmt.Sprintf(
			"The provider's max_deletions limits the machines in use whose records one run may delete to %d, and this run would delete this one too%s. "+
				"It is in use: %s. Its record was not deleted.\n\n"+
				"Check that no host has left the configuration by accident. Then delete fewer hosts in one run, or raise max_deletions.",
			*in.MaxDeletions, others, use)}
	}
	return []Note{{"This apply DELETES the record of host " + host.Name + ", which is in use",
		"The machine is in use: " + use + ". Foreman drops its facts and reports, and any DNS, DHCP and certificate entries that it manages for it."}}, nil
}

// BeforeHostDeletion waits for any other run that is acting on a host, counts it, and keeps what Foreman knows of its machine.
func (in *Installer) BeforeHostDeletion(ctx context.Context, deletion Deletion) error {
	if err := in.AwaitOtherRuns(ctx, deletion.Record); err != nil {
		return err
	}
	if _, err := in.AdmitDeletion(ctx, deletion); err != nil {
		return err
	}
	return marker.KeepUse(ctx, in.Foreman, deletion.Record)
}
