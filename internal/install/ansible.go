package install

// The Ansible plugin runs a host's roles whenever it leaves build mode, whether it was installed or not.

import (
	"context"
	"strings"

	"terraform-provider-foreman/foreman"
)

const rolesRunLater = "after its ansible_post_provision_timeout (6 minutes by default), on whatever system the machine then runs. " +
	"To prevent that, cancel the job under Monitor > Jobs."

// rolesOf names the roles that Foreman would run. It is empty if there are none.
func (in *Installer) rolesOf(ctx context.Context, host *foreman.Host) string {
	if _, err := in.Foreman.Plugin(ctx, foreman.Ansible); err != nil {
		return ""
	}
	roles, err := in.Foreman.RecentAnsibleRoles(ctx, host.ID)
	if err != nil {
		return "any Ansible roles that it has, which could not be read,"
	}
	if len(roles) == 0 {
		return ""
	}
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = role.Name
	}
	return "its Ansible roles (" + strings.Join(names, ", ") + ")"
}

// AlertsWithRoles is Alerts, and for an armed host what cancelling its build would set off.
func (in *Installer) AlertsWithRoles(ctx context.Context, host *foreman.Host) []Note {
	notes := Alerts(host)
	if !host.Build {
		return notes
	}
	if roles := in.rolesOf(ctx, host); roles != "" {
		notes = append(notes, Note{"Disarming host " + host.Name + " runs its Ansible roles",
			"If its build is cancelled, by hand, by a new install or by destroying its token, Foreman runs " + roles + " " + rolesRunLater})
	}
	return notes
}

// noteRolesWillRun follows a disarm.
func (op *operation) noteRolesWillRun(ctx context.Context) {
	if roles := op.rolesOf(ctx, op.host); roles != "" {
		op.note("Foreman will run the Ansible roles of host "+op.host.Name, "The host was disarmed, so Foreman runs "+roles+" "+rolesRunLater)
	}
}
