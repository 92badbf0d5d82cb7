package acctest_test

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

func TestConfigLetsOnlyTopLevelArgumentsReplaceGeneratedOnes(t *testing.T) {
	t.Parallel()
	host := &acctest.Host{Key: "web", MAC: "02:00:00:00:00:01", BMCAddress: "ipmi://127.0.0.1:1", Release: "1"}
	host.Arguments = "interfaces = { eno2 = {\nname = \"inner\"\n} }"
	host.Token.Declare("bmc = null")
	host.Wait.Declare()
	host.Power.Declare(`state = "on"`)
	host.Reboot.Declare()
	host.Reboot.Remove()
	config := acctest.Config{HostArguments: "hostgroup_id = 7", Hosts: []*acctest.Host{host}}

	const want = `
		resource "foreman_host" "web" { hostgroup_id = 7 name = "web" interfaces = { eno2 = { name = "inner" } } }
		resource "foreman_build_token" "web" { host_id = foreman_host.web.id triggers = { release = "1" } bmc = null }
		resource "foreman_host_ready" "web" { host_id = foreman_host.web.id build_id = foreman_build_token.web.id }
		resource "foreman_power_state" "web" { host_id = foreman_host_ready.web.host_id bmc = { address = "ipmi://127.0.0.1:1" } state = "on" }`
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if got := config.String(); oneLine(got) != oneLine(want) {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}
