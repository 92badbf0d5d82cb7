// Package execution has the types of the remote execution plugin: the job template, declared for
// package record, and the one-shot job, which is an action too.
package execution

import (
	"context"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
)

// Kinds are the plugin's records.
var Kinds = []*record.Kind{template}

const inputsKey = "template_inputs"

var template = record.Declare(record.Kind{
	Name: "jobtemplate", Noun: "job template", Route: "job_templates", Wrapper: "job_template",
	Plugin: foreman.RemoteExecution, Taxonomies: true, Lockable: true,
	Description: "A script or a playbook for `foreman_job` to run on hosts.",
	Fields: []record.Field{
		record.String("name", "The template's name.").Required(),
		record.LongString("description", "A description."),
		record.TemplateText("template", "The template's text."),
		record.String("job_category", "The heading under which Foreman lists it.").Required(),
		record.OpenChoice("provider_type", "What runs it", "script", "SSH", "Ansible").ComputedKeepOnRemove().Default("script"),
		record.String("description_format", "The description of the jobs that are started in Foreman, in which `%{NAME}` stands for an input."),
		record.Bool("snippet", "Whether it is a snippet for other templates to include."),
		record.LockFlag(),
		record.Blocks(inputsKey, "A value that the template reads with `input`. Inputs that were never listed here are left alone.", record.Children{
			ListKey: inputsKey, MatchedBy: []string{"name"},
			Under:  func(_ foreman.Collection, id foreman.ID) foreman.Collection { return foreman.TemplateInputs(id) },
			Fields: record.InputFields(record.InputType("It is `user` for one that the job gives, `fact`, `variable` or `puppet_parameter`.")),
			BeforeCreate: func(body foreman.Record) {
				if body["input_type"] == nil {
					body["input_type"] = record.ToJSON("user")
				}
			},
		}),
	},
	// The template shows only the names of its inputs.
	Complete: func(ctx context.Context, client *foreman.Client, stored foreman.Record) error {
		if len(record.LinkedIDs(stored, inputsKey)) == 0 {
			return nil
		}
		inputs, err := client.Records(ctx, foreman.TemplateInputs(stored.ID()), nil)
		stored[inputsKey] = record.ToJSON(inputs)
		return err
	},
})
