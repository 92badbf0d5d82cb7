package install

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

func TestOnlyAMachineThatGivesNoAnswerLetsThePlanGoOn(t *testing.T) {
	for cause, goesOn := range map[error]bool{
		power.ErrUnreachable: true, power.ErrBusy: true, foreman.ErrNoPowerState: true,
		power.ErrLogin: false, foreman.ErrForbidden: false, foreman.ErrServer: false,
	} {
		op := &operation{Installer: &Installer{}, host: &foreman.Host{Name: "node"}}
		plan, err := op.conclude(false, false, fmt.Errorf("reading the power: %w", cause))
		if namesIt := strings.Contains(fmt.Sprint(plan.Notes), "may install host node"); (err == nil) != goesOn || namesIt != goesOn || plan.NoInstall {
			t.Errorf("%v gave %+v and %v", cause, plan, err)
		}
	}
}
