package testlab_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

func TestTapBreaksClientsAndSparesInstallers(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 1, InstallTime: testlab.HoldInstalls, BasePath: "foreman/", ForemanTLS: &tls.Config{}})
	node := l.Node("node01")
	l.Admin.Post("/api/hosts", fmt.Sprintf(`{"host": {"name": "node01", "mac": %q, "hostgroup_id": %d, "build": true}}`, node.MAC, l.Seed().HostgroupID))
	l.Tap.Inject(func(fault.Request) fault.Fault { return fault.ServerError })

	node.SetOverride(machine.Override{Device: machine.Network})
	node.PowerOn()
	if l.Installing() != 1 {
		t.Fatalf("node01 is not installing, and logged %q", l.Log.Of("node01"))
	}
	l.FinishInstalls()
	l.Admin.Host("node01").Get("build").Expect(false)
	if seen := l.Tap.Requests(); len(seen) > 0 {
		t.Errorf("the tap saw %+v", seen)
	}

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(l.Variables().ForemanCACertificate))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Get(l.URL + "/api/status")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if seen := l.Tap.Requests(); response.StatusCode != http.StatusServiceUnavailable || len(seen) != 1 || seen[0].Path != "/foreman/api/status" {
		t.Errorf("a client got %s, and the tap saw %+v", response.Status, seen)
	}
}

func TestWhatForemanStartsWith(t *testing.T) {
	t.Parallel()
	acctest.StartLab(t, testlab.Options{Empty: true}).Admin.Get("/api/hostgroups").Get("total").Expect(0)
	crowded := acctest.StartLab(t, testlab.Options{OtherHosts: 30})
	crowded.Admin.Get("/api/hosts").Get("total").Expect(30)
	crowded.Admin.Get("/api/hostgroups").Get("results").List()[0].Get("title").Expect(crowded.Variables().Hostgroup)
}

func TestMachinesShareNoIdentity(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, node := range acctest.StartLab(t, testlab.Options{Machines: 260}).Nodes {
		for _, identity := range []string{node.Name, node.MAC, node.Serial, node.UUID, node.BMC.Address()} {
			if seen[strings.ToLower(identity)] {
				t.Fatalf("%s repeats %s", node.Name, identity)
			}
			seen[strings.ToLower(identity)] = true
		}
	}
}

// By chance alone, a thousand mixed BMCs would hold about nine such pairs.
func TestNoTwoBMCsHaveOnePortNumber(t *testing.T) {
	t.Parallel()
	l, err := testlab.Start(testlab.Options{Machines: 1000})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	owners := map[string]string{}
	for _, node := range l.Nodes {
		_, hostPort, _ := strings.Cut(node.BMC.Address(), "://")
		if owner, taken := owners[hostPort]; taken {
			t.Errorf("%s and %s both listen at %s", owner, node.Name, hostPort)
		}
		owners[hostPort] = node.Name
	}
}
