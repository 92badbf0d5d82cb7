package testlab_test

import (
	"context"
	"testing"

	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
	"terraform-provider-foreman/power/redfish"
)

func TestBMCsFollowTheirHardware(t *testing.T) {
	t.Parallel()
	drivers := map[testlab.BMCKind]func(context.Context, power.Endpoint) (power.Controller, error){testlab.IPMI: ipmi.Open, testlab.Redfish: redfish.Open}
	for kind, open := range drivers {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			l, err := testlab.Start(testlab.Options{Machines: 2, BMC: kind, Empty: true})
			must(err)
			defer l.Close()
			first, second := l.Nodes[0], l.Nodes[1]
			address, err := power.ParseAddress(first.BMC.Address())
			must(err)
			controller, err := open(t.Context(), power.Endpoint{Address: address, Username: testlab.BMCUsername, Password: testlab.BMCPassword})
			must(err)
			defer func() { must(controller.Close()) }()
			expectIdentityOf := func(node *testlab.Node) {
				t.Helper()
				got, err := controller.Identity(t.Context())
				must(err)
				if got.Serial != node.Serial || got.UUID != node.UUID || kind == testlab.Redfish && got.MACs[0] != node.MAC {
					t.Errorf("the BMC reports %+v, want %+v", got, node.Board())
				}
			}

			expectIdentityOf(first)
			first.SwapBoard("02:00:00:00:00:99", "NEW-BOARD-0099", "1ab0c0de-0a1b-4c2d-8e3f-999999999999")
			expectIdentityOf(first)
			testlab.ExchangeBMCAddresses(first, second)
			expectIdentityOf(second)
			must(controller.PowerOn(t.Context()))
			if first.IsOn() || !second.IsOn() {
				t.Errorf("the first address started the wrong machine: %v", l.Log.Events())
			}
		})
	}
}
