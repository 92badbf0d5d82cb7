package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccRenamingAHostCannotMakeItsMachineLookBlank(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	r.setToken("node01", "1")
	r.setToken("node02", "1", "record_only = true")
	r.install()
	r.Node("node01").PowerOff()

	// A replaced record keeps its token, which remembers the install.
	r.Plan("-replace=foreman_host.node02").Expect("1 to add")

	r.edit(func(host *acctest.Host) {
		host.Key = "new_" + host.Key
		host.MAC = strings.ToUpper(strings.ReplaceAll(host.MAC, ":", "-"))
		host.Token.Declare()
	})
	r.ExpectNoWrites(func() {
		// Whether the tokens are refused too depends on which host Terraform plans first.
		r.Diagnostics("apply").
			ExpectError("forgets that host node01", r.Node("node01").MAC, "moved blocks").
			ExpectError("forgets that host node02")
	})
	r.ExpectInstalls(map[string]int{"node01": 1})
}
