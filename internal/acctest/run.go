package acctest

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// Start runs the CLI in the background, as in Start("apply"). It adds -no-color,
// and -auto-approve to an apply or a destroy.
func (w *Workspace) Start(args ...string) *Command {
	w.t.Helper()
	if args[0] == "apply" || args[0] == "destroy" {
		args = slices.Insert(slices.Clone(args), 1, "-auto-approve")
	}
	flagsStart := 1
	if args[0] == "state" || args[0] == "providers" && slices.Contains(args, "schema") {
		flagsStart = 2
	}
	return StartCommand(w.t, w.Dir, w.Environment(), w.CLI.Path, slices.Insert(slices.Clone(args), flagsStart, "-no-color")...)
}

// Try runs the CLI to its end, and leaves the exit code to the test.
func (w *Workspace) Try(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Run runs the CLI, and fails the test unless it succeeds.
func (w *Workspace) Run(args ...string) Result {
	w.t.Helper()
	return w.Try(args...).Succeeded()
}

// Apply applies the configuration, or the saved plan that the last argument names.
func (w *Workspace) Apply(args ...string) Result {
	w.t.Helper()
	return w.Run(append([]string{"apply"}, args...)...)
}

// Plan plans, with or without changes.
func (w *Workspace) Plan(args ...string) Result {
	w.t.Helper()
	return w.Run(append([]string{"plan"}, args...)...)
}

// Destroy destroys everything in the state.
func (w *Workspace) Destroy(args ...string) Result {
	w.t.Helper()
	return w.Run(append([]string{"destroy"}, args...)...)
}

// Import runs the import command.
func (w *Workspace) Import(address, id string) Result {
	w.t.Helper()
	return w.Run("import", address, id)
}

// ApplyFails applies, and expects errors that hold each text. With arguments,
// write Try("apply", ...).Failed(...).
func (w *Workspace) ApplyFails(texts ...string) Result {
	w.t.Helper()
	return w.Try("apply").Failed(texts...)
}

// PlanFails plans, and expects errors that hold each text.
func (w *Workspace) PlanFails(texts ...string) Result {
	w.t.Helper()
	return w.Try("plan").Failed(texts...)
}

// ExpectEmptyPlan fails the test if a plan would change anything. Warnings are allowed.
func (w *Workspace) ExpectEmptyPlan(args ...string) Result {
	w.t.Helper()
	result := w.Try(append([]string{"plan", "-detailed-exitcode"}, args...)...)
	if result.ExitCode == 2 {
		w.t.Fatalf("the plan is not empty:\n%s", result)
	}
	return result.Succeeded()
}

// SavePlan plans into a file, for Apply(file) or ShowPlan(file).
func (w *Workspace) SavePlan(file string, args ...string) Result {
	w.t.Helper()
	return w.Plan(append([]string{"-out=" + file}, args...)...)
}

// ShowPlan reads a saved plan.
func (w *Workspace) ShowPlan(file string) *tfjson.Plan {
	w.t.Helper()
	return decode[*tfjson.Plan](ParseJSON(w.t, file, []byte(w.Run("show", "-json", file).Stdout)))
}

// Changes returns what a plan does to each address that it does not leave alone.
func Changes(plan *tfjson.Plan) map[string]tfjson.Actions {
	changes := map[string]tfjson.Actions{}
	for _, resource := range plan.ResourceChanges {
		if !resource.Change.Actions.NoOp() {
			changes[resource.Address] = resource.Change.Actions
		}
	}
	return changes
}
