package job_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/job"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

// site has the hosts 1 and 2, on which the job succeeds, and 3, on which it fails.
type site struct {
	*acctest.Lab
	t        *testing.T
	client   *hosts.Client
	template foreman.ID
}

func newSite(t *testing.T) site {
	t.Parallel()
	s := site{Lab: acctest.StartLab(t, testlab.Options{Empty: true, Plugins: true}), t: t}
	for number := 1; number <= 3; number++ {
		s.Admin.Post("/api/hosts", fmt.Sprintf(`{"host": {"name": "node%d", "managed": false,
			"host_parameters_attributes": [{"name": "code", "value": "%d"}]}}`, number, number/3))
	}
	s.template = foreman.ID(s.Admin.Post("/api/job_templates", `{"job_template": {"name": "harden", "provider_type": "script",
		"template": "echo <%= input('word') %><%= input('key') %>\nexit <%= host_param('code') %>"}}`).Get("id").Int())
	for name, hidden := range map[string]bool{"word": false, "key": true} {
		s.Admin.Post(fmt.Sprintf("/api/templates/%d/template_inputs", s.template),
			fmt.Sprintf(`{"template_input": {"name": %q, "input_type": "user", "hidden_value": %t}}`, name, hidden))
	}
	address, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	s.client = hosts.New(foreman.New(foreman.Config{URL: address, Username: testlab.ForemanUsername, Password: testlab.ForemanPassword}))
	return s
}

func (s site) request(triggers marker.Digest, on ...foreman.ID) job.Request {
	return job.Request{JobInput: foreman.JobInput{TemplateID: s.template, Hosts: on}, Triggers: triggers}
}

func (s site) run(request job.Request, want error) (foreman.ID, string) {
	s.t.Helper()
	id, err := job.Run(s.t.Context(), s.client, request)
	if !errors.Is(err, want) {
		s.t.Errorf("got the error %v, want %v", err, want)
	}
	return id, fmt.Sprint(err)
}

// expectJobs takes the search of each job that Foreman has, oldest first.
func (s site) expectJobs(want ...string) {
	s.t.Helper()
	var got []string
	for id := range s.Admin.Get("/api/job_invocations").Get("total").Int() {
		got = append(got, strings.TrimPrefix(s.Admin.Get(fmt.Sprint("/api/job_invocations/", id+1)).Get("targeting", "search_query").String(), "id ^ "))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("Foreman has jobs on %v, want %v", got, want)
	}
}

func (s site) onStart(decide func() fault.Fault) {
	s.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Method == http.MethodPost && request.Path == "/api/job_invocations" {
			return decide()
		}
		return fault.None
	})
}

func TestEachHostRunsTheSameJobOnce(t *testing.T) {
	s := newSite(t)
	s.run(s.request("a", 1), nil)
	s.run(s.request("a", 2, 1), nil)
	s.run(s.request("a", 1, 2, 3), job.ErrFailed)
	s.run(s.request("a", 3), job.ErrFailed)
	s.run(s.request("a", 2), nil)
	s.expectJobs("(1)", "(2)", "(3)")
}

func TestOtherInputsOnlyCorrectAJobThatFailed(t *testing.T) {
	s := newSite(t)
	with := func(word string, on ...foreman.ID) job.Request {
		request := s.request("a", on...)
		request.Inputs = map[string]string{"word": word}
		return request
	}
	s.run(with("first", 1, 3), job.ErrFailed)
	s.run(with("edited", 1), job.ErrOtherInputs)
	asOtherUser := with("first", 1)
	asOtherUser.EffectiveUser = "ops"
	s.run(asOtherUser, job.ErrOtherInputs)
	s.run(with("edited", 2), nil)
	s.run(with("corrected", 3), job.ErrFailed)
	s.expectJobs("(1,3)", "(2)", "(3)")
}

func TestAReturnToOldTriggersIsANewJob(t *testing.T) {
	s := newSite(t)
	s.run(s.request("a", 1), nil)
	previous, _ := s.run(s.request("b", 1), nil)
	back := s.request("a", 1)
	for _, after := range []foreman.ID{previous, previous, 99} { // the second is an old state, and the third one from another Foreman
		back.After = after
		s.run(back, nil)
	}
	s.expectJobs("(1)", "(1)", "(1)")
}

