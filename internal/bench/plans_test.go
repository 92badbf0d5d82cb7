package bench

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// comparePlans plans on the real and the idle provider in turn, and returns each one's median run.
func comparePlans(m *meter, w *acctest.Workspace, runs int) (actual, idle cost) {
	var actuals, idles []cost
	for range runs {
		actuals, idles = append(actuals, m.plan(w)), append(idles, m.idlePlan(w))
	}
	median := func(costs []cost) cost {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
		return costs[len(costs)/2]
	}
	return median(actuals), median(idles)
}

func measureSlowForeman(b *testing.B, results *table) {
	for _, others := range otherHostCounts {
		l, w := installedRack(b, testlab.Options{OtherHosts: others, RealReplyTimes: true})
		actual, idle := comparePlans(newMeter(b, l), w, 3)
		ours, baseline := actual.wall-idle.wall, replayBaseline(b, l)
		ratio := baseline.Seconds() / ours.Seconds()
		results.add(fmt.Sprintf("Plan at real reply times, less the CLI's own, %d hosts%s", rackSize, among(others)), "at least 4 times faster", ratio >= 4,
			fmt.Sprintf("%.1f times (%.1f s less %.1f s)", ratio, actual.wall.Seconds(), idle.wall.Seconds()),
			fmt.Sprintf("2 requests and 2 logins for each host: %.1f s", baseline.Seconds()))
	}
}

// replayBaseline shows each host and makes Foreman's cheapest request for it,
// each with a password, ten hosts at a time.
func replayBaseline(b *testing.B, l *acctest.Lab) time.Duration {
	hosts := make(chan string, len(l.Nodes))
	for _, host := range l.Admin.Get("/api/hosts?thin=true&per_page=all&search=hostgroup_title%3Dlab").Get("results").List() {
		hosts <- fmt.Sprint("/api/hosts/", host.Get("id").Int())
	}
	close(hosts)
	if len(hosts) != len(l.Nodes) {
		b.Fatalf("found %d hosts, want %d", len(hosts), len(l.Nodes))
	}
	start := time.Now()
	var slots sync.WaitGroup
	for range 10 {
		slots.Go(func() {
			for host := range hosts {
				for _, path := range []string{host, "/api/status"} {
					if status, reply := l.Admin.Try(http.MethodGet, path, nil); status != http.StatusOK {
						b.Errorf("GET %s: %d: %s", path, status, reply)
					}
				}
			}
		})
	}
	slots.Wait()
	return time.Since(start)
}

func measureMemory(b *testing.B, results *table) {
	l := acctest.StartLab(b, testlab.Options{Machines: rackSize})
	m, w := newMeter(b, l), withDefaults(configuration(l, "module"))
	install := m.run(w, acctest.ProviderBinary(b), func() { w.Apply() })
	l.ExpectOneInstallEach()
	plan, idle := comparePlans(m, w, 1)
	results.add(fmt.Sprintf("Provider's peak memory, %d hosts", rackSize), "under 60 MiB", max(install.providerMiB, plan.providerMiB) < 60,
		fmt.Sprintf("install %.0f MiB, plan %.0f MiB", install.providerMiB, plan.providerMiB),
		fmt.Sprintf("the idle provider's plan: %.0f MiB", idle.providerMiB))
}

func measureSilentBMCs(b *testing.B, results *table) {
	l, w := installedRack(b, testlab.Options{})
	m := newMeter(b, l)
	answering := m.plan(w)
	for _, node := range l.Nodes {
		node.Embedded().SetSilent(true)
	}
	silent := m.run(w, acctest.ProviderBinary(b), func() {
		planned := w.ExpectEmptyPlan()
		for _, node := range l.Nodes {
			planned.Expect("The power of host " + l.Admin.Host(node.Name).Get("name").String() + " could not be read")
		}
	})
	added := silent.wall - answering.wall
	results.add(fmt.Sprintf("Plan with all %d BMCs silent", rackSize), "at most 30 s more", added <= 30*time.Second,
		fmt.Sprintf("%.1f s more", added.Seconds()), fmt.Sprintf("with none silent: %.1f s", answering.wall.Seconds()))
}
