package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// racing runs a test on a fake clock, where a race window ends only once every
// request that can enter it has, however slow the machine.
func racing(t *testing.T, test func(l lab)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newLab(t, Options{RaceWindow: time.Millisecond})) })
}

// inParallel runs a job for each of 0 to count-1, at most width at a time.
func inParallel[T any](count, width int, job func(n int) T) []T {
	results, slots := make([]T, count), make(chan struct{}, width)
	var group sync.WaitGroup
	for n := range count {
		slots <- struct{}{}
		group.Go(func() {
			results[n] = job(n)
			<-slots
		})
	}
	group.Wait()
	return results
}

func (l lab) createInParallel(more object) []object {
	return inParallel(100, 10, func(n int) object {
		return l.expect(http.StatusCreated, http.MethodPost, "/api/hosts", l.hostBody(n, more))
	})
}

func (l lab) isLost(h object) bool {
	status, _ := l.send(http.MethodGet, hostPath(h), nil)
	return status == http.StatusNotFound
}

func distinct(rows []object, key string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(mapped(rows, func(row object) string { return asText(row[key]) })))))
}

func TestOverlappingCreatesWithoutTypeAreLost(t *testing.T) {
	racing(t, func(l lab) {
		lost := filtered(l.createInParallel(nil), l.isLost)
		if len(lost) == 0 || len(lost) == 100 {
			l.t.Fatalf("%d of 100 hosts were lost, want some", len(lost))
		}
		if found := l.get("/api/hosts?search=name=" + asText(lost[0]["name"])); asInt(found["subtotal"]) != 0 || asInt(found["total"]) != 100-len(lost) {
			l.t.Errorf("a search for a lost host gives %v", found)
		}
		l.expect(http.StatusNotFound, http.MethodDelete, hostPath(lost[0]), nil)
		refusal := l.expect(http.StatusUnprocessableEntity, http.MethodPost, "/api/hosts", l.hostBody(200, lost[0].pick("name")))
		if !strings.Contains(asText(refusal), "Name has already been taken") {
			l.t.Errorf("a second create of its name gives %v", refusal)
		}
	})
}

func TestOverlappingCreatesWithTypeShareAddresses(t *testing.T) {
	for ipam, shares := range map[string]bool{"Internal DB": true, "Random DB": false} {
		t.Run(ipam, func(t *testing.T) {
			racing(t, func(l lab) {
				l.expect(http.StatusOK, http.MethodPut, "/api/subnets/lab", object{"ipam": ipam})
				hosts := l.createInParallel(object{"type": managedHostType})
				if lost, addresses := len(filtered(hosts, l.isLost)), distinct(hosts, "ip"); lost != 0 || (addresses < 100) != shares {
					l.t.Errorf("%d hosts were lost, and there are %d distinct addresses", lost, addresses)
				}
			})
		})
	}
}

func TestCreatesInTurnDoNotRace(t *testing.T) {
	racing(t, func(l lab) {
		hosts := inParallel(20, 1, func(n int) object { return l.get(l.addHost(n, nil)) })
		if addresses := distinct(hosts, "ip"); addresses != 20 {
			l.t.Errorf("20 hosts have %d addresses", addresses)
		}
	})
}

func TestOverlappingSubnetCreatesAreAllKept(t *testing.T) {
	racing(t, func(l lab) {
		inParallel(40, 10, func(n int) object {
			body := object{"subnet": object{"name": fmt.Sprint("net", n), "network": fmt.Sprintf("198.19.%d.0", n), "cidr": 24}}
			return l.get("/api/subnets/" + asText(l.expect(http.StatusCreated, http.MethodPost, "/api/subnets", body)["id"]))
		})
	})
}

func TestOneOfOverlappingParameterCreatesWins(t *testing.T) {
	racing(t, func(l lab) {
		path := l.addHost(1, nil) + "/parameters"
		statuses := inParallel(4, 4, func(n int) int {
			status, _ := l.send(http.MethodPost, path, object{"parameter": object{"name": "claim", "value": asText(n)}})
			return status
		})
		winner := slices.Index(statuses, http.StatusCreated)
		slices.Sort(statuses)
		if !slices.Equal(statuses, []int{201, 500, 500, 500}) || l.get(path + "/claim")["value"] != asText(winner) {
			l.t.Errorf("the creates gave %v, and the parameter is %v", statuses, l.get(path+"/claim"))
		}
	})
}

func TestOverlappingArmsLeaveSpareTokens(t *testing.T) {
	racing(t, func(l lab) {
		path := l.addHost(1, nil)
		replies := inParallel(4, 4, func(int) object { return l.edit(path, object{"build": true}) })
		next := l.get(path)["token"]
		if tokens, kept := distinct(replies, "token"), filtered(replies, func(h object) bool { return h["token"] == next }); tokens != 4 || len(kept) != 1 {
			l.t.Errorf("four arms gave %d tokens, and %d of them the one read next", tokens, len(kept))
		}
		l.edit(path, object{"build": false})
		if h := l.get(path); h["build"] != false || h["token"] == nil {
			l.t.Errorf("after a cancel build is %v and the token %v, want a spare one", h["build"], h["token"])
		}
		if refusal := l.expect(http.StatusInternalServerError, http.MethodDelete, path, nil); !strings.Contains(asText(refusal), "tokens_host_id_fk") {
			l.t.Errorf("the delete gives %v", refusal)
		}
	})
}

func TestRackInParallel(t *testing.T) {
	racing(t, func(l lab) {
		paths := inParallel(48, 10, func(n int) string { return l.addHost(n, object{"type": managedHostType}) })
		inParallel(48, 10, func(n int) object {
			return l.expect(http.StatusCreated, http.MethodPost, paths[n]+"/parameters", object{"name": "marker", "value": "claimed"})
		})
		for round := range 2 {
			l.Advance(time.Second)
			inParallel(48, 10, func(n int) object {
				armed, marker := l.edit(paths[n], object{"build": true}), fmt.Sprint(round, n)
				l.expect(http.StatusOK, http.MethodPut, paths[n]+"/parameters/marker", object{"value": marker})
				l.expect(http.StatusCreated, http.MethodPost, "/unattended/built?token="+asText(armed["token"]), nil)
				h := l.get(paths[n])
				if h["build"] != false || h.has("token") || h["installed_at"] == armed["installed_at"] || asObjects(h["parameters"])[0]["value"] != marker {
					l.t.Errorf("after install %d a host reads %v", round, h)
				}
				return h
			})
		}
		inParallel(48, 10, func(n int) object { return l.expect(http.StatusOK, http.MethodDelete, paths[n], nil) })
	})
}

func TestRealReplyTimesHaveTwoWorkers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		l := newLab(t, Options{RealReplyTimes: true})
		path := l.addHost(1, nil)
		start, busy := time.Now(), l.Busy()
		inParallel(10, 10, func(int) object { return l.get(path) })
		work := 10 * (costLogin + costShowHost)
		if waited, counted := time.Since(start), l.Busy()-busy; waited != work/2 || counted != work {
			t.Errorf("ten shows took %v on the fake clock and were counted as %v, want %v and %v", waited, counted, work/2, work)
		}
	})
}
