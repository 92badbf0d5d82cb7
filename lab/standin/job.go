package standin

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

const jobTemplates = "job_templates"

// job is one invocation of a job template.
type job struct {
	id                        int
	task, description, search string
	template                  *record
	effectiveUser             string
	userID                    int
	started                   time.Time
	values                    []object
	runs                      []jobRun
}

// jobRun is what a job does on one host.
type jobRun struct {
	hostID       int
	name, output string
	exitStatus   int
	takes        time.Duration
}

func init() {
	listedAs(RemoteExecution, "13.2.2")
	declare(kind{
		route: jobTemplates, name: "job_template", table: anyTemplate, plugin: RemoteExecution, taxable: true,
		columns:  words("name template job_category provider_type snippet locked description description_format"),
		defaults: object{"snippet": false, "locked": false, "job_category": "Miscellaneous"}, verbatim: words("template"),
		showOnly: words("template locked description"), required: words("name template provider_type"), unique: words("name"),
		prepare: dropCarriageReturns("template"),
		validate: func(_ *call, draft, old *record, found *problems) {
			found.addIf(!slices.Contains(words("SSH script Ansible"), draft.text("provider_type")), "provider_type",
				"translation missing: en.activerecord.errors.models.job_template.attributes.provider_type.uniq")
			validateLock(draft, old, found)
		},
		show: func(c *call, r *record, view object) {
			view["template_inputs"] = mapped(c.inputsOf(r), func(input *record) object { return c.indexView(input).pick("id", "name", "input_type") })
			view["effective_user"], view["ansible_callback_enabled"] = object{"value": nil, "current_user": false, "overridable": true}, false
		},
		destroy: refuseIfLocked,
		row:     addTemplateColumns,
	})
	handle("POST /api/job_invocations", "create_job_invocations", (*call).startJob).plugin = RemoteExecution
	handle("GET /api/job_invocations", "view_job_invocations", (*call).listJobs).plugin = RemoteExecution
	handleJob("", func(c *call, j *job) *reply { return success(c.jobView(j, true)) })
	handleJob("/hosts/:host/raw", func(c *call, j *job) *reply {
		run := first(j.runs, func(run jobRun) bool { return asText(run.hostID) == c.path["host"] })
		if run.hostID == 0 {
			return failure(http.StatusNotFound, "Host with id '"+c.path["host"]+"' was not found")
		}
		running := c.resultOf(j, run) == "running"
		return success(object{"complete": !running, "refresh": running, "output": run.output})
	})
}

func handleJob(suffix string, serve func(*call, *job) *reply) {
	handle("GET /api/job_invocations/:id"+suffix, "view_job_invocations", func(c *call) *reply {
		found := first(c.jobs, func(j *job) bool { return asText(j.id) == c.path["id"] })
		if found == nil {
			return notFound("job_invocation", c.path["id"])
		}
		return serve(c, found)
	}).plugin = RemoteExecution
}

func (c *call) inputsOf(template *record) []*record {
	return c.where("template_inputs", "template_id", template.id)
}

func (c *call) startJob() *reply {
	in := c.input("job_invocation")
	template := c.find(jobTemplates, asInt(in["job_template_id"]))
	if template == nil {
		return failure(http.StatusNotFound, "Template with id '"+asText(in["job_template_id"])+"' was not found")
	}
	j := &job{
		task: c.randomUUID(), template: template, search: asText(in["search_query"]), userID: c.user.id, started: c.now,
		effectiveUser: cmp.Or(asText(in["effective_user"]), "root"),
		description:   strings.ReplaceAll(cmp.Or(asText(in["description_format"]), "%{template_name}"), "%{template_name}", template.label()),
	}
	values, refusal := c.assignInputs(j, asObject(in["inputs"]))
	if refusal != nil {
		return refusal
	}
	wanted, err := parseSearch(j.search)
	if err != nil || wanted == nil {
		return exception("Validation failed: Targeting is invalid")
	}
	for _, h := range c.hosts.sorted {
		if found := c.hostValues(h); wanted.matches(found) && c.canOn("view_hosts", found) {
			j.runs = append(j.runs, c.interpret(template.text("template"), values, h))
		}
	}
	j.id = c.nextID("job_invocations")
	c.jobs = append(c.jobs, j)
	return created(c.jobView(j, true).without("template_invocations"))
}

func (c *call) assignInputs(j *job, given object) (object, *reply) {
	inputs, values := c.inputsOf(j.template), object{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(inputs, func(input *record) bool { return input.label() == name }) {
			return nil, exception(fmt.Sprintf("ERF42-4974 [Foreman::Exception]: Unknown input %s for template %s", name, j.template.label()))
		}
	}
	for _, input := range inputs {
		value := cmp.Or(given[input.label()], input.get("default"))
		if input.flag("required") && blank(value) {
			return nil, exception(fmt.Sprintf("Validation failed: Template %s: Not all required inputs have values. Missing inputs: %s",
				j.template.label(), input.label()))
		}
		values[input.label()] = value
		if input.flag("hidden_value") && value != nil {
			value = mask
		}
		if value != nil {
			j.values = append(j.values, object{"template_input_name": input.label(), "template_input_id": input.id, "value": value})
		}
	}
	return values, nil
}

var scriptValue = regexp.MustCompile(`<%= *(input|host_param)\(['"]([^'"]+)['"]\) *-?%>`)

// interpret runs nothing. It fills in input() and host_param(), and follows the lines "echo TEXT", "sleep SECONDS" and "exit STATUS".
func (c *call) interpret(script string, inputs object, h *host) jobRun {
	script = scriptValue.ReplaceAllStringFunc(script, func(tag string) string {
		parts := scriptValue.FindStringSubmatch(tag)
		if parts[1] == "input" {
			return asText(inputs[parts[2]])
		}
		return strings.Join(c.hostValues(h)("params."+parts[2]), "")
	})
	run := jobRun{hostID: h.id, name: h.name()}
	for line := range strings.Lines(script) {
		command, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch command {
		case "echo":
			run.output += argument + "\n"
		case "sleep":
			run.takes += time.Duration(asInt(argument)) * time.Second
		case "exit":
			run.exitStatus = asInt(argument)
		}
		if command == "exit" {
			break
		}
	}
	run.output += fmt.Sprint("Exit status: ", run.exitStatus)
	if run.exitStatus != 0 {
		run.output += "StandardError: Job execution failed"
	}
	return run
}
