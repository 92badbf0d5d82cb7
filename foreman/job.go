package foreman

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// hostsInSearch keeps a search for a job's hosts within the length of a URL.
const hostsInSearch = 100

// Job is one run of a job template on some hosts.
type Job struct {
	ID     ID        `json:"id"`
	Status JobStatus `json:"status"`
	Task   struct {
		State TaskState `json:"state"`
	} `json:"dynflow_task"`
	// Targeting has no hosts while the job is queued.
	Targeting struct {
		Hosts []JobHost `json:"hosts"`
	} `json:"targeting"`
}

// JobStatus is how far a job has come.
type JobStatus int

// A job with any other status has ended. One whose task is paused counts as running.
const (
	JobQueued  JobStatus = 2
	JobRunning JobStatus = 3
)

// JobHost is a host that a job runs on.
type JobHost struct {
	Ref
	// Result may also be a state, such as "running", or "N/A" if the host's turn has not come.
	Result TaskResult `json:"job_status"`
}

// JobInput is a job to start.
type JobInput struct {
	TemplateID ID
	Hosts      []ID
	// Description may have placeholders, such as %{template_name}. Foreman cuts it at 255 characters.
	Description          string
	Inputs, SecretInputs map[string]string
	// EffectiveUser and MaxParallel are optional.
	EffectiveUser string
	MaxParallel   int
}

// StartJob runs a job, again each time that it is called. Foreman accepts one that matches no host.
func (c *Client) StartJob(ctx context.Context, input JobInput) (ID, error) {
	type concurrency struct {
		Level int `json:"concurrency_level,omitempty"`
	}
	type invocation struct {
		TemplateID    ID                `json:"job_template_id"`
		Targeting     string            `json:"targeting_type"`
		Search        string            `json:"search_query"`
		Description   string            `json:"description_format"`
		Inputs        map[string]string `json:"inputs"`
		EffectiveUser string            `json:"effective_user,omitempty"`
		Concurrency   concurrency       `json:"concurrency_control,omitzero"`
	}
	inputs := map[string]string{}
	maps.Copy(inputs, input.Inputs)
	maps.Copy(inputs, input.SecretInputs)
	req := request{method: http.MethodPost, path: route("job_invocations"), body: map[string]invocation{"job_invocation": {
		TemplateID: input.TemplateID, Targeting: "static_query", Search: idIn(input.Hosts), Description: input.Description,
		Inputs: inputs, EffectiveUser: input.EffectiveUser, Concurrency: concurrency{input.MaxParallel},
	}}}
	started, err := call[Ref](ctx, c, req)
	if err == nil && started.ID == 0 {
		err = unexpectedReply(req, http.StatusOK, "it holds no id")
	}
	HideIn(err, slices.Collect(maps.Values(input.SecretInputs)))
	return started.ID, err
}

// Job reads a job, with the result of each host.
func (c *Client) Job(ctx context.Context, id ID) (Job, error) {
	return get[Job](ctx, c, route("job_invocations", id.String()), url.Values{"host_status": {"true"}})
}

// JobsDescribedAs lists the jobs whose description has the text, oldest first. With hosts, it lists only those that run on one of them.
func (c *Client) JobsDescribedAs(ctx context.Context, text string, hosts ...ID) ([]ID, error) {
	described := term("description", "~", text)
	var searches []string
	for some := range slices.Chunk(hosts, hostsInSearch) {
		var terms []string
		for _, host := range some {
			terms = append(terms, "targeted_host_id = "+host.String())
		}
		searches = append(searches, described+" and ("+strings.Join(terms, " or ")+")")
	}
	if searches == nil {
		searches = []string{described}
	}
	var ids []ID
	for _, search := range searches {
		rows, err := list[Ref](ctx, c, route("job_invocations"), url.Values{"search": {search}})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil // a job has a row for each of the hosts
}

// JobOutput returns what a job has printed on a host, with the secrets hidden that can be recognized.
func (c *Client) JobOutput(ctx context.Context, job, host ID) (string, error) {
	raw, err := get[struct{ Output string }](ctx, c, route("job_invocations", job.String(), "hosts", host.String(), "raw"), nil)
	return cleanLog(raw.Output, c.Secrets()), err
}

// JobURL is a job's page.
func (c *Client) JobURL(id ID) string { return c.BaseAddress() + "/job_invocations/" + id.String() }

// TemplateInputs is where a template of any kind has its inputs.
func TemplateInputs(template ID) Collection {
	return Collection{Route: "template_inputs", Wrapper: "template_input"}.Under(Collection{Route: "templates"}, template)
}

// VisibleHosts returns those of the hosts that exist, and that the account may view.
func (c *Client) VisibleHosts(ctx context.Context, ids []ID) ([]Ref, error) {
	var terms []HostTerm
	for some := range slices.Chunk(ids, hostsInSearch) {
		terms = append(terms, HostTerm(idIn(some)))
	}
	return c.HostsMatching(ctx, terms)
}
