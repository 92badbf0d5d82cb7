package bench

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

// counts is what the life of a rack asks of its servers.
type counts struct {
	install, plan, edit traffic
	// Each is of a command that configures one provider process.
	planLogins, applyLogins int
	// redfish is the requests of a plan to each Redfish BMC.
	redfish float64
}

// countRequests installs a rack, plans it, and edits each host's comment.
func countRequests(t testing.TB, hosts, others int, adjust func(*standin.Options)) counts {
	var requests recorder
	l := acctest.StartLab(t, testlab.Options{Machines: hosts, OtherHosts: others, InstallTime: testlab.HoldInstalls, StandIn: func(options *standin.Options) {
		requests.attach(options)
		adjust(options)
	}})
	logins := func(action func()) int {
		before := l.Foreman().PasswordLogins()
		action()
		return l.Foreman().PasswordLogins() - before
	}
	w := configuration(l, "flat")
	var seen counts
	seen.install = requests.during(func() {
		apply := w.Start("apply")
		apply.Until("it polls for the installs", func() bool { return l.Installing() == hosts && !requests.pollingSince().IsZero() })
		l.FinishInstalls()
		apply.Wait().Succeeded()
	})

	l.Tap.Reset()
	seen.plan = requests.during(func() { seen.planLogins = logins(func() { w.ExpectEmptyPlan() }) })
	for _, request := range l.Tap.Requests() {
		if strings.HasPrefix(request.Path, "/redfish") {
			seen.redfish++
		}
	}
	seen.redfish /= float64(hosts / 2)

	w.Set("comment", "moved to row 4")
	seen.edit = requests.during(func() {
		w.SavePlan("edit")
		seen.applyLogins = logins(func() { w.Apply("edit").Expect(fmt.Sprintf("0 added, %d changed", hosts)) })
	})
	l.Admin.Host("node01").Get("comment").Expect("moved to row 4")
	l.ExpectOneInstallEach()
	return seen
}

func TestAccRequestsPerHost(t *testing.T) {
	t.Parallel()
	const hosts = 4
	for _, others := range otherHostCounts {
		t.Run(fmt.Sprint(others, " other hosts"), func(t *testing.T) {
			t.Parallel()
			// An address that Foreman allocates twice costs more requests, by chance.
			seen := countRequests(t, hosts, others, func(options *standin.Options) { options.RaceWindow = -1 })
			for _, count := range []struct {
				what      string
				got, want int
			}{
				{"requests for single hosts in a plan", seen.plan.count[forOneHost], hosts},
				{"other requests in a plan, which finds and reads a host group", seen.plan.total() - seen.plan.count[forOneHost], 2},
				{"requests for single hosts in an edit", seen.edit.count[forOneHost], 2 * hosts},
				{"requests for single hosts in an install", seen.install.count[forOneHost], 8 * hosts},
				{"lists of all hosts", seen.install.count[unfiltered] + seen.edit.count[unfiltered], 0},
				{"logins in a plan", seen.planLogins, 1},
				{"logins in an apply", seen.applyLogins, 1},
			} {
				if count.got != count.want {
					t.Errorf("%d %s, want %d", count.got, count.what, count.want)
				}
			}
			if searches := seen.install.count[sharedSearch]; searches > 8*hosts {
				t.Errorf("%d shared searches, want at most one of each kind for each host", searches)
			}
			if samples := seen.install.samples; samples > seen.install.count[poll]-samples {
				t.Errorf("%d of %d polls read a host in full, want at most one after each search", samples, seen.install.count[poll])
			}
			if seen.redfish != 1 {
				t.Errorf("a plan sent %.1f requests to each Redfish BMC, want 1", seen.redfish)
			}
		})
	}
}

func measureRequests(b *testing.B, results *table) {
	for _, others := range otherHostCounts {
		seen := countRequests(b, rackSize, others, func(*standin.Options) {})
		where := fmt.Sprintf(", %d hosts%s", rackSize, among(others))
		for _, row := range []struct {
			name           string
			seen           traffic
			target, record int
		}{{"plan", seen.plan, 1, 2}, {"comment edit", seen.edit, 2, 4}} {
			own := row.seen.total() - row.seen.count[forTheRun] - row.seen.count[sharedSearch]
			results.add("Requests per host, "+row.name+where, fmt.Sprint(row.target), own <= row.target*rackSize,
				fmt.Sprintf("%.2f, and %d for the run", float64(own)/rackSize, row.seen.total()-own),
				fmt.Sprintf("terraform-coop/foreman: %d, for the record alone (not run here)", row.record))
		}
		results.addInstall("Requests per host, short first install"+where, seen.install, rackSize)
		results.add("Password logins per process"+where, "1", seen.planLogins == 1 && seen.applyLogins == 1,
			fmt.Sprintf("plan %d, apply %d", seen.planLogins, seen.applyLogins), fmt.Sprintf("%d requests in the plan", seen.plan.total()))
		results.add("Redfish requests per BMC, plan"+where, "1", seen.redfish == 1, fmt.Sprintf("%.2f", seen.redfish), "")
	}
}

func (t *table) addInstall(measure string, seen traffic, hosts int) {
	perHost := func(count int) string { return fmt.Sprintf("%.2f", float64(count)/float64(hosts)) }
	// Polls grow with the time that installs take, and have a target of their own.
	counted := seen.total() - seen.count[poll]
	t.add(measure+", less polls", "at most 10", counted <= 10*hosts, perHost(counted), "terraform-coop/foreman: 3, with no boot or wait (not run here)")
	t.note("for one host alone", perHost(seen.count[forOneHost]), "")
	t.note("shared", perHost(seen.shared()), fmt.Sprintf("in all: %d polls (%d of them full reads), %d searches, %d for the run",
		seen.count[poll], seen.samples, seen.count[sharedSearch], seen.count[forTheRun]))
}
