package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccSetting(t *testing.T) {
	acctest.ParallelOnStandIn(t)
	const configuration = `
resource "foreman_setting" "lifetime" {
  name  = "token_duration"
  value = %s
}
resource "foreman_setting" "flag" {
  name  = "destroy_vm_on_host_delete"
  value = "yes"
}
data "foreman_setting" "lifetime" {
  name       = "token_duration"
  depends_on = [foreman_setting.lifetime]
}
data "foreman_setting" "secret" { name = "root_pass" }
`
	l := acctest.StartLab(t, testlab.Options{Empty: true, ChangesSettings: true})
	expect := func(name string, want any) {
		t.Helper()
		l.Admin.Get("/api/settings/" + name).Get("value").Expect(want)
	}
	w := l.Workspace("")
	w.Writef(configuration, "90")
	w.Apply()
	expect("token_duration", 90)
	expect("destroy_vm_on_host_delete", true)
	w.Resource("data.foreman_setting.lifetime").Get("value").Expect(90)
	w.Resource("data.foreman_setting.lifetime").Get("default").Expect(360)
	w.Resource("data.foreman_setting.secret").Get("value").Expect(nil)
	w.ExpectEmptyPlan()

	imported := l.Workspace("import {\n to = foreman_setting.it\n id = \"token_duration\"\n}")
	imported.Plan("-generate-config-out=generated.tf").Expect("1 to import, 0 to add, 0 to change", `value = "90"`)

	l.Admin.Put("/api/settings/destroy_vm_on_host_delete", `{"setting": {"value": false}}`)
	w.Writef(configuration, `"soon"`)
	w.ApplyFails("the setting's type, which is integer")
	expect("token_duration", 90)
	expect("destroy_vm_on_host_delete", true)

	w.Writef(configuration, "null")
	w.Apply()
	expect("token_duration", 360)

	w.Write(`
resource "foreman_setting" "unknown" { name = "Installation token lifetime" }
resource "foreman_setting" "secret" {
  name  = "root_pass"
  value = "in-the-state"
}`)
	w.PlanFails("no setting of that name", "Give it as value_wo")

	w.Write("")
	if w.CLI.AtLeast("1.11.0") {
		w.Write(`
resource "foreman_setting" "secret" {
  name             = "root_pass"
  value_wo         = "hunter-two"
  value_wo_version = 1
}`)
	}
	l.Tap.Reset()
	w.Apply()
	expect("destroy_vm_on_host_delete", false)
	sent := false
	for _, write := range l.Tap.Writes() {
		sent = sent || strings.Contains(write.Body, "hunter-two")
	}
	if sent != w.CLI.AtLeast("1.11.0") || strings.Contains(w.RawState(), "hunter-two") {
		t.Errorf("the secret was sent: %t, and the state is:\n%s", sent, w.RawState())
	}
}

func TestAccSettingInAnotherForeman(t *testing.T) {
	acctest.ParallelOnStandIn(t)
	const configuration = `resource "foreman_setting" "lifetime" {
		name  = "token_duration"
		value = %d
	}`
	first, second := acctest.StartLab(t, testlab.Options{Empty: true, ChangesSettings: true}), acctest.StartOtherForeman(t, testlab.Options{Empty: true})
	second.Admin.Put("/api/settings/token_duration", `{"setting": {"value": 30}}`)
	w := first.Workspace("")
	w.Writef(configuration, 90)
	w.Apply()

	second.Connect(w)
	w.Writef(configuration, 60)
	second.ExpectNoWrites(func() {
		w.ApplyFails(first.URL, second.URL, "Check the provider's url")
		w.Try("apply", "-refresh=false").Failed("was left alone")
		w.Try("destroy", "-refresh=false").Failed("was left alone")
	})

	// A Foreman that has only moved shows the value in the state.
	second.Admin.Put("/api/settings/token_duration", `{"setting": {"value": 90}}`)
	w.Apply()
	second.Admin.Get("/api/settings/token_duration").Get("value").Expect(60)
}
