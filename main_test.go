package main

import (
	"regexp"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

func TestDebugServesACLIThatAttaches(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{})
	server := acctest.StartCommand(t, t.TempDir(), nil, acctest.ProviderBinary(t), "-debug")
	setting := regexp.MustCompile(`TF_REATTACH_PROVIDERS='(.*)'`)
	server.Until("it says how to attach", func() bool { return setting.MatchString(server.SoFar().Stdout) })

	// Nothing is installed here, so only the running process can answer.
	w := acctest.NewBareWorkspace(t)
	l.Connect(w)
	w.Setenv("TF_REATTACH_PROVIDERS", setting.FindStringSubmatch(server.SoFar().Stdout)[1])
	w.Write(`data "foreman_hostgroup" "lab" { title = var.hostgroup }`)
	w.Apply()
	w.Resource("data.foreman_hostgroup.lab").Get("id").Expect(l.HostgroupID())

	server.Interrupt()
	server.Wait().Succeeded()
}
