package model

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// move is one kind of step. It reports false, and changes nothing, if the world gives it nothing to do.
type move struct {
	name   string
	weight int
	do     func(*turn) bool
}

// step draws its details from its own seed when it is taken, so that it still means something when other steps are dropped.
type step struct {
	move
	seed uint64
	// calm leaves out the faults that the seed would draw.
	calm bool
}

// turn is a step that is being taken.
type turn struct {
	*world
	random *rand.Rand
	calm   bool
}

// tell writes the step into the trace, and returns true.
func (t *turn) tell(format string, args ...any) bool {
	t.log(0, format, args...)
	return true
}

type history struct {
	seed  uint64
	steps []step
}

const roundsInHistory = 6

// episodes are rounds that chance alone seldom puts together. A gap stands for up to two other steps, and "a|b" for either.
var episodes = [][]string{
	{"release", troubledApply, gap, "apply"},
	{"release", troubledApply, gap, "apply"},
	{"release", troubledApply, "rename", "apply"},
	{"restart", troubledApply, gap, "apply"},
	{"restart", "apply", gap, "restore an old state", "apply"},
	{"release", "apply", "restore an old state", gap, "apply"},
	{"release", "save a plan", gap, "apply a saved plan", gap, "apply a saved plan"},
	{"restart", "apply", "restart", "apply", "restore an old state", "apply"},
	{"swap a board|point at another VM", gap, "apply", "release|correct|restore an old state", "apply"},
	{"change the URL|change the workspace|move a row to another workspace", gap, "apply", "drop a row|release", "apply"},
	{"lose the state", gap, "import|import|apply"},
	{"power the rack off", "insert a row|insert a row|drop a row", "apply"},
	{"release", "apply twice at once"},
	{"restart", "apply twice at once"},
	{"mistype|exchange", gap, "release|release|restart", "apply"},
	{"mistype|exchange", gap, "release|release|restart", "apply"},
	{"power the rack off", "insert a row|insert a row|exchange|rename|swap a board|delete a record", gap, "apply"},
	{"power the rack off", "insert a row|drop a row", "apply", "restore a row|release", "apply"},
}

// openings are about the first install, which each history has only once.
var openings = [][]string{
	{gap, "apply"},
	{gap, "apply"},
	{gap, troubledApply + "|apply twice at once|save a plan"},
	{"insert a row", "exchange|exchange|mistype", "apply", gap, "release|release|restart|correct", "apply"},
	{"exchange", "apply", "release|release|restart", "apply"},
	{"apply", "mistype", "release|release|restart", "apply"},
	{slowApply, "cancel a build|cancel a build|power off|delete a marker|lose the state", gap, "release|release|rename", "apply"},
}

const gap, troubledApply, slowApply = "gap", "apply with trouble", "apply with slow installs"

func drawHistory(seed uint64) history {
	if isClusterSeed(seed) {
		return drawClusterHistory(seed)
	}
	if isWipeSeed(seed) {
		return drawWipeHistory(seed)
	}
	r := rand.New(rand.NewPCG(seed, 2))
	h := history{seed: seed}
	add := func(m move) { h.steps = append(h.steps, step{move: m, seed: r.Uint64()}) }
	addCheap := func(count int) {
		for range count {
			add(drawMove(r, pick(r, edits, events)))
		}
	}
	all := slices.Concat(edits, events, runs)
	addEpisode := func(parts []string) {
		for _, part := range parts {
			if name := pick(r, strings.Split(part, "|")...); name == gap {
				addCheap(r.IntN(3))
			} else {
				add(all[slices.IndexFunc(all, func(m move) bool { return m.name == name })])
			}
		}
	}
	addEpisode(pick(r, openings...))
	for range roundsInHistory - 1 {
		if chance(r, 50) {
			addEpisode(pick(r, episodes...))
		} else {
			addCheap(3 + r.IntN(14))
			add(drawMove(r, runs))
		}
	}
	add(everythingBoots)
	add(drawMove(r, closings))
	if isBIOSSeed(seed) {
		return h.withBIOSSteps(r)
	}
	return h
}

func drawMove(r *rand.Rand, moves []move) move {
	total := 0
	for _, m := range moves {
		total += m.weight
	}
	left := r.IntN(total)
	return moves[slices.IndexFunc(moves, func(m move) bool {
		left -= m.weight
		return left < 0
	})]
}

func (h history) play(t *testing.T, how settings) (w *world) {
	synctest.Test(t, func(*testing.T) {
		w = &world{settings: how, seen: map[milestone]int{}, retires: isWipeSeed(h.seed)}
		w.mu.Lock()
		defer w.mu.Unlock()
		if r := rand.New(rand.NewPCG(h.seed, 3)); isClusterSeed(h.seed) {
			w.populateCluster(r)
		} else {
			w.populate(r, isBIOSSeed(h.seed))
		}
		for _, next := range h.steps {
			if w.violation == nil && next.do(&turn{w, rand.New(rand.NewPCG(next.seed, 4)), next.calm}) {
				w.seen[steps]++
				// No two steps share a tick of Foreman's clock.
				w.sleep(time.Second)
			}
		}
		w.traced = false
		w.sleep(3 * time.Hour) // for the timers of dead processes to end
	})
	return w
}

// replay plays a history until it fails. In a cluster that can take several tries, since the
// provider's own goroutines decide which of the hosts that wait gets the next turn.
func (h history) replay(t *testing.T, how settings, tries int) *world {
	w := h.play(t, how)
	for try := 1; try < tries && w.violation == nil && isClusterSeed(h.seed); try++ {
		w = h.play(t, how)
	}
	return w
}

// shrink drops every step and every fault that a violation does not need.
func (h history) shrink(t *testing.T, kind string) history {
	onlyThis := settings{excused: func(other string) bool { return other != kind }}
	try := func(steps []step) bool {
		fails := history{h.seed, steps}.replay(t, onlyThis, 2).violation != nil
		if fails {
			h.steps = steps
		}
		return fails
	}
	for size, before := 16, 0; size > 1 || len(h.steps) != before; size = max(1, size/2) {
		if size == 1 {
			before = len(h.steps)
		}
		for end := len(h.steps); end > 0; end -= size {
			try(slices.Delete(slices.Clone(h.steps), max(0, end-size), end))
		}
	}
	for index, s := range h.steps {
		if slices.ContainsFunc(slices.Concat(runs, clusterRuns), func(m move) bool { return m.name == s.name }) {
			calmer := slices.Clone(h.steps)
			calmer[index].calm = true
			try(calmer)
		}
	}
	return h
}
