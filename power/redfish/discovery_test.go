package redfish_test

import (
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func TestOfTwoSystemsTheUserChooses(t *testing.T) {
	t.Parallel()
	neighbour := newMachine("neighbour")
	r := start(t, redfishbmc.Config{Neighbours: []*machine.Machine{neighbour}, Quirks: quirks{SessionsOnly: true, Baseboard: true}})
	first, second := r.bmc.Address()+systemPath, r.bmc.Address()+"/redfish/v1/Systems/2"
	_, err := status(t, r.endpoint)
	expect.Error(t, err, "2 systems: "+first+", "+second, power.ErrSystemPath)
	expect.Equal(t, "open sessions", r.bmc.OpenSessions(), 0)

	expect.NoError(t, open(t, endpointAt(t, second)).PowerOn(t.Context()))
	expect.Equal(t, "the chosen machine is on", neighbour.IsOn(), true)
	r.wantEvents()
}

func TestAWrongPathIsNotReplacedByAnother(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{Baseboard: true})
	err := open(t, endpointAt(t, r.bmc.Address()+"/redfish/v1/Systems/7")).PowerOn(t.Context())
	expect.Error(t, err, r.bmc.Address()+systemPath, power.ErrNotCarriedOut, power.ErrSystemPath)
	err = open(t, endpointAt(t, r.bmc.Address()+"/redfish/v1/Systems/Baseboard")).PowerOn(t.Context())
	expect.Error(t, err, "no Reset action", power.ErrSystemPath, power.ErrUnsupported, power.ErrNotCarriedOut)
	r.wantEvents()
}

func TestAConfiguredPathWorksInAnySpelling(t *testing.T) {
	t.Parallel()
	for _, spelling := range []quirks{{TrailingSlash: true}, {SystemID: "Node 1"}} {
		r := startWith(t, spelling)
		r.endpoint.Address.SystemPath = r.open().SystemPath()
		r.installCycle(open(t, endpointAt(t, r.endpoint.Address.String())))
	}
}

func TestSomethingElseAtTheAddressIsNamed(t *testing.T) {
	t.Parallel()
	_, err := status(t, serve(t, http.NotFound))
	expect.Error(t, err, "no Redfish service", power.ErrUnsupported)
	_, err = status(t, serve(t, replyWith("<html>Welcome</html>")))
	expect.Error(t, err, "not a JSON object")
	_, err = status(t, serve(t, replyWith(`{"Members":[]}`)))
	expect.Error(t, err, "lists no system", power.ErrUnsupported)
	_, err = status(t, serve(t, replyWith(`{"Members@odata.nextLink":"/redfish/v1/Systems"}`)))
	expect.Error(t, err, "more than 256")
	_, err = status(t, serve(t, replyWith(`{"Oem":"`+strings.Repeat("x", 1<<20)+`"}`)))
	expect.Error(t, err, "limit of 1 MiB")
}

func TestAReadIsTriedAgainAfterATransientFailure(t *testing.T) {
	t.Parallel()
	for _, with := range []fault.Fault{fault.Refused, fault.ServerError} {
		r := startWith(t, quirks{})
		r.tap.Inject(func(fault.Request) fault.Fault {
			if len(r.tap.Requests()) == 1 {
				return with
			}
			return fault.None
		})
		r.wantState(r.open(), power.Off)
	}
}

func TestIdentityDoesWithoutNICsThatAreNotShown(t *testing.T) {
	t.Parallel()
	for _, hidden := range []quirks{{NoNICs: true}, {Unlicensed: []string{"EthernetInterfaces"}}} {
		identity, err := startWith(t, hidden).open().Identity(t.Context())
		expect.NoError(t, err)
		expect.Equal(t, "MACs", identity.MACs, nil)
		expect.Equal(t, "serial", identity.Serial, "SN-node")
	}
}

func TestIdentityIsNeverHalfRead(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{OddMACs: true})
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if strings.HasSuffix(request.Path, "EthernetInterfaces/5") {
			return fault.ServerError
		}
		return fault.None
	})
	_, err := r.open().Identity(t.Context())
	expect.Error(t, err, "reading the network interfaces", power.ErrBusy)
}