// Later releases must find the jobs of this one.
func TestTheStampIsFixed(t *testing.T) {
	s := newSite(t)
	request := s.request("a", 2, 1)
	request.Inputs, request.SecretInputs = map[string]string{"word": "hello"}, map[string]string{"key": "hunter"}
	id, _ := s.run(request, nil)
	stamp := marker.DigestOf(`{"inputs":{"word":"hello"},"secrets":["key"]}`)
	s.Admin.Get(fmt.Sprint("/api/job_invocations/", id)).Get("description").
		Expect(fmt.Sprintf("[terraform %.16s %.12s %.8s] harden", marker.DigestOf(fmt.Sprint(s.template, " a")), stamp, marker.DigestOf("[1 2]")))
}

func TestWithoutTriggersEachCallIsAJob(t *testing.T) {
	s := newSite(t)
	s.run(s.request("", 1), nil)
	s.run(s.request("", 1), nil)
	s.expectJobs("(1)", "(1)")
}

func TestRunsAtTheSameMomentShareAJob(t *testing.T) {
	s := newSite(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { s.run(s.request("a", 1, 2), nil) })
	}
	runs.Wait()
	s.expectJobs("(1,2)")
}

func TestAFailedStartIsCheckedAndNotRepeated(t *testing.T) {
	s := newSite(t)
	for _, problem := range []fault.Fault{fault.ReplyLost, fault.DoneButError} {
		s.onStart(func() fault.Fault { return problem })
		s.run(s.request(marker.Digest(problem), 1), nil)
	}
	s.onStart(func() fault.Fault { return fault.ServerError })
	s.run(s.request("refused", 2), foreman.ErrServer)
	s.expectJobs("(1)", "(1)")
}

func TestAnInterruptedWaitIsTakenUp(t *testing.T) {
	s := newSite(t)
	s.Admin.Put(fmt.Sprint("/api/job_templates/", s.template), `{"job_template": {"template": "sleep 3600"}}`)
	ctx, interrupt := context.WithCancel(t.Context())
	request := s.request("a", 1)
	request.Progress = func(string) { interrupt() }
	if _, err := job.Run(ctx, s.client, request); !errors.Is(err, job.ErrUnfinished) || !strings.Contains(err.Error(), "yet to succeed on node1") {
		t.Errorf("got %v", err)
	}
	edited := s.request("a", 1)
	edited.Inputs = map[string]string{"word": "edited"}
	s.run(edited, job.ErrOtherInputs)
	request.Progress = func(string) { s.LetTimePass(time.Hour) }
	s.run(request, nil)
	s.expectJobs("(1)")
}

func TestAHostThatIsNotMatchedFailsTheJob(t *testing.T) {
	s := newSite(t)
	s.run(s.request("a", 1, 9), job.ErrNoHost)
	s.expectJobs()
	s.onStart(func() fault.Fault {
		s.Admin.Try(http.MethodDelete, "/api/hosts/2", nil)
		return fault.None
	})
	s.run(s.request("a", 1, 2), job.ErrNoHost)
}

func TestSecretsGoOnlyToHiddenInputsAndIntoNoError(t *testing.T) {
	s := newSite(t)
	request := s.request("a", 3)
	request.SecretInputs = map[string]string{"word": "hunter"}
	s.run(request, job.ErrNotHidden)
	request.SecretInputs, request.Inputs = nil, map[string]string{"other": "a"}
	s.run(request, foreman.ErrInvalid)
	s.expectJobs()

	request.Inputs = map[string]string{"word": "hello"}
	if _, text := s.run(request, job.ErrFailed); !strings.Contains(text, "hello") {
		t.Errorf("the output is not in %s", text)
	}
	request.SecretInputs = map[string]string{"key": "hunter"}
	if _, text := s.run(request, job.ErrFailed); strings.Contains(text, "hunter") {
		t.Errorf("the secret is in %s", text)
	}
}
