package power_test

import (
	"context"
	"encoding/hex"
	"os"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
	"terraform-provider-foreman/power/redfish"
)

// TestHardware tries the drivers on the real BMC at FOREMAN_TEST_BMC_ADDRESS,
// as FOREMAN_BMC_USERNAME with FOREMAN_BMC_PASSWORD. FOREMAN_TEST_BMC_FINGERPRINT
// pins its certificate.
//
// It only reads, unless FOREMAN_TEST_BMC_POWER_CYCLE repeats the address. Then it
// cuts the power, sets a network boot and clears it, and starts the machine,
// which it leaves on.
func TestHardware(t *testing.T) {
	address := os.Getenv("FOREMAN_TEST_BMC_ADDRESS")
	if address == "" {
		t.Skip("set FOREMAN_TEST_BMC_ADDRESS to try a real BMC")
	}
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	endpoint := power.Endpoint{Username: os.Getenv("FOREMAN_BMC_USERNAME"), Password: os.Getenv("FOREMAN_BMC_PASSWORD")}
	var err error
	endpoint.Address, err = power.ParseAddress(address)
	succeed(err)
	endpoint.Fingerprint, err = hex.DecodeString(strings.ReplaceAll(os.Getenv("FOREMAN_TEST_BMC_FINGERPRINT"), ":", ""))
	succeed(err)
	open := map[power.Protocol]func(context.Context, power.Endpoint) (power.Controller, error){
		power.IPMI: ipmi.Open, power.Redfish: redfish.Open, power.RedfishHTTP: redfish.Open,
	}[endpoint.Address.Protocol]
	if open == nil {
		t.Fatalf("%s is not the address of a BMC", endpoint.Address)
	}
	controller, err := open(ctx, endpoint)
	succeed(err)
	defer func() { succeed(controller.Close()) }()

	state, err := controller.State(ctx)
	succeed(err)
	if state == power.Unknown {
		t.Fatal("the power state is neither on nor off")
	}
	identity, err := controller.Identity(ctx)
	succeed(err)
	t.Logf("the machine is %s: %+v", state, identity)
	if checker, ok := controller.(power.BootChecker); ok {
		succeed(checker.CheckBoot(ctx, power.Boot{Device: power.Network}))
		if err := checker.CheckBoot(ctx, power.Boot{Device: power.ISO}); err != nil {
			t.Logf("no ISO boot: %v", err)
		}
	}
	if os.Getenv("FOREMAN_TEST_BMC_POWER_CYCLE") != address {
		t.Log("only read: set FOREMAN_TEST_BMC_POWER_CYCLE to the same address to also cut the power and restart the machine")
		return
	}

	await := func(want power.State) {
		t.Helper()
		pace := backoff.Backoff{First: time.Second, Max: time.Second, Deadline: time.Now().Add(2 * time.Minute)}
		for state != want {
			if pace.Wait(ctx) != nil {
				t.Fatalf("the machine is %s, not %s (%v)", state, want, err)
			}
			state, err = controller.State(ctx)
		}
	}
	if state == power.On {
		succeed(controller.ForceOff(ctx))
		await(power.Off)
	}
	succeed(controller.SetNextBoot(ctx, power.Boot{Device: power.Network}))
	succeed(controller.SetNextBoot(ctx, power.Boot{Device: power.NoOverride}))
	succeed(controller.PowerOn(ctx))
	await(power.On)
}
