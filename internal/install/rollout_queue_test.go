package install

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
)

func node(id foreman.ID) *foreman.Host {
	return &foreman.Host{ID: id, Name: fmt.Sprintf("node%d.example.test", id)}
}

// roll gives each host a turn of a minute, which fails for bad. The hosts arrive in order. It returns who got a turn, and the errors.
func roll(t *testing.T, q *queue, settings Rollout, bad foreman.ID, ids ...foreman.ID) (started []foreman.ID, errs string) {
	t.Helper()
	var mu sync.Mutex
	var tokens sync.WaitGroup
	for _, id := range ids {
		tokens.Go(func() {
			turn, err := q.enter(t.Context(), node(id), settings, false)
			if err == nil {
				mu.Lock()
				started = append(started, id)
				mu.Unlock()
				time.Sleep(time.Minute * time.Duration(id))
				if id == bad {
					err = &Failure{"Unhealthy", errors.New("no answer"), ""}
				}
				q.leave(turn, err)
			}
			if err != nil {
				err = q.withSummary(t.Context(), err)
				mu.Lock()
				defer mu.Unlock()
				errs += err.Error() + "\n"
			}
		})
		synctest.Wait()
	}
	tokens.Wait()
	return started, errs
}

func TestAFailureLetsRunningTurnsEndAndIsSummarisedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, errs := roll(t, newQueue("rack"), Rollout{MaxParallel: 2}, 1, 1, 2, 3, 4)
		const want = "  Finished: node2.example.test\n  Failed: node1.example.test\n  Left alone: node3.example.test, node4.example.test\n"
		if len(started) != 2 || strings.Count(errs, "Finished:") != 1 || !strings.Contains(errs, want) {
			t.Errorf("started %v, with:\n%s", started, errs)
		}
	})
}

func TestAnEarlierRunsTurnComesFirst(t *testing.T) {
	for name, test := range map[string]struct {
		arrive []foreman.ID
		bad    foreman.ID
		skip   []string
		want   string
	}{
		"its token is not in the apply": {arrive: []foreman.ID{2}, want: "[]"},
		"it fails again":                {arrive: []foreman.ID{2, 1}, bad: 1, want: "[1]"},
		"it ends well":                  {arrive: []foreman.ID{2, 1}, want: "[1 2]"},
		"it is skipped":                 {arrive: []foreman.ID{2}, skip: []string{" NODE1 "}, want: "[2]"},
		"another host is skipped":       {arrive: []foreman.ID{2}, skip: []string{"node"}, want: "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := newQueue("rack")
				q.inherit(node(1), false)
				started, errs := roll(t, q, Rollout{MaxParallel: 5, Skip: test.skip}, test.bad, test.arrive...)
				if fmt.Sprint(started) != test.want {
					t.Errorf("started %v, want %s. Errors:\n%s", started, test.want, errs)
				}
			})
		})
	}
}

func TestInheritedTurnErasesAWorkingMachineOnlyIfTheRolloutHasNotStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := Rollout{Group: "rack", MaxParallel: 2}
		q := newQueue(settings.Group)
		q.inherit(node(1), false).standing = failedEarlier
		q.inherit(node(2), false)
		if _, err := q.enter(t.Context(), node(2), settings, true); err == nil {
			t.Error("a machine that works got its turn after another had failed")
		}
		if _, err := q.enter(t.Context(), node(1), settings, false); err != nil {
			t.Errorf("the repair was refused: %v", err)
		}
	})
}

func TestInheritedTurnGoesOnAfterOthersHaveStoppedForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := Rollout{Group: "rack", MaxParallel: 1}
		q := newQueue(settings.Group)
		q.inherit(node(1), false)
		q.inherit(node(2), false)
		if _, err := q.enter(t.Context(), node(3), settings, true); err == nil {
			t.Error("a new turn began before the earlier ones had ended")
		}
		if _, err := q.enter(t.Context(), node(1), settings, true); err != nil {
			t.Errorf("the earlier turn was refused: %v", err)
		}
	})
}
