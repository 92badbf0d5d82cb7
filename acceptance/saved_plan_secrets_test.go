package acceptance

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// savedPlanText is every part of a plan file, unpacked: the changes, the variables, the states and the configuration.
func savedPlanText(t *testing.T, w *acctest.Workspace, file string) string {
	t.Helper()
	archive, err := zip.OpenReader(filepath.Join(w.Dir, file))
	check(t, err)
	defer func() { check(t, archive.Close()) }()
	var text strings.Builder
	for _, part := range archive.File {
		content, err := part.Open()
		check(t, err)
		_, err = io.Copy(&text, content)
		check(t, err)
	}
	return text.String()
}

func TestAccNoExampleSavesAPasswordInItsPlan(t *testing.T) {
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := startHostLab(t, testlab.Options{Machines: 2, VMs: true})
	const rootPassword, sheetPassword = "root-password-planted", "sheet-password-planted"
	examples, err := filepath.Glob(acctest.RepoPath(t, "examples/*/main.tf"))
	check(t, err)
	if len(examples) < 10 {
		t.Fatalf("found only the examples %q", examples)
	}
	for _, example := range examples {
		name := filepath.Base(filepath.Dir(example))
		t.Run(name, func(t *testing.T) {
			l := l
			if name == "katello" {
				l = startKatelloLab(t, testlab.Options{Katello: "5.0.0", Machines: 2}).hostLab
			}
			w := l.For(t).Example("examples/" + name)
			if name == "puppet-classifier" {
				withoutPuppetClasses(w)
			}
			l.SetLoginVariables(w)
			w.Setenv("TF_VAR_root_password", rootPassword)
			node := l.Node("node02")
			w.Setenv("TF_VAR_bmc_addresses", fmt.Sprintf("[%q]", node.BMC.Address()))
			if _, err := os.Stat(filepath.Join(w.Dir, "inventory.csv")); err == nil {
				// The text goes through the provider's protocol, which a path does not.
				w.WriteFile("inventory.csv", fmt.Sprintf("Name,MAC,BMC,BMC password\nnode02,%s,%s,%s\n", node.MAC, node.BMC.Address(), sheetPassword))
				w.WriteFile("text.tf", "module \"text\" {\nsource = \"../../modules/csv-inventory\"\ncsv = file(\"inventory.csv\")\n}")
				w.Run("get")
			}
			w.SavePlan("saved")
			text := savedPlanText(t, w, "saved")
			if !strings.Contains(text, "foreman_") {
				t.Fatal("the plan was not unpacked")
			}
			expectNone(t, "the saved plan", withDecoded(text), []string{l.Variables().ForemanPassword, testlab.BMCPassword, rootPassword, sheetPassword})
		})
	}
}

func TestAccSavedPlanOfTheRackExampleIsAppliedWithoutItsPasswords(t *testing.T) {
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := startHostLab(t, testlab.Options{Machines: 1})
	w := l.Example("examples/rack")
	w.SavePlan("saved")
	w.Run("show", "-json", "saved").Expect(l.Variables().Hostgroup).ExpectHidden(l.Variables().ForemanPassword, testlab.BMCPassword)
	w.Apply("saved")
	l.ExpectOneInstallEach()
}
