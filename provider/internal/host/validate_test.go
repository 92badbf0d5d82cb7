package host

import (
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

func TestValidateNewHost(t *testing.T) {
	for members, want := range map[string][]string{
		`"interfaces": {"a": {}, "b": {}}`:                                    {`Error interfaces: one of a, b`},
		`"interfaces": {"a": {}, "b": {"type": "bmc"}}`:                       nil,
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
