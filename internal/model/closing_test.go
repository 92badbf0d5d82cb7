package model

import (
	"slices"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
)

// This file has the steps that end a history. Two of them fail a provider that is safe because it refuses everything.

var closings = []move{
	{"install a new machine", 2, (*turn).installNewMachine},
	{"recover a host", 5, onRow((*turn).recoverHost)},
	{"plan during an outage", 1, (*turn).planDuringOutage},
}

// everythingBoots turns each build that was left armed into an install.
var everythingBoots = move{"boot every machine", 0, func(t *turn) bool {
	for _, n := range t.nodes {
		if r := n.network.recordOf(n); !n.destroyed && r != nil && r.armed {
			// Staged settings would use up this boot, and could put the install off until a later step.
			n.ChangeBIOS(func(*machine.BIOS) {})
			t.bootFromNetwork(n)
		}
	}
	return true
}}

func (t *turn) mustInstall(ws *workspace, target, kind string) {
	before := t.seen[installs]
	r := run{seed: t.random.Uint64(), fate: finishes, keepsEdits: true, planOptions: planOptions{target: target}}
	t.tell("apply%s", r)
	succeeded := t.terraform(ws, r)
	found := ws.config.foreman.recordWhere(func(r *record) bool { return r.shortName() == target })
	installed := found != nil && !found.armed && found.node() != nil && found.node().hasData
	t.require(succeeded && installed && t.seen[installs] == before+1, kind, "%s", target)
}

// installNewMachine installs and reinstalls a machine that nothing else in the history has touched.
func (t *turn) installNewMachine() bool {
	r := row{block: vms, key: "new", name: "new", release: 1, waits: chance(t.random, 50)}
	if chance(t.random, 75) {
		n := t.addServer(chance(t.random, 50), chance(t.random, 50))
		r.block, r.about, r.mac, r.address = metal, n, n.MAC, n.address
	}
	ws := t.addWorkspace(config{foreman: t.current.config.foreman, rows: []row{r}})
	t.tell("in a new workspace, for a new machine: %s", r)
	t.mustInstall(ws, r.name, "liveness: a correct configuration does not install a blank machine")
	if r.release, r.allowReinstall = 2, true; r.about != nil {
		r.serial = r.about.Serial
	}
	ws.config.rows[0] = r
	t.tell("then: %s", r)
	t.mustInstall(ws, r.name, "liveness: a reinstall with consent does not happen")
	return true
}

// recoverHost shows that a server whose record is in the state can be reinstalled, whatever went before.
func (t *turn) recoverHost(r *row) bool {
	ws, n := t.current, r.about
	index := slices.Index(ws.config.rows, *r)
	host := ws.state[ws.config.addresses(index)[0]]
	if n == nil || host == nil || host.tainted || host.record == nil || host.record.takenOver {
		return false
	}
	own := host.record
	shared := ws.config.foreman.recordWhere(func(other *record) bool {
		return other != own && (other.mac == n.MAC || other.names == n || other.adoptedSerial == n.Serial)
	}) != nil
	if shared || own != ws.config.foreman.recordOf(n) || len(own.macs) > 1 || own.shortName() != r.name {
		return false
	}
	*r = row{
		block: metal, key: r.key, name: r.name, tokenLabel: r.tokenLabel, about: n, mac: n.MAC, address: n.address, serial: n.Serial,
		release: 100, recordOnly: true, allowReinstall: true,
	}
	// Firmware that refuses a staged setting rightly stops an install.
	n.RefuseBIOS()
	t.tell("accept the machine as it is: %s", r)
	t.terraform(ws, run{seed: t.random.Uint64(), fate: finishes, keepsEdits: true, planOptions: planOptions{target: r.name}})
	r.release, r.recordOnly = 101, false
	t.tell("then: %s", r)
	t.mustInstall(ws, r.name, "liveness: a host cannot be brought back")
	return true
}

// planDuringOutage fails a plan's first read through all its retries, which drawn trouble seldom does.
func (t *turn) planDuringOutage() bool {
	r := t.drawRun()
	r.trouble, r.planTrouble = trouble{}, trouble{among: anyRequest, fault: pick(t.random, fault.ServerError, misleading), lasts: longOutage}
	t.tell("plan%s", r)
	t.plan(t.current, r)
	return true
}
