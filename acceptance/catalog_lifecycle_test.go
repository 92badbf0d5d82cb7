package acceptance

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"terraform-provider-foreman/provider"
)

// terraform-plugin-testing checks after each apply that the plan is empty, and destroys everything at the end.
func TestAccCatalogCreateImportUpdateAndDestroy(t *testing.T) {
	t.Parallel()
	r := newCatalogRun(t, emptyLab(t))
	steps := []resource.TestStep{r.applyStep(plancheck.ResourceActionCreate)}
	for _, k := range r.kinds {
		// A step imports one resource. These have each form of id, and TestAccCatalogLooksUpAndImportsEveryKind imports all kinds in one run.
		if slices.Contains([]string{"hostgroup", "subnet", "image", "parameter"}, k.resource) {
			steps = append(steps, k.importStep())
		}
	}
	r.declareOneChange()
	steps = append(steps, r.applyStep(plancheck.ResourceActionUpdate))
	r.lab.RunSteps(t, provider.New("test"), steps...)
	r.expectAllGone()
}

// applyStep applies what is declared now. It expects the action for every kind, and Foreman to store every value.
func (r *catalogRun) applyStep(action plancheck.ResourceActionType) resource.TestStep {
	step := resource.TestStep{Config: r.configuration()}
	var checks []resource.TestCheckFunc
	for _, k := range r.kinds {
		step.ConfigPlanChecks.PreApply = append(step.ConfigPlanChecks.PreApply, plancheck.ExpectResourceAction(k.address(), action))
		declared := maps.Clone(k.declared)
		checks = append(checks, resource.TestCheckResourceAttrWith(k.address(), "id", func(id string) (err error) {
			k.id, err = strconv.ParseInt(id, 10, 64)
			r.expectAllStored(k, declared)
			return err
		}))
	}
	step.Check = resource.ComposeAggregateTestCheckFunc(checks...)
	return step
}

// importStep imports a record by its id, and expects the state that its create gave.
func (k *kindRun) importStep() resource.TestStep {
	var ignored []string
	for _, a := range k.attributes {
		if a.notReturned {
			ignored = append(ignored, a.name)
		}
	}
	return resource.TestStep{
		ResourceName: k.address(), ImportState: true, ImportStateVerify: true, ImportStateVerifyIgnore: ignored,
		ImportStateIdFunc: func(*terraform.State) (string, error) { return k.importID(), nil },
	}
}

// This takes about forty applies, so it uses the project's harness, where an apply is one run of the CLI.
func TestAccCatalogChangesAndClearsEachAttributeAlone(t *testing.T) {
	t.Parallel()
	r := newCatalogRun(t, emptyLab(t))
	r.applyFirstValues()
	r.changeAndRemoveEachAttribute()
	r.w.ExpectEmptyPlan()

	// With the links gone, Foreman lets another client delete each record. The next apply creates it again.
	for _, k := range r.kinds {
		r.lab.Admin.Delete(k.path())
	}
	r.expectAllGone()
	r.applyFirstValues()
}

func TestAccCatalogLooksUpAndImportsEveryKind(t *testing.T) {
	t.Parallel()
	r := newCatalogRun(t, emptyLab(t))
	r.applyFirstValues()
	r.lab.ExpectNoWrites(func() { r.w.ExpectEmptyPlan() })
	r.lookUp()
	r.importAll()
}

func TestAccCatalogRepairsDrift(t *testing.T) {
	t.Parallel()
	r := newCatalogRun(t, emptyLab(t))
	r.applyFirstValues()
	r.drift()
	r.applyFirstValues()
	r.w.Destroy()
	r.expectAllGone()
}
