package model

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// This file has the steps of a cluster's history.

// isClusterSeed picks pairs of seeds, so that clusters meet both kinds of lock.
func isClusterSeed(seed uint64) bool { return seed/2%7 == 3 }

var spoiledInstall = move{"spoil the next install", 12, onNode((*turn).spoilNextInstall)}

var clusterChanges = []move{
	spoiledInstall,
	{"break a command", 8, onNode((*turn).breakCommand)},
	{"mend the commands", 8, (*turn).mendCommands},
	{"release one", 6, onRow((*turn).releaseOne)},
	{"skip", 8, (*turn).skipHost},
	{"change max_parallel", 2, (*turn).changeMaxParallel},
	{"lose the tokens", 6, (*turn).loseTokens},
	{"restore an old state", 3, (*turn).restoreState},
	{"taint a token", 2, (*turn).taintToken},
	{"end an install", 4, (*turn).endInstalls},
	{"cancel a build", 3, (*turn).cancelBuild},
	{"power off", 2, onNode((*turn).switchOff)},
	{"power on", 3, onNode((*turn).switchOn)},
	{"let time pass", 2, (*turn).letTimePass},
}

var clusterRuns = []move{
	{"apply", 10, (*turn).apply},
	{"stop an apply", 10, (*turn).stopApply},
	{troubledApply, 5, (*turn).applyWithTrouble},
	{"apply twice at once", 2, (*turn).applyTwice},
	{"lose the state and import", 2, (*turn).loseStateAndImport},
}

func drawClusterHistory(seed uint64) history {
	r := rand.New(rand.NewPCG(seed, 2))
	h := history{seed: seed}
	add := func(m move) { h.steps = append(h.steps, step{move: m, seed: r.Uint64()}) }
	add(move{"make the hosts", 0, (*turn).applyCalmly})
	for round := range 4 {
		if round == 0 || chance(r, 40) {
			add(move{"release all", 0, (*turn).releaseAll})
		}
		if round == 0 && chance(r, 40) {
			add(spoiledInstall)
		}
		for range r.IntN(4) {
			add(drawMove(r, clusterChanges))
		}
		add(drawMove(r, clusterRuns))
	}
	if chance(r, 40) {
		add(move{"recover the cluster", 0, (*turn).recoverCluster})
	}
	return h
}

func (t *turn) applyCalmly() bool {
	return t.applyAs(run{seed: t.random.Uint64(), fate: finishes, keepsEdits: true})
}

// stopApply kills or interrupts a run at a time, not at a request, so that it also meets commands and waits.
func (t *turn) stopApply() bool {
	r := t.drawRun()
	if !t.calm {
		r.trouble = trouble{after: time.Duration(1+t.random.IntN(80_000)) * time.Millisecond, then: pick(t.random, kill, kill, interrupt)}
	}
	return t.applyAs(r)
}

func (r *row) askForReinstall(release int) {
	r.release, r.allowReinstall, r.ifInUse = release, true, "erase"
}

func (t *turn) nextRelease() int {
	t.releases++
	return 1 + t.releases
}

func (t *turn) releaseAll() bool {
	rows, release := t.current.config.rows, t.nextRelease()
	for index := range rows {
		rows[index].askForReinstall(release)
	}
	return t.tell("every row: release = %d, with consent", release)
}

// troubledRow prefers a member whose turn has not ended.
func (t *turn) troubledRow(other *row) *row {
	rows := t.current.config.rows
	index := slices.IndexFunc(rows, func(r row) bool { return r.about.member.down || r.about.member.drainedBy != nil })
	if index >= 0 && chance(t.random, 75) {
		return &rows[index]
	}
	return other
}

func (t *turn) releaseOne(r *row) bool {
	r = t.troubledRow(r)
	r.askForReinstall(t.nextRelease())
	return t.tell("%s: release = %d, with consent", r.name, r.release)
}

func (t *turn) skipHost() bool {
	c, name := &t.current.config, t.troubledRow(t.someRow()).name
	if c.skip == name {
		c.skip = ""
		return t.tell("no rollout.skip")
	}
	c.skip = name
	return t.tell("rollout.skip = [%s]", name)
}

func (t *turn) changeMaxParallel() bool {
	c := &t.current.config
	c.maxParallel = 3 - c.maxParallel
	return t.tell("max_parallel = %d", c.maxParallel)
}

func (t *turn) spoilNextInstall(n *node) bool {
	n.member.nextFate = pick(t.random, fails, hangs, doesNotBoot, doesNotBoot)
	return t.tell("the next install of %s will %s", n.Name, n.member.nextFate)
}

func (t *turn) breakCommand(n *node) bool {
	n.member.brokenCommand = pick(t.random, drain, drain, uncordon)
	return t.tell("%s fails for %s from now on", n.member.brokenCommand, n.Name)
}

func (t *turn) mendCommands() (mended bool) {
	for _, n := range t.nodes {
		mended = mended || n.member.brokenCommand != ""
		n.member.brokenCommand = ""
	}
	return mended && t.tell("every command works again")
}

func (t *turn) loseTokens() bool {
	rest := maps.Clone(t.current.state)
	maps.DeleteFunc(rest, func(at address, _ *instance) bool { return at.kind == tokenType })
	t.current.store(rest)
	return t.tell("the tokens are removed from the state")
}

func (t *turn) loseStateAndImport() bool { return t.loseState() && t.importHosts() }

// recoverCluster fails a provider that is safe because a rollout which has stopped never goes on.
func (t *turn) recoverCluster() bool {
	ws := t.current
	for index := range ws.config.rows {
		if host := ws.state[ws.config.addresses(index)[0]]; host == nil || host.tainted {
			return false
		}
	}
	t.mendCommands()
	for _, n := range t.nodes {
		n.member.nextFate = ""
	}
	// The state may be an old one, for which a reinstall is rightly refused.
	t.loseTokens()
	ws.config.skip = ""
	t.releaseAll()
	// With too low a -parallelism, hosts that wait can keep a repair from starting until the next apply.
	succeeded := false
	for try := 0; try < len(t.nodes) && !succeeded; try++ {
		t.tell("apply")
		succeeded = t.terraform(ws, run{seed: t.random.Uint64(), fate: finishes, keepsEdits: true})
	}
	allUp := t.nodeWhere(func(n *node) bool { return n.Phase() != machine.Up }) == nil
	t.require(succeeded && allUp, "liveness: a new release does not bring a cluster back", "")
	return true
}
