package bench

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const (
	largeRack    = 200
	shortInstall = time.Minute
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
			Machines: largeRack, OtherHosts: others, InstallTime: installTime, RealReplyTimes: true, StandIn: requests.attach,
		})
		apply := configuration(l, "module").Start("apply")
		reports = append(reports, func() {
			apply.Wait().Succeeded()
			l.ExpectOneInstallEach()
			seen, where := requests.soFar(), fmt.Sprintf(", %d installs of %s%s", largeRack, installTime, among(others))
			window := lastInstallEnd(l).Sub(requests.pollingSince())
			share := func(busy time.Duration) float64 { return 100 * busy.Seconds() / window.Seconds() }
			results.add("Foreman's time on polls"+where, "under 5% of a worker", share(seen.busy[poll]) < 5, fmt.Sprintf("%.1f%%", share(seen.busy[poll])),
				fmt.Sprintf("a show for each host every 10 s: %.0f%% (computed)", 100*(largeRack*showTime).Seconds()/10))
			results.note("with the read that confirms each install", fmt.Sprintf("%.1f%%", share(seen.busy[poll]+largeRack*showTime)),
				fmt.Sprintf("over the %.0f s from the first poll to the last install's end", window.Seconds()))
			// On a slow Foreman the hosts drift apart, and share fewer searches than those that the target counts.
			results.note("other requests per host", fmt.Sprintf("%.2f", float64(seen.total()-seen.count[poll])/largeRack),
				fmt.Sprintf("%d searches in all", seen.count[sharedSearch]))
		})
	}
	for _, report := range reports {
		report()
	}
}

// timedInstall is one apply of the rack module, from its start to its end.
type timedInstall struct {
	took, afterLastInstall time.Duration
	requests               traffic
}

func timeInstall(b *testing.B, hosts int) timedInstall {
	var requests recorder
	l := acctest.StartLab(b, testlab.Options{Machines: hosts, InstallTime: shortInstall, StandIn: requests.attach})
	w := withDefaults(configuration(l, "module"))
	start := time.Now()
	w.Apply()
	end := time.Now()
	l.ExpectOneInstallEach()
	return timedInstall{end.Sub(start), end.Sub(lastInstallEnd(l)), requests.soFar()}
}

func measureWave(b *testing.B, results *table) {
	one, rack := timeInstall(b, 1), timeInstall(b, rackSize)
	results.addRatio(rackSize, 1, 1.15, rack, one)
	results.addInstall(fmt.Sprintf("Requests per host, %d installs of %s", rackSize, shortInstall), rack.requests, rackSize)
}

func measureLargeRack(b *testing.B, results *table) {
	const few = 20
	small, large := timeInstall(b, few), timeInstall(b, largeRack)
	results.addRatio(largeRack, few, 1.4, large, small)
	results.add(fmt.Sprintf("From the last of %d installs to the end of the apply", largeRack), "at most 10 s", large.afterLastInstall <= 10*time.Second,
		fmt.Sprintf("%.1f s", large.afterLastInstall.Seconds()), fmt.Sprintf("of %d installs: %.1f s", few, small.afterLastInstall.Seconds()))
}

func (t *table) addRatio(many, few int, target float64, large, small timedInstall) {
	ratio := large.took.Seconds() / small.took.Seconds()
	t.add(fmt.Sprintf("%d installs of %s, against %d", many, shortInstall, few), fmt.Sprintf("at most %g times", target), ratio <= target,
		fmt.Sprintf("%.2f times (%.1f s)", ratio, large.took.Seconds()), fmt.Sprintf("%.1f s", small.took.Seconds()))
}

func lastInstallEnd(l *acctest.Lab) (last time.Time) {
	for _, event := range l.Log.Events() {
		if event.Kind == machine.InstallFinished {
			last = event.Time
		}
	}
	return last
}
