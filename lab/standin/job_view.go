package standin

import "slices"

// jobStatuses are in the order of their numbers.
var jobStatuses = words("succeeded failed queued running")

// A job is running at the moment when it starts, however little it has to do.
func (c *call) resultOf(j *job, run jobRun) string {
	switch {
	case !c.now.After(j.started.Add(run.takes)):
		return "running"
	case run.exitStatus != 0:
		return "error"
	}
	return "success"
}

func (c *call) jobView(j *job, whole bool) object {
	counts := map[string]int{}
	for _, run := range j.runs {
		counts[c.resultOf(j, run)]++
	}
	status, state := "succeeded", "stopped"
	switch {
	case c.now.Equal(j.started):
		status, state = "running", "planned"
	case counts["running"] > 0:
		status, state = "running", "running"
	case counts["error"] > 0, len(j.runs) == 0:
		status = "failed"
	}
	task := object{"id": j.task, "state": state}
	view := object{
		"id": j.id, "description": j.description, "job_category": j.template.get("job_category"), "targeting_id": j.id,
		"status": slices.Index(jobStatuses, status), "status_label": status, "start_at": c.shown(j.started), "ssh_user": nil, "time_to_pickup": nil,
		"dynflow_task": task, "template_id": j.template.id, "template_name": j.template.label(), "effective_user": j.effectiveUser,
		"succeeded": counts["success"], "failed": counts["error"], "pending": counts["running"], "cancelled": 0, "missing": 0,
		"total": len(j.runs), "total_hosts": len(j.runs),
	}
	if !whole {
		return view
	}
	hosts := mapped(j.runs, func(run jobRun) object {
		shown := object{"id": run.hostID, "name": run.name, "display_name": run.name}
		if c.query.Get("host_status") == "true" {
			shown["job_status"] = c.resultOf(j, run)
		}
		return shown
	})
	view.with(object{
		"task": task,
		"targeting": object{
			"bookmark_id": nil, "search_query": j.search, "targeting_type": "static_query", "user_id": j.userID, "randomized_ordering": nil, "hosts": hosts,
		},
		"template_invocations": mapped(j.runs, func(run jobRun) object {
			return object{
				"template_id": j.template.id, "template_name": j.template.label(), "host_id": run.hostID, "template_invocation_input_values": j.values,
			}
		}),
	})
	if len(j.runs) == 0 {
		delete(view, "template_invocations")
	}
	return view
}

func (s *search) mentions(field string) bool {
	return s != nil && (s.field == field || slices.ContainsFunc(s.operands, func(operand *search) bool { return operand.mentions(field) }))
}

// listJobs has a row for each host of a job if it is searched by host, as the SQL join gives.
func (c *call) listJobs() *reply {
	const byHost = "targeted_host_id"
	type row struct {
		*job
		hostID int
	}
	return listing[row]{
		rows: func(wanted *search) (rows []row) {
			for _, j := range slices.Backward(c.jobs) {
				if wanted.mentions(byHost) {
					rows = append(rows, mapped(j.runs, func(run jobRun) row { return row{j, run.hostID} })...)
				} else {
					rows = append(rows, row{job: j})
				}
			}
			return rows
		},
		total: len(c.jobs),
		known: func(field string) bool { return slices.Contains([]string{"id", "description", byHost}, field) },
		values: func(r row) lookup {
			return func(field string) []string {
				return searchValues(object{"": r.description, "description": r.description, "id": r.id, byHost: r.hostID}[field])
			}
		},
		view: func(r row) object { return c.jobView(r.job, false) },
	}.serve(c)
}
