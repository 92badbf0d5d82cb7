package acctest

import (
	"os"
	"path"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

var stepsEnvironment sync.Once

// RunSteps runs steps of terraform-plugin-testing on the lab, with the provider in
// the test's own process: RunSteps(t, provider.New("test"), steps...). Each Config
// gains what Workspace.Write would add. A step costs some six runs of the CLI.
func (l *Lab) RunSteps(t *testing.T, newProvider func() provider.Provider, steps ...resource.TestStep) {
	t.Helper()
	cli := CurrentCLI(t)
	// The library reads only the environment, and t.Setenv would rule out t.Parallel.
	stepsEnvironment.Do(func() {
		for name, value := range map[string]string{
			"TF_ACC_TERRAFORM_PATH": cli.Path, "CHECKPOINT_DISABLE": "1", GracePeriodVariable: gracePeriod,
			resource.EnvTfAccProviderHost: path.Dir(path.Dir(Source)), resource.EnvTfAccProviderNamespace: path.Base(path.Dir(Source)),
		} {
			check(t, os.Setenv(name, value)) //nolint:usetesting // see above
		}
	})
	for index, step := range steps {
		if step.Config != "" {
			steps[index].Config = preamble(step.Config, l) + step.Config
		}
	}
	resource.UnitTest(t, resource.TestCase{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
			"foreman": func() (tfprotov6.ProviderServer, error) { return providerserver.NewProtocol6(newProvider())(), nil },
		},
		Steps: steps,
	})
}
