package acceptance

import (
	"net"
	"testing"
	"time"

	"terraform-provider-foreman/lab/testlab"
)

func TestAccWaitTellsHowABuildEnded(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 6, InstallTime: testlab.HoldInstalls, ChangesSettings: true})
	r.setTokens("1")
	r.Admin.Put("/api/settings/token_duration", `{"setting": {"value": 1}}`)
	r.Apply()
	r.Admin.Put("/api/settings/token_duration", `{"setting": {"value": 360}}`)
	r.LetTimePass(61 * time.Second)
	r.Node("node01").FinishInstall() // an expired token may still finish
	r.Node("node02").FailNextInstall("no disk")
	r.Node("node02").FinishInstall()
	r.Admin.UpdateHost("node03", `{"build": false}`)
	r.Admin.UpdateHost("node04", `{"build": false}`)
	r.Admin.UpdateHost("node04", `{"build": true}`)
	// A first install that has not reported back may have finished all the same.
	r.setToken("node06", "2")
	r.PlanFails("node06", "may have finished without reporting back", "allow_reinstall")
	r.setToken("node06", "2", consent)
	for _, node := range r.Nodes {
		r.setWait(node.Name)
	}
	r.setWait("node06", createWithin(time.Second))
	r.Diagnostics("apply").ExpectErrorCount(5).
		ExpectError("install of host node02", "failed", "change the triggers").
		ExpectError("node03", "was cancelled").
		ExpectError("node04", "superseded").
		ExpectError("token of host node05", "has expired", "still armed", "cancel the build").
		ExpectError("node06", "has not finished", "When last seen", "in build mode with a valid token").
		ExpectWarning("install of host node02", "failed").
		ExpectWarning("node04", "armed, but not by a build token").
		ExpectWarning("node05", "token has expired")
	r.Resource("foreman_host_ready.node01").Get("status").Expect("installed")
	installs := map[string]int{"node01": 1, "node02": 1, "node03": 1, "node04": 1, "node05": 1, "node06": 2}
	r.ExpectInstalls(installs)

	// The retry of a failed install fails too, and its wait ends with that.
	for _, host := range r.Hosts[2:] {
		host.Wait.Remove()
	}
	r.removeTokens("node04", "node05", "node06")
	r.setToken("node02", "2")
	r.Node("node02").FailNextInstall("still no disk")
	apply := r.Start("apply")
	apply.UntilPrinted("foreman_host_ready.node02: Creating")
	r.Node("node02").FinishInstall()
	apply.Wait().Failed("The install of host node02")
	installs["node02"]++
	r.ExpectInstalls(installs)
	// Destroying a token disarms an expired build, but not one under way, nor another's.
	r.expectArmed(false, "node05")
	r.expectArmed(true, "node04", "node06")
}

func TestAccWaitForAPort(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 4})
	listen := func() (net.Listener, string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		return listener, "tcp_address = \"127.0.0.1\"\ntcp_port = " + port
	}
	_, open := listen()
	closing, closed := listen()
	_ = closing.Close()
	r.setToken("node01", "1")
	r.setWait("node01", open)
	r.setWait("node02", open)
	r.setWait("node03")
	r.setWait("node04", closed, createWithin(2*time.Second))
	r.Diagnostics("apply").ExpectErrorCount(2).ExpectError("node04", "does not accept connections", "refused").ExpectError("node03", "has not been installed")
	r.Resource("foreman_host_ready.node01").Get("status").Expect("installed")
	r.Resource("foreman_host_ready.node02").Get("status").Expect("listening")
}
