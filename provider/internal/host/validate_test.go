package host

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
)

func TestValidateConfig(t *testing.T) {
	const mac = `"mac": "` + mac0 + `"`
	for members, want := range map[string][]string{
		`"owner_type": "User"`:                                                   {`Error owner_type: requires owner_id`},
		`"compute_attributes": "null"`:                                           {`Error compute_attributes: one JSON object`},
		`"image_id": 1, "provision_method": "build"`:                             {`Error provision_method: is cloned`},
		`"image_id": 1, "provision_method": "Image"`:                             nil,
		`"interfaces": {"a": {"mode": "802.3ad"}}`:                               {`Error interfaces["a"].mode: type = "bond"`},
		`"interfaces": {"a": {"mode": "802.3ad", "type": "?"}}`:                  nil,
		`"interfaces": {"a": {"tag": "7"}}`:                                      {`Error interfaces["a"].tag: needs attached_to`},
		`"interfaces": {"a": {"type": "bond", "virtual": false}}`:                {`Error interfaces["a"].virtual: are virtual`},
		`"interfaces": {"a": {"type": "bmc", "password_wo": "s"}}`:               {`Error interfaces["a"].password_wo: requires password_wo_version`},
		`"interfaces": {"a": {"primary": true}, "b": {"primary": true}}`:         {`Error interfaces["b"].primary: only one can`},
		`"interfaces": {"a": {"primary": false}, "b": {"primary": false}}`:       nil,
		`"interfaces": {"a": {` + mac + `}, "b": {` + mac + `}}`:                 {`Error interfaces["b"].mac: only one can`},
		`"interfaces": {"a": {` + mac + `}, "b": {"type": "bond", ` + mac + `}}`: nil,
		`"interfaces": {"a": {"ip": "?"}, "b": {"ip": "?"}}`:                     nil,
		`"interfaces": {"a": {"primary": true, "name": "x"}}`:                    {`Error interfaces["a"].name: the host's name`},
		`"subnet_id": 1, "interfaces": {"a": {"primary": true, "subnet_id": 2}}`: {`Error interfaces["a"].subnet_id: in one place`},
	} {
		t.Run(members, func(t *testing.T) {
			var diags diag.Diagnostics
			validateConfig(parse(t, members), &diags)
			fieldtest.WantDiagnostics(t, diags, want...)
		})
	}
}

func TestValidateLinksAndNames(t *testing.T) {
	bond := func(members string) string { return `{"type": "bond", "attached_devices": ["` + members + `"]}` }
	const onMembers = `Error interfaces["b"].attached_devices: `
	for interfaces, want := range map[string][]string{
		`"b": ` + bond(`x", "?`) + `, "v": {"attached_to": "b"}`: nil,
		`"b": ` + bond("b"):                                      {onMembers + "part of itself"},
		`"a": {"attached_to": "b"}, "b": ` + bond("a"):           {`Error interfaces["a"].attached_to: of itself`, onMembers + "of itself"},
		`"m": {"type": "bmc"}, "b": ` + bond("m"):                {onMembers + "is a BMC"},
		`"a": ` + bond("x") + `, "b": ` + bond("x"):              {onMembers + "only one"},
		`"b": ` + bond("x/1"):                                    {onMembers + "only letters"},
		`"b": ` + bond(strings.Repeat("x", 256)):                 {onMembers + "at most 255"},
		`"a": {"tag": "7", "virtual": false}`:                    {`Error interfaces["a"].tag: only on a virtual`},
		`"a": {"name": "x"}, "b": {"name": "X"}`:                 {`Error interfaces["b"].name: same domain`},
		`"a": {"name": "x", "domain_id": 1}, "b": {"name": "x"}`: nil,
	} {
		var diags diag.Diagnostics
		validateConfig(parse(t, `"interfaces": {`+interfaces+`}`), &diags)
		fieldtest.WantDiagnostics(t, diags, want...)
	}
}

func TestParametersAreLimitedAloneAndTogether(t *testing.T) {
	large := strings.Repeat("<", 500_000) // each takes six bytes in a reply
	for members, want := range map[string][]string{
		`"parameters": {"a": "` + large + `"}`:                                              nil,
		`"parameters": {"a": "` + large + large + `"}`:                                      {`Error parameters["a"]: the limit is 4 MiB`},
		`"parameters": {"a": "` + large + `"}, "guest_properties": {"b": "x` + large + `"}`: {`Error guest_properties["b"]: together`},
		`"parameters": {"a": "x\u0000"}`:                                                    {`Error parameters["a"]: NUL`},
	} {
		var diags diag.Diagnostics
		validateConfig(parse(t, members), &diags)
		fieldtest.WantDiagnostics(t, diags, want...)
	}
}

func TestValidateNewHost(t *testing.T) {
	for members, want := range map[string][]string{
		`"interfaces": {"a": {}, "b": {}}`:                                    {`Error interfaces: one of a, b`},
		`"interfaces": {"a": {"provision": true}}`:                            {`Error interfaces["a"].mac: managed NIC`},
		`"hostgroup_id": 1, "interfaces": {"a": {"provision": true}}`:         nil,
		`"interfaces": {"a": {"virtual": true}}`:                              {`Error interfaces["a"].virtual: needs attached_to`},
		`"interfaces": {"a": {}, "b": {"type": "bmc"}}`:                       {`Error interfaces["b"].mac: managed BMC`},
		`"interfaces": {"a": {}, "b": {"type": "bmc", "managed": false}}`:     nil,
		`"image_id": 1, "ptable_id": 2`:                                       {`Error ptable_id: would be ignored`},
		`"provision_method": "image"`:                                         {`Error provision_method: requires image_id`},
		`"uuid": "vm"`:                                                        {`Error uuid: requires compute_resource_id`},
		`"compute_attributes": "{}"`:                                          {`Error compute_attributes: requires compute_resource_id`},
		`"compute_resource_id": 1, "compute_attributes": "{\"start\":\"1\"}"`: {`Error compute_attributes: created stopped`},
		`"image_id": 1, "interfaces": {"a": {"mac": "` + mac0 + `"}}`:         {`Error interfaces["a"].mac: hypervisor chooses`},
	} {
		t.Run(members, func(t *testing.T) {
			c := planCreate(t, `"name": "node", `+members)
			c.validateNewHost()
			fieldtest.WantDiagnostics(t, *c.Diags, want...)
		})
	}
}

func TestValidateUpdateProtectsThePrimaryInterface(t *testing.T) {
	for interfaces, want := range map[string][]string{
		`"eth0": {"type": "bond"}`:                              {`Error interfaces["eth0"].type: another identifier`},
		`"eth0": {"primary": false}`:                            {`Error interfaces["eth0"].primary: needs a primary`},
		`"eth0": {"primary": false}, "eth1": {"primary": true}`: nil,
		`"eth0": {}, "eth1": {"type": "bond"}`:                  nil,
	} {
		c := planUpdate(t, metalHost(), base, base+`, "interfaces": {`+interfaces+`}`)
		c.validateUpdate()
		fieldtest.WantDiagnostics(t, *c.Diags, want...)
	}
}
