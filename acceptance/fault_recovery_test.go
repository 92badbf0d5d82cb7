package acceptance

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccGatewayTimeOutIsCheckedAndNotRepeated(t *testing.T) {
	t.Parallel()
	// The gateway gives up on the create and the arm, which land only after the provider has looked once.
	var mu sync.Mutex
	var running func()
	gateway := func(foreman http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			body, _ := io.ReadAll(r.Body)
			r = r.Clone(context.WithoutCancel(r.Context()))
			r.Body = io.NopCloser(bytes.NewReader(body))
			if r.Method == http.MethodPost && r.URL.Path == "/api/hosts" || bytes.Contains(body, []byte(`"build":true`)) {
				running = func() { foreman.ServeHTTP(httptest.NewRecorder(), r) }
				http.Error(w, "Gateway Timeout", http.StatusGatewayTimeout)
				return
			}
			foreman.ServeHTTP(w, r)
			if running != nil {
				running()
				running = nil
			}
		})
	}
	l := acctest.StartLab(t, testlab.Options{Machines: 1, WrapForeman: gateway})
	l.Workspace(faultConfig(l, l.Nodes).String()).Apply().Expect("was created in spite of an error", "but changed its build mode")
	l.ExpectInstalls(map[string]int{"node01": 1})
	writes := fmt.Sprint(l.Tap.Writes())
	if strings.Count(writes, "POST /api/hosts ") != 1 || strings.Count(writes, `"build":true`) != 1 {
		t.Fatalf("want one create and one arm, got %s", writes)
	}
}

func TestAccParallelCreatesLoseNoHostAndExplainOneLostEarlier(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{StandIn: func(options *standin.Options) { options.RaceWindow = 50 * time.Millisecond }})
	// A plain client loses hosts that it creates at once.
	var lost string
	for round := 0; lost == ""; round++ {
		names := []string{fmt.Sprint("first", round), fmt.Sprint("second", round)}
		var creating sync.WaitGroup
		for _, name := range names {
			creating.Go(func() { l.Admin.Try(http.MethodPost, "/api/hosts", `{"host": {"managed": false, "name": "`+name+`"}}`) })
		}
		creating.Wait()
		for _, name := range names {
			if !l.Admin.HasHost(name) {
				lost = name
			}
		}
	}
	w := l.Workspace(fmt.Sprintf(`
resource "foreman_host" "node" {
  for_each = toset(concat([for n in range(10) : "host${n}"], [%q]))
  name     = each.key
  managed  = false
}`, lost))
	w.ApplyFails("Cannot create host "+lost, "shows no host that has it", "or it has no type")
	for n := range 10 {
		name := fmt.Sprint("host", n)
		w.Resource(`foreman_host.node["` + name + `"]`).Get("id").Expect(l.Admin.Host(name).Get("id"))
	}
}

func TestAccMistypedBMCAddressIsFixedByTheNextApply(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	dead, err := testlab.Start(testlab.Options{Machines: 2, Empty: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(dead.Close)
	mistyped := faultConfig(l, l.Nodes)
	for index, node := range dead.Nodes {
		node.Embedded().SetSilent(true)
		mistyped.Hosts[index].BMCAddress = node.BMC.Address()
		mistyped.Hosts[index].BMCArguments += "\ntimeout = \"1s\""
		declarePowerOn(mistyped.Hosts[index])
	}
	w := l.Workspace(mistyped.String())
	w.ApplyFails("Cannot install host node01", "Cannot install host node02", "does not answer", "Nothing was changed")
	ids := map[string]acctest.JSON{}
	for _, node := range l.Nodes {
		ids[node.Name] = w.Resource("foreman_host." + node.Name).Get("id")
		l.Admin.Host(node.Name).Get("build").Expect(false)
	}

	w.Write(faultConfig(l, l.Nodes).String())
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	for name, id := range ids {
		l.Admin.Host(name).Get("id").Expect(id)
	}
}

func TestAccHostsAreDestroyedDespiteTheirBMCs(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 4})
	config := faultConfig(l, l.Nodes)
	for _, host := range config.Hosts {
		declarePowerOn(host, `on_destroy = "off"`)
	}
	w := l.Workspace(config.String())
	w.Apply()
	for index, node := range l.Nodes {
		if index < 2 {
			node.Embedded().SetSilent(true)
		} else {
			node.Embedded().SetPassword("changed elsewhere")
		}
	}
	w.Set("bmc_timeout", "1s")
	result := w.Destroy()
	for _, node := range l.Nodes {
		result.Expect("Warning: Cannot power off host " + node.Name)
		if l.Admin.HasHost(node.Name) || !node.IsOn() {
			t.Errorf("%s: want its record gone and its power untouched", node.Name)
		}
	}
}

func TestAccPlansLeaveNoLoginOnABMCThatAllowsOne(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{
		Machines:    2,
		EachIPMI:    func(bmc *ipmibmc.Config) { bmc.Quirks.MaxSessions = 1 },
		EachRedfish: func(bmc *redfishbmc.Config) { bmc.Quirks.SessionsOnly, bmc.Quirks.MaxSessions = true, 1 },
	})
	w := l.Workspace(faultConfig(l, l.Nodes).String())
	w.Apply()
	w.Set("release", 2)
	mistyped := faultConfig(l, l.Nodes)
	for _, host := range mistyped.Hosts {
		host.BMCArguments = fmt.Sprintf(`serial = "ANOTHER-%s"`, host.Key)
	}
	w.Write(mistyped.String())
	w.PlanFails("reports serial number "+l.Nodes[0].Serial, "reports serial number "+l.Nodes[1].Serial)

	w.Write(faultConfig(l, l.Nodes).String())
	l.Tap.Reset()
	w.Plan().ExpectWarnings("ERASES")
	asked := map[string]bool{}
	for _, request := range l.Tap.Requests() {
		asked[request.Server] = true
	}
	for _, node := range l.Nodes {
		if open := node.Embedded().OpenSessions(); open > 0 || !asked[node.Name] {
			t.Errorf("%s: asked: %t; logins left open: %d", node.Name, asked[node.Name], open)
		}
	}
}
