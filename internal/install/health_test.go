package install

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
)

// The clock is the test's own, so the times below are arithmetic and not measurements.
func TestOnlyTheInstalledSystemsAnswerCounts(t *testing.T) {
	const report, grace = 10 * time.Minute, time.Minute
	type span struct{ from, to time.Duration }
	for name, test := range map[string]struct {
		answers []span
		// watchFrom is when the wait starts.
		watchFrom, healthyAt time.Duration
	}{
		"a silent installer":             {answers: []span{{report + 30*time.Second, time.Hour}}, healthyAt: report + 30*time.Second},
		"a reboot quicker than the poll": {answers: []span{{report + time.Second, time.Hour}}, healthyAt: report + time.Second},
		"an installer that answers": {answers: []span{{time.Minute, report + 20*time.Second}, {report + 50*time.Second, time.Hour}},
			healthyAt: report + 50*time.Second},
		"an answer that never stops":         {answers: []span{{time.Minute, time.Hour}}, healthyAt: report + 2*grace},
		"a wait that starts after a report":  {answers: []span{{0, time.Hour}}, watchFrom: report + grace, healthyAt: report + 2*grace},
		"a wait that starts long afterwards": {answers: []span{{0, time.Hour}}, watchFrom: 2 * report, healthyAt: 2 * report},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				in := newInstaller(oneInstall{ends: start.Add(report)})
				in.InstallerGrace = grace
				checks := []*check{{name: "the port", try: func(context.Context) error {
					for _, answering := range test.answers {
						if now := time.Since(start); now >= answering.from && now < answering.to {
							return nil
						}
					}
					return errors.New("refused")
				}}}
				time.Sleep(test.watchFrom)
				if test.watchFrom < report {
					installing, cancel := context.WithTimeout(t.Context(), report+4*time.Second)
					defer cancel()
					in.watchInstaller(installing, 1, checks)
				}
				host := &foreman.Host{ID: 1, Name: "node01", InstalledAt: foreman.Time{Time: start.Add(report)}}
				err := in.awaitHealthy(t.Context(), host, Health{TCP: Probe{Port: 22}}, checks)
				if late := time.Since(start) - test.healthyAt; err != nil || late < 0 || late > 5*time.Second {
					t.Errorf("got %v after %s, want it healthy after %s", err, time.Since(start), test.healthyAt)
				}
				time.Sleep(time.Minute)
			})
		})
	}
}

func TestAnUnhealthyHostsErrorNamesTheCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		checks := []*check{{name: "the URL", try: func(context.Context) error { return errors.New("it answers with status 503") }}}
		err := (&Installer{}).awaitHealthy(ctx, &foreman.Host{Name: "node01"}, Health{URL: "set"}, checks)
		if err == nil || !strings.Contains(err.Error(), "node01 is not healthy") || !strings.Contains(err.Error(), "the URL: it answers with status 503") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheInstallerGetsItsGracePeriodWhateverForemansClockSays(t *testing.T) {
	for name, test := range map[string]struct {
		reportedAgo time.Duration
		seen        func(*reports, *foreman.Host)
		want        time.Duration
	}{
		"a recent report":              {reportedAgo: 21 * time.Second, want: 40 * time.Second},
		"an old report":                {reportedAgo: time.Hour},
		"a clock that is ahead":        {reportedAgo: -time.Hour, want: time.Minute},
		"a clock that is behind":       {reportedAgo: time.Hour, seen: (*reports).sawArrive, want: time.Minute},
		"a host that was seen healthy": {reportedAgo: time.Second, seen: (*reports).sawUp},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				in := &Installer{InstallerGrace: time.Minute}
				host := &foreman.Host{ID: 1, InstalledAt: foreman.Time{Time: start.Add(-test.reportedAgo)}}
				if test.seen != nil {
					test.seen(&in.reports, host)
				}
				if err := in.awaitInstaller(t.Context(), host); err != nil || time.Since(start) != test.want {
					t.Errorf("got %v after %s, want %s", err, time.Since(start), test.want)
				}
			})
		})
	}
}
