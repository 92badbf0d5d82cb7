package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// otherForeman is a second Foreman, whose hosts have the ids of the rack's.
type otherForeman struct {
	*acctest.Lab
	// records holds each host as it was made, by its path.
	records map[string]string
}

func (r *rack) startOtherForeman(name func(*acctest.Host) string) *otherForeman {
	r.t.Helper()
	s := &otherForeman{Lab: acctest.StartOtherForeman(r.t, testlab.Options{}), records: map[string]string{}}
	// A rebuilt server makes its records later than the old one did.
	s.Foreman().Advance(time.Hour)
	for _, row := range r.Hosts {
		id := r.Admin.Host(row.Name).Get("id").Int()
		s.Foreman().SetNextID("hosts", int(id))
		host := map[string]any{"name": name(row), "mac": newBoard().MAC, "hostgroup_id": s.Seed().HostgroupID, "build": row.Key == "node01"}
		s.Admin.Post("/api/hosts", map[string]any{"host": host}).Get("id").Expect(id)
		path := fmt.Sprint("/api/hosts/", id)
		s.records[path] = s.Admin.Get(path).String()
	}
	return s
}

func (s *otherForeman) expectUntouched(t *testing.T) {
	t.Helper()
	for _, write := range s.Tap.Writes() {
		for path := range s.records {
			if write.Path == path || strings.HasPrefix(write.Path, path+"/") || strings.HasPrefix(write.Path, path+"?") {
				t.Errorf("a record of the other Foreman was written to: %+v", write)
			}
		}
	}
	for path, before := range s.records {
		if after := s.Admin.Get(path).String(); after != before {
			t.Fatalf("a record of the other Foreman went from\n%s\nto\n%s", before, after)
		}
	}
}

// installForEdits installs four hosts, and leaves a configuration that asks each kind of resource to act.
func (r *rack) installForEdits() {
	r.t.Helper()
	r.Hosts[2].Wait.Declare()
	r.Hosts[2].Power.Declare(keepOn)
	r.Hosts[3].Reboot.Declare(restart(1))
	r.declareSerials()
	r.install()
	r.Hosts[0].Arguments = `comment = "edited"`
	r.askForReinstall(r.Hosts[1])
	r.Hosts[2].Power.Declare(keepOff)
	r.Hosts[3].Reboot.Declare(restart(2))
	r.write()
}

func TestAccRecordsOnAnotherForemanAreLeftAlone(t *testing.T) {
	t.Parallel()
	for kind, name := range map[string]func(*acctest.Host) string{
		"other names": func(row *acctest.Host) string { return "their-" + row.Name },
		"same names":  func(row *acctest.Host) string { return row.Name },
	} {
		t.Run(kind, func(t *testing.T) {
			r := startRackWithTokens(t, testlab.Options{Machines: 4})
			r.installForEdits()
			s := r.startOtherForeman(name)
			state := r.RawState()
			r.Set("foreman_url", s.URL)
			for _, command := range [][]string{{"apply"}, {"apply", "-refresh=false"}, {"destroy"}, {"destroy", "-refresh=false"}} {
				r.RestoreState(state)
				r.ExpectNoMachineEvents(func() { r.show(r.Try(command...)).Failed("node01", "url") })
				s.expectUntouched(t)
			}
		})
	}
}

func TestAccSavedPlanLeavesARebuiltForemanAlone(t *testing.T) {
	var rebuilt atomic.Pointer[otherForeman]
	r := startRackWithTokens(t, testlab.Options{Machines: 4, WrapForeman: func(original http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			server := original
			if s := rebuilt.Load(); s != nil {
				server = s.Tap.Handler("foreman", s.Direct)
			}
			server.ServeHTTP(w, request)
		})
	}})
	r.installForEdits()
	r.SavePlan("edit")
	destroyer := r.otherState()
	destroyer.write()
	destroyer.RestoreState(r.RawState())
	destroyer.SavePlan("destroy", "-destroy")

	s := r.startOtherForeman(func(row *acctest.Host) string { return "their-" + row.Name })
	rebuilt.Store(s)
	r.expectApplyRefused("edit", "their-node01", "their-node02", "their-node03", "their-node04")
	r.ExpectNoMachineEvents(func() { r.show(destroyer.Try("apply", "destroy")).ExpectNoCrash() })
	s.expectUntouched(t)
}
