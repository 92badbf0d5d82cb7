package redfish

import (
	"cmp"
	"context"

	"terraform-provider-foreman/power"
)

// SystemHardwareInitializationComplete has no stage: Supermicro's BMCs have been seen to report nothing later.
var bootStages = map[string]power.BootStage{
	"PrimaryProcessorInitializationStarted":   power.StageFirmware,
	"BusInitializationStarted":                power.StageFirmware,
	"MemoryInitializationStarted":             power.StageFirmware,
	"SecondaryProcessorInitializationStarted": power.StageFirmware,
	"PCIResourceConfigStarted":                power.StageFirmware,
	"SetupEntered":                            power.StageSetup,
	"OSBootStarted":                           power.StageSystem,
	"OSRunning":                               power.StageSystem,
}

// BootProgress is that of the system as it was last read.
func (c *controller) BootProgress(ctx context.Context) (power.BootProgress, error) {
	current, err := c.knownSystem(ctx)
	if err != nil {
		return power.BootProgress{}, err
	}
	switch state := current.BootProgress.LastState.Text; state {
	// iLO 7 says None of a machine that is on, so it does not mean that nothing has started.
	case "", "None":
		return power.BootProgress{}, nil
	case "OEM":
		return power.BootProgress{Name: c.client.Quote(cmp.Or(current.BootProgress.OemLastState.Text, state))}, nil
	default:
		return power.BootProgress{Stage: bootStages[state], Name: c.client.Quote(state)}, nil
	}
}
