package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const (
	pollingHosts = 200
	// showTime is what a real Foreman takes to show one host.
	showTime = 86 * time.Millisecond
)

// measurePolls mostly waits, so its labs run side by side.
func measurePolls(b *testing.B, results *table) {
	installTime := 3 * time.Minute
	if acctest.Soaking() {
		installTime = 20 * time.Minute
	}
	var reports []func()
	for _, others := range otherHostCounts {
		requests := &recorder{}
		l := acctest.StartLab(b, testlab.Options{
			Machines: pollingHosts, OtherHosts: others, InstallTime: installTime, RealReplyTimes: true, StandIn: requests.attach,
		})
		apply := configuration(l, "module").Start("apply", "-json")
		reports = append(reports, func() {
			waits := waitsIn(b, apply.Wait().Succeeded())
			l.ExpectOneInstallEach()
			seen, where := requests.soFar(), fmt.Sprintf(", %d installs of %s%s", pollingHosts, installTime, among(others))
			window := lastOf(installEnds(l)).Sub(requests.pollingSince())
			share := func(busy time.Duration) float64 { return 100 * busy.Seconds() / window.Seconds() }
			results.add("Foreman's time on polls"+where, "under 5% of a worker", share(seen.busy[poll]) < 5, fmt.Sprintf("%.1f%%", share(seen.busy[poll])),
				fmt.Sprintf("a show for each host every 10 s: %.0f%% (computed)", 100*(pollingHosts*showTime).Seconds()/10))
			results.note("with the read that confirms each install", fmt.Sprintf("%.1f%%", share(seen.busy[poll]+pollingHosts*showTime)),
				fmt.Sprintf("over the %.0f s from the first poll to the last install's end", window.Seconds()))
			results.addInstall("Requests per host"+where, seen, pollingHosts)
			results.addDelay("End of install to end of wait"+where, installTime, installEnds(l), waits)
		})
	}
	for _, report := range reports {
		report()
	}
}

func measureWave(b *testing.B, results *table) {
	const installTime = time.Minute
	install := func(hosts int) time.Duration {
		var requests recorder
		l := acctest.StartLab(b, testlab.Options{Machines: hosts, InstallTime: installTime, StandIn: requests.attach})
		w := withDefaults(configuration(l, "module"))
		start := time.Now()
		applied := w.Apply("-json")
		took := time.Since(start)
		l.ExpectOneInstallEach()
		where := fmt.Sprintf(", %d installing for %s", hosts, installTime)
		results.addInstall("Requests per host"+where, requests.soFar(), hosts)
		results.addDelay("End of install to end of wait"+where, installTime, installEnds(l), waitsIn(b, applied))
		return took
	}
	one, rack := install(1), install(rackSize)
	ratio := rack.Seconds() / one.Seconds()
	results.add(fmt.Sprintf("%d installs of %s, default parallelism", rackSize, installTime), "at most 1.15 times", ratio <= 1.15,
		fmt.Sprintf("%.2f times (%.1f s)", ratio, rack.Seconds()), fmt.Sprintf("an apply of one install: %.1f s", one.Seconds()))
}

// wait is when the CLI started and ended one foreman_host_ready.
type wait struct{ start, end time.Time }

var machineName = regexp.MustCompile(`node\d+`)

// waitsIn reads the output of "apply -json".
func waitsIn(b *testing.B, applied acctest.Result) map[string]wait {
	waits := map[string]wait{}
	for line := range strings.Lines(applied.Stdout) {
		var message struct {
			Time time.Time `json:"@timestamp"`
			Type string
			Hook struct{ Resource struct{ Addr string } }
		}
		check(b, json.Unmarshal([]byte(line), &message))
		address := message.Hook.Resource.Addr
		if !strings.Contains(address, "foreman_host_ready") {
			continue
		}
		name := machineName.FindString(address)
		switch message.Type {
		case "apply_start":
			waits[name] = wait{start: message.Time}
		case "apply_complete":
			waits[name] = wait{waits[name].start, message.Time}
		}
	}
	return waits
}

func installEnds(l *acctest.Lab) map[string]time.Time {
	ends := map[string]time.Time{}
	for _, event := range l.Log.Events() {
		if event.Kind == machine.InstallFinished {
			ends[event.Machine] = event.Time
		}
	}
	return ends
}

func lastOf(times map[string]time.Time) (last time.Time) {
	for _, moment := range times {
		if moment.After(last) {
			last = moment
		}
	}
	return last
}

// addDelay tells apart the provider's delay from the CLI's, which starts a wait
// only when one of its ten slots is free.
func (t *table) addDelay(measure string, installTime time.Duration, installed map[string]time.Time, waits map[string]wait) {
	var running, queued, last time.Duration
	lastInstall := lastOf(installed)
	for name, end := range installed {
		wait := waits[name]
		running = max(running, min(wait.end.Sub(end), wait.end.Sub(wait.start)))
		queued, last = max(queued, wait.end.Sub(end)), max(last, wait.end.Sub(lastInstall))
	}
	limit := max(2*time.Second, installTime/50)
	target, seconds := "at most "+limit.String(), func(delay time.Duration) string { return fmt.Sprintf("%.1f s", delay.Seconds()) }
	t.add(measure, target, len(waits) == len(installed) && queued <= limit, seconds(queued), "the worst host, its time in the CLI's queue included")
	t.note("once the CLI has started the wait", seconds(running), "the worst host")
	t.note("last install to last wait", seconds(last), "")
}
