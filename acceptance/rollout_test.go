package acceptance

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

// installingNow names the machines that are installing, in order.
func (r *rack) installingNow() (names []string) {
	for _, node := range r.Nodes {
		if node.Installing() {
			names = append(names, node.Name)
		}
	}
	return names
}

// With more hosts than Terraform has slots, and no wait starting before the last token is done, turns could deadlock.
func TestAccRolloutDrainsOnlyTheHostsInTheirTurn(t *testing.T) {
	c := startCluster(t, 12)
	var tokens []string
	for _, node := range c.Nodes {
		node.SetInstallTime(testlab.HoldInstalls)
		tokens = append(tokens, "foreman_build_token."+node.Name)
	}
	for _, host := range c.Hosts {
		host.Wait.Declare("depends_on = [" + strings.Join(tokens, ", ") + "]")
	}
	c.upgrade(c.names(), "2", c.rollout(`rack "7"`, 3))
	c.ExpectNoWrites(func() { c.SavePlan("upgrade") })
	c.expectTurn("", c.names()...)

	apply := c.Start("apply", "upgrade")
	apply.Until("three installs", func() bool { return c.Installing() == 3 })
	first := c.installingNow()
	c.Node(first[0]).FinishInstall()
	apply.Until("a fourth install", func() bool { return c.Installing() == 3 })
	c.expectTurn(wholeTurn, first[0])
	c.expectTurn(turnToErase, c.installingNow()...)
	c.releaseMachines()
	c.show(apply.Wait()).Succeeded().ExpectWarnings(turnWarning)

	c.ExpectNoWrites(func() { c.ExpectEmptyPlan().ExpectNoWarnings() })
	c.expectTurn(wholeTurn, c.names()...)
	if most := c.mostOutOfService(c.names()...); most != 3 {
		t.Errorf("%d hosts were out of service at once, want 3", most)
	}
}

func TestAccRolloutThatReinstallsNeedsAHealthCheck(t *testing.T) {
	c := startCluster(t, 2)
	c.setTokens("1", c.rollout("a", 1))
	c.applyUndisturbed()

	c.setToken("node01", "2", consent, c.rollout("a", 1))
	c.ExpectNoWrites(func() { c.Diagnostics("apply").ExpectErrorCount(1).ExpectError("node01", "healthy", "rollout") })

	// Terraform drops a misspelt key, and the provider sees a check with nothing in it.
	c.setToken("node01", "2", consent, c.rollout("a", 1), "healthy = { tcp_prot = 22 }")
	c.setWait("node02", `healthy = { url = "`+c.Node("node02").HealthURL()+`" }`)
	c.ExpectNoWrites(func() {
		c.Diagnostics("apply").ExpectErrorCount(2).ExpectError("tcp_prot", "tcp_port").ExpectError("{ url =", "http_url")
	})
	c.expectErasures(0, 0)
}

func TestAccRolloutOutlastsAGatewayThatAnswersWithAPage(t *testing.T) {
	var status, pages atomic.Int64
	gateway := func(foreman http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if status.Load() == 0 {
				foreman.ServeHTTP(w, request)
				return
			}
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(int(status.Load()))
			_, _ = io.WriteString(w, "<html><body>Back soon</body></html>")
			pages.Add(1)
		})
	}
	c := startClusterWith(t, testlab.Options{Machines: 3, WrapForeman: gateway})
	for _, node := range c.Nodes {
		node.SetInstallTime(testlab.HoldInstalls)
	}
	c.upgrade([]string{"node01", "node02"}, "2", c.rollout("a", 1))
	c.setToken("node03", "2", consent)
	c.setWait("node03")
	apply := c.Start("apply")
	apply.UntilPrinted("foreman_host_ready.node03: Creating")
	apply.Until("a turn and a wait", func() bool { return c.Installing() == 2 })
	c.awaitPolling(apply)

	for _, code := range []int64{http.StatusOK, http.StatusNotFound} {
		status.Store(code)
		want := pages.Load() + 2
		apply.Until("the gateway has answered twice", func() bool { return pages.Load() >= want })
	}
	status.Store(0)
	c.releaseMachines()
	c.show(apply.Wait()).Succeeded()
	c.expectTurn(wholeTurn, "node01", "node02")
	c.expectErasures(1, 1, 1)
}

func TestAccMaxReinstallsCountsAtPlanAndAtApply(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	r.Provider = "max_reinstalls = 1"
	r.setTokens("1")
	r.install()

	r.setTokens("2", consent)
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(2).ExpectError("would exceed max_reinstalls", "may erase to 1")
	})

	// Triggers that the plan cannot know are counted when the apply does.
	r.Extra = releaseKnownAtApply("2", 1)
	r.setTokens("", consent, triggersKnownAtApply)
	r.Diagnostics("apply").ExpectErrorCount(2).ExpectError("would exceed max_reinstalls")
	if installing := r.installingNow(); len(installing) != 1 {
		t.Errorf("reinstalled %v", installing)
	}
}
