package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

func TestAccRenamingAHostCannotMakeItsMachineLookBlank(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	f.token("node01", "1")
	f.token("node02", "1", "record_only = true")
	f.installed()
	f.Node("node01").PowerOff()

	// A replaced record keeps its token, which remembers the install.
	f.Plan("-replace=foreman_host.node02").Expect("1 to add")

	for _, node := range f.Nodes {
		respelt := strings.ToUpper(strings.ReplaceAll(node.MAC, ":", "-"))
		f.declare("foreman_host", "new_"+node.Name, strings.Replace(f.blocks["foreman_host"][node.Name], node.MAC, respelt, 1))
		f.declare("foreman_build_token", "new_"+node.Name,
			f.machineArguments(node.Name, []string{"host_id = foreman_host.new_" + node.Name + ".id", `triggers = { release = "1" }`}))
		f.undeclare("foreman_host", node.Name)
		f.undeclare("foreman_build_token", node.Name)
	}
	f.ExpectNoWrites(func() {
		f.Diagnostics("apply").ExpectErrorCount(2).
			ExpectError("forgets that host node01", f.Node("node01").MAC, "moved blocks").
			ExpectError("forgets that host node02")
	})
	f.ExpectInstalls(map[string]int{"node01": 1})
}
