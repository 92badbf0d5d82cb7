package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/lab/machine"
)

// This file has a cluster: servers in one rollout, whose systems boot, and the commands that drain and check them.

// The programs that a cluster's configuration names. None exists: the provider's hook calls runCommand instead.
const (
	drain    = "drain"
	isUp     = "is-up"
	uncordon = "uncordon"
)

const (
	// turnTimeout is the tokens' timeout. It is more than the two grace periods after which any answer counts.
	turnTimeout = 3 * time.Minute

	drainTime    = 8 * time.Second
	uncordonTime = 4 * time.Second
	// finishTime is from the installer's report to its reboot, and bootTime from there until the system is up.
	finishTime = 6 * time.Second
	bootTime   = 10 * time.Second
)

// member is what a server of a cluster has besides.
type member struct {
	// nextFate is how its next install ends, if not as the others do.
	nextFate fate
	// brokenCommand fails for this server.
	brokenCommand string

	// answers is true while the system, or an installer with a server of its own, passes the health check.
	answers bool
	phase   machine.Phase
	// phases counts the changes of phase, so that a timer can tell that its own is over.
	phases int

	progress
}

// SetOpen and CheckIn make a member its machine's Service.
func (m *member) SetOpen(open bool) { m.answers = open }

func (*member) CheckIn(string) {}

// populateCluster draws servers that are all blank or all running, and a rollout of them.
func (w *world) populateCluster(r *rand.Rand) {
	w.barrier, w.selfTest, w.parallelism = chance(r, 70), pick(r, 3*time.Second, 0), pick(r, 10, 10, 10, 2, 1)
	c := config{foreman: w.foreman(0), maxParallel: pick(r, 1, 1, 2)}
	running, installerAnswers, networkFirst := chance(r, 80), chance(r, 50), chance(r, 50)
	for range c.maxParallel + 2 {
		n := w.addServer(chance(r, 30), networkFirst)
		n.member = &member{}
		n.Service = n.member
		n.SetStartup(machine.Startup{FinishTime: -1, BootTime: -1, InstallerAnswers: installerAnswers})
		if running {
			n.fill()
			n.PowerOn()
		}
		c.rows = append(c.rows, row{
			block: metal, key: n.Name, name: n.Name, about: n, mac: n.MAC, address: n.address, serial: n.Serial, release: 1, ifInUse: "adopt",
		})
	}
	w.observe(nil)
	w.sleep(bootTime + time.Second)
	w.current = w.addWorkspace(c)
	w.log(0, "%d servers, running: %t; the installer answers: %t; max_parallel = %d; -parallelism=%d",
		len(c.rows), running, installerAnswers, c.maxParallel, w.parallelism)
}

func (w *world) isCluster() bool { return w.parallelism > 0 }

// addRollout adds the arguments that put a token in the rollout.
func (c config) addRollout(token object) {
	rollout := object{"group": "rack", "max_parallel": int64(c.maxParallel)}
	if c.skip != "" {
		rollout["skip"] = []any{c.skip}
	}
	token["rollout"] = rollout
	token["before_install"] = []any{drain}
	token["healthy"] = object{"command": []any{isUp}}
	token["after_install"] = []any{uncordon}
	token["timeouts"] = object{"create": turnTimeout.String(), "update": turnTimeout.String()}
}

// isInTurn reports whether Foreman shows an unfinished turn. A state that was not saved since it began may still repair the host.
func (r *record) isInTurn() bool {
	return r.foreman.w.isCluster() && r.foreman.admin(http.MethodGet, r.path()+"/parameters/terraform_turn", "").Code == http.StatusOK
}

// observeSystem moves a member on from the installer's report to a running system.
func (w *world) observeSystem(n *node) {
	m := n.member
	if m == nil || m.phase == n.Phase() {
		return
	}
	m.phase = n.Phase()
	m.phases++
	this := m.phases
	switch m.phase {
	case machine.Up:
		w.log(1, "    %s is up", n.Name)
		m.noteUp()
	case machine.Finishing, machine.Booting:
		w.after(map[machine.Phase]time.Duration{machine.Finishing: finishTime, machine.Booting: bootTime}[m.phase], func() {
			if m.phases == this {
				n.Advance()
				w.observe(nil)
			}
		})
	case machine.Idle:
	}
}

var errExit = errors.New("exit status 1")

// runCommand stands for a program. One that is stopped, or whose provider is killed, has no effect.
func (p *process) runCommand(ctx context.Context, arguments, variables []string) error {
	w := p.w
	w.mu.Lock()
	defer w.mu.Unlock()
	op, program := p.operationOf(ctx), arguments[0]
	n := w.nodeWhere(func(n *node) bool { return slices.Contains(variables, "FOREMAN_HOST_SHORTNAME="+n.Name) })
	switch {
	case p.dead:
		return errDead
	case ctx.Err() != nil:
		return ctx.Err()
	case n == nil:
		panic("a command is not told its host: " + strings.Join(variables, " "))
	}
	w.judgeProgram(op, n, program)
	if program == isUp {
		if !n.member.answers {
			return errExit
		}
		return nil
	}

	var err error
	w.unlocked(func() {
		err = backoff.Sleep(ctx, map[string]time.Duration{drain: drainTime, uncordon: uncordonTime}[program])
	})
	if err == nil && (p.dead || n.member.brokenCommand == program) {
		err = errExit
	}
	w.log(1, "    %s %s: %s", program, n.Name, map[bool]string{true: "done", false: "FAILS"}[err == nil])
	w.noteProgram(p, n, program, err == nil)
	return err
}
