package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

const jobTemplate = `
resource "foreman_jobtemplate" "it" {
  name         = "harden"
  job_category = "Site"
  template     = "echo <%= input('word') %>\nsleep <%= input('seconds') %>\nexit <%= host_param('code') %>"
  template_inputs { name = "word" }
  template_inputs {
    name    = "seconds"
    default = "0"
  }
  template_inputs {
    name         = "key"
    hidden_value = true
  }
}
variable "key" {
  ephemeral = true
  default   = null
}
`

func isJobStart(request fault.Request) bool {
	return request.Method == http.MethodPost && request.Path == "/api/job_invocations"
}

// expectJobsStarted counts the requests since the tap's last reset, and returns their bodies.
func expectJobsStarted(t *testing.T, l *acctest.Lab, want int) (bodies string) {
	t.Helper()
	got := 0
	for _, request := range l.Tap.Writes() {
		if isJobStart(request) {
			got++
			bodies += request.Body
		}
	}
	if got != want {
		t.Fatalf("Foreman was asked for %d jobs, want %d: %s", got, want, bodies)
	}
	return bodies
}

func jobOn(hosts []int64, trigger, rest string) string {
	return jobTemplate + fmt.Sprintf(`resource "foreman_job" "it" {
  job_template_id = foreman_jobtemplate.it.id
  host_ids        = %s
  triggers        = { run = %s }
  %s
}
`, jsonText(hosts), trigger, rest)
}

func TestAccJobRunsOnceForEachChangeOfTriggers(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	needsJobs(t)
	l := acctest.StartLab(t, testlab.Options{Empty: true, Plugins: true})
	good, bad := addJobHost(l, "good", 1, 0), addJobHost(l, "bad", 2, 3)
	const secret = "inputs = { word = \"hello\" }\ninputs_wo = { key = var.key }\nmax_parallel = 1"
	w := l.Workspace(jobOn([]int64{good}, "1", secret))
	w.Setenv("TF_VAR_key", "hunter-job")
	w.Setenv("TF_LOG", "debug")
	w.Apply().ExpectHidden("hunter-job")
	w.Setenv("TF_LOG", "")
	if sent := expectJobsStarted(t, l, 1); !strings.Contains(sent, "hunter-job") || strings.Contains(w.RawState(), "hunter-job") {
		t.Errorf("the secret must be in the request %s, and not in the state %s", sent, w.RawState())
	}
	first := w.Resource("foreman_job.it").Get("id")
	l.Admin.Get("/api/job_invocations/" + first.String()).Get("succeeded").Expect(1)

	w.Apply("-replace=foreman_job.it").Expect("1 added, 0 changed, 1 destroyed")
	// The triggers are unknown in this plan, and turn out to be the same.
	const later = "resource \"terraform_data\" \"later\" { input = 1 }\n"
	w.Write(later + jobOn([]int64{good, bad}, "terraform_data.later.output", `inputs = { word = "bye" }`))
	w.Apply()
	w.Resource("foreman_job.it").Get("id").Expect(first)
	w.Try("apply", "-replace=foreman_job.it").Failed("with other inputs", "triggers of its own")
	expectJobsStarted(t, l, 1)

	w.Write(jobOn([]int64{good, bad}, "2", `inputs = { word = "bye" }`))
	w.SavePlan("checked")
	if plan := w.ShowPlan("checked"); !strings.Contains(jsonText(plan.ResourceChanges), `"disruption":true`) {
		t.Errorf("a policy check cannot tell that the plan runs a job: %s", jsonText(plan.ResourceChanges))
	}
	for range 2 {
		w.ApplyFails("did not succeed on 1 of 2 hosts", "bad: error", "Exit status: 3", "change triggers")
	}
	w.Write(jobOn([]int64{good}, "2", `inputs = { word = "bye" }`))
	w.Apply()
	w.ExpectEmptyPlan()
	expectJobsStarted(t, l, 2)
}

func TestAccJobIsNotRepeatedAfterAKillOrATimeOut(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	needsJobs(t)
	l := acctest.StartLab(t, testlab.Options{Empty: true, Plugins: true})
	hosts := []int64{addJobHost(l, "node", 1, 0)}
	w := l.Workspace(jobOn(hosts, "1", ""))
	// The provider dies while it looks for the job whose reply it has lost, with the lock in its hands.
	killed, started := make(chan struct{}), make(chan struct{})
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		select {
		case <-started:
			<-killed
		default:
		}
		if isJobStart(request) {
			close(started)
			return fault.ReplyLost
		}
		return fault.None
	})
	apply := w.Start("apply")
	apply.Until("it looks for the job", func() bool {
		requests := l.Tap.Requests()
		return len(requests) > 1 && isJobStart(requests[len(requests)-2])
	})
	apply.KillProvider()
	close(killed)
	apply.Wait()
	l.Tap.Inject(nil)
	w.Apply().Expect("1 added")
	expectJobsStarted(t, l, 1)

	// No job outlasts the time-out by chance: its progress cannot be read.
	l.Tap.Reset()
	first := "/api/job_invocations/" + w.Resource("foreman_job.it").Get("id").String() + "?"
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if strings.HasPrefix(request.Path, "/api/job_invocations/") && !strings.HasPrefix(request.Path, first) {
			return fault.ServerError
		}
		return fault.None
	})
	w.Write(jobOn(hosts, "2", fmt.Sprintf(`timeouts = { update = "%s" }`, acctest.Patience(2*time.Second))))
	w.ApplyFails("timed out")
	l.Tap.Inject(nil)
	w.Write(jobOn(hosts, "2", ""))
	w.Apply().Expect("1 changed")
	expectJobsStarted(t, l, 1)
}
