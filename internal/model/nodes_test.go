package model

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// node is a server or a VM, and what the model knows by watching it.
type node struct {
	*machine.Machine
	// address is that of a server's BMC. No request leaves the process, so nothing dials it.
	address string
	redfish bool
	// network is the Foreman that answers the machine's network boot. For a VM it never changes.
	network *server
	// selfTest is not nil between a power-on and the boot.
	selfTest *int
	// biosRun is not nil while the firmware applies settings.
	biosRun     *int
	refusesBIOS bool
	account     *account

	// A VM has the record for which Foreman made it, unless it was made elsewhere.
	isVM, destroyed bool
	madeFor         *record

	// member is nil outside a cluster.
	member *member

	on bool
	// install is the one under way.
	install *arming
	// data counts what the disk has held. It is meaningful while hasData.
	data     int
	hasData  bool
	evidence []evidence

	// script is not nil while the wipe script runs.
	script *int
	// wipedFor has the value of data at the start of each wipe.
	wipedFor map[string]int
	// keptEntry is true once a wipe has left a boot entry, which a later system of the same name shares.
	keptEntry bool
}

func (w *world) newBoard() machine.Board {
	w.boards++
	return machine.Board{
		MAC: fmt.Sprintf("02:00:00:00:00:%02d", w.boards), Serial: fmt.Sprintf("SERIAL%02d", w.boards),
		UUID: fmt.Sprintf("1ab0c0de-0a1b-4c2d-8e3f-%012d", w.boards),
	}
}

func (w *world) addServer(redfish, networkFirst bool) *node {
	board := w.newBoard()
	n := &node{redfish: redfish, network: w.foreman(0), address: fmt.Sprintf("ipmi://127.0.0.1:%d", 6200+w.boards)}
	if redfish {
		n.address = fmt.Sprintf("redfish://127.0.0.1:%d", 6200+w.boards)
	}
	n.Machine = machine.New(machine.Config{
		Name: fmt.Sprintf("node%02d", w.boards), MAC: board.MAC, Serial: board.Serial, UUID: board.UUID, NetworkFirst: networkFirst, InstallTime: -1,
		BIOSTime: -1, Foreman: machine.Foreman{URL: "http://127.0.0.1", Client: &http.Client{Transport: n}},
	})
	w.nodes = append(w.nodes, n)
	return n
}

// RoundTrip carries the requests of the machine's installer.
func (n *node) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	n.network.ServeHTTP(reply, request)
	return reply.Result(), nil
}

func (w *world) nodeWhere(matches func(*node) bool) *node {
	if index := slices.IndexFunc(w.nodes, func(n *node) bool { return !n.destroyed && matches(n) }); index >= 0 {
		return w.nodes[index]
	}
	return nil
}

func (w *world) nodeAt(address string) *node {
	return w.nodeWhere(func(n *node) bool { return !n.isVM && n.address == address })
}

func (w *world) powerOn(n *node) {
	switch {
	case n.selfTest != nil || n.IsOn():
	case w.selfTest == 0 || n.isVM:
		n.PowerOn()
	default:
		this := new(int)
		n.selfTest = this
		w.after(w.selfTest, func() {
			if n.selfTest == this {
				n.selfTest = nil
				n.PowerOn()
				w.observe(nil)
			}
		})
	}
}

func (n *node) powerOff() {
	n.selfTest = nil
	n.PowerOff()
}

// fill puts a system on the disk by other means than Foreman.
func (n *node) fill() {
	n.SetData(true)
	n.SetBootEntry(machine.InstalledBootEntry)
}

// observe looks at every machine after something may have changed one. The operation is nil if it was not the provider.
func (w *world) observe(op *operation) {
	for _, n := range w.nodes {
		if n.destroyed {
			continue
		}
		wasOn := n.on
		n.on = n.selfTest != nil || n.IsOn()
		switch {
		case op == nil || n.on == wasOn:
		case n.on:
			w.log(1, "    %s is powered on", n.Name)
			w.noteStart(op, n)
		default:
			w.log(1, "    %s LOSES POWER", n.Name)
			w.judgePowerLoss(op, n)
		}
		switch installing := n.Installing(); {
		case installing && n.install == nil:
			w.noteInstall(n)
		case !installing:
			n.install = nil
		}
		w.observeWipe(n)
		if n.HasData() != n.hasData {
			n.hasData, n.evidence = n.HasData(), nil
			n.data++
		}
		w.observeSystem(n)
		w.observeBIOS(n)
	}
}

func (w *world) noteInstall(n *node) {
	r := n.network.recordOf(n)
	if r == nil || r.arming == nil {
		panic("an install has started for a host that is not armed")
	}
	w.log(1, "    %s starts to install as %s%s", n.Name, r.name, map[bool]string{true: ", and LOSES ITS DATA"}[n.hasData])
	w.seen[installs]++
	install, how := r.arming, w.fate
	n.install = install
	w.require(!install.forWipe, "rule 1: a host that a wipe has armed is installed", "%s", n.Name)
	if install.wish != nil {
		install.wish.startedOn = n
	}
	if n.hasData {
		w.judgeErasure(n, install)
	}
	if m := n.member; m != nil {
		w.judgeTurn(n, install)
		how = cmp.Or(m.nextFate, how)
		m.nextFate = ""
	}
	if how != hangs {
		w.after(5*time.Second, func() {
			if n.install == install {
				w.endInstall(n, how)
			}
		})
	}
}

// fate is how an install ends.
type fate string

const (
	finishes fate = "finish"
	fails    fate = "fail"
	hangs    fate = "go on"
	// doesNotBoot reports success. Only a member's system can be seen not to come up.
	doesNotBoot fate = "not boot"
)

func (w *world) endInstall(n *node, how fate) {
	install := n.install
	if install == nil || n.destroyed {
		return
	}
	if how == fails {
		n.FailNextInstall("no disk")
	}
	if n.member != nil {
		n.SetBroken(how == doesNotBoot)
		n.member.noteEnd(how)
	}
	r := install.record
	wasArmed := r.armed
	n.FinishInstall()
	w.observe(nil)
	w.reread(r, nil)
	reported := wasArmed && !r.armed && !r.deleted
	w.log(1, "    the install of %s ends: %s, %s", n.Name, how, map[bool]string{true: "reported", false: "not reported"}[reported])
	if reported {
		r.reports = append(r.reports, how != fails)
		if install.wish != nil {
			install.wish.certain, install.wish.installed = true, how != fails
		}
	}
	switch {
	case reported:
		n.addEvidence(r, true, "its install reported back")
	case install.mayHaveStarted:
		n.addEvidence(r, true, "a token's install of it never reported failure")
	}
}

// findVMs brings the nodes in line with a Foreman's hypervisor.
func (w *world) findVMs(s *server, op *operation) {
	existing := s.VMs()
	for _, n := range w.nodes {
		if _, exists := s.VM(n.UUID); n.isVM && n.network == s && !n.destroyed && !exists {
			w.log(1, "    the VM %s is DESTROYED", n.Name)
			w.judgeDestruction(op, n)
			n.destroyed = true
		}
	}
	for _, vm := range existing {
		if !slices.ContainsFunc(w.nodes, func(n *node) bool { return n.Machine == vm.Machine }) {
			n := &node{Machine: vm.Machine, network: s, isVM: true, on: vm.Machine.IsOn()}
			n.madeFor = s.recordOf(n)
			n.SetData(vm.Image != "")
			w.nodes = append(w.nodes, n)
		}
	}
}
