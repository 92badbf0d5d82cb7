package standin

import (
	"fmt"
	"net/http"
)

func init() {
	addParameterRoutes("/api/common_parameters", "common_parameter", func(c *call) *record { return c.globals })
	addParameterRoutes("/api/hosts/:owner/parameters", "parameter", func(c *call) *record {
		permission := "view_hosts"
		if c.request.Method == http.MethodPost || c.request.Method == http.MethodDelete {
			permission = "edit_hosts"
		}
		if h := c.findHost(c.path["owner"], permission); h != nil {
			return h.record
		}
		return nil
	})
}

// parameterRoutes edit one parameter at a time. They run no orchestration, and leave the owner's updated_at alone.
type parameterRoutes struct {
	wrapper string
	owner   func(*call) *record
}

func addParameterRoutes(path, wrapper string, owner func(*call) *record) {
	routes := parameterRoutes{wrapper, owner}
	handle("GET "+path, "view_params", routes.on(routes.list))
	handle("POST "+path, "create_params", routes.on(routes.create))
	handle("GET "+path+"/:id", "view_params", routes.on(routes.show))
	handle("PUT "+path+"/:id", "edit_params", routes.on(routes.update))
	handle("DELETE "+path+"/:id", "destroy_params", routes.on(routes.destroy))
}

// on finds the owner and, where the path names one, the parameter. Either one missing reads the same.
func (routes parameterRoutes) on(serve func(*call, *record, *parameter) *reply) func(*call) *reply {
	return func(c *call) *reply {
		given, named := c.path["id"]
		owner := routes.owner(c)
		if owner == nil {
			return notFound(routes.wrapper, given)
		}
		found := parameterNamed(owner.parameters, given)
		if found == nil {
			found = parameterWithID(owner.parameters, asInt(given))
		}
		if named && found == nil {
			return notFound(routes.wrapper, given)
		}
		return serve(c, owner, found)
	}
}

func (routes parameterRoutes) view(c *call, p *parameter) object {
	view := c.parameterView(p)
	if p.level == globalOwner.parameters {
		view.without("priority", "associated_type")["hidden_value"] = mask
	}
	return view
}

func (routes parameterRoutes) list(c *call, owner *record, _ *parameter) *reply {
	return c.listViews(mapped(owner.parameters, func(p *parameter) object { return routes.view(c, p) }))
}

func (routes parameterRoutes) show(c *call, _ *record, p *parameter) *reply {
	return success(routes.view(c, p))
}

func (routes parameterRoutes) edited(c *call, owner *record, old *parameter) (*parameter, problems) {
	edited, found := c.editedParameter(owner, old, c.input(routes.wrapper))
	found.addIf(parameterNamed(withoutItem(owner.parameters, old), edited.name) != nil, "name", isTaken)
	return edited, found
}

// Of several creates at once, the database lets one through.
func (routes parameterRoutes) create(c *call, owner *record, _ *parameter) *reply {
	added, found := routes.edited(c, owner, nil)
	if refusal := found.refusal(0); refusal != nil {
		return refusal
	}
	c.raceWindow()
	owner = routes.owner(c)
	if owner == nil {
		return notFound(routes.wrapper, "")
	}
	if parameterNamed(owner.parameters, added.name) != nil {
		return exception(fmt.Sprintf("PG::UniqueViolation: ERROR:  duplicate key value violates unique constraint "+
			"\"index_parameters_on_type_and_reference_id_and_name\"\nDETAIL:  Key (reference_id, name)=(%d, %s) already exists.\n",
			owner.id, added.name))
	}
	c.putParameter(owner, nil, added)
	return created(routes.view(c, added))
}

func (routes parameterRoutes) update(c *call, owner *record, old *parameter) *reply {
	edited, found := routes.edited(c, owner, old)
	if refusal := found.refusal(old.id); refusal != nil {
		return refusal
	}
	c.putParameter(owner, old, edited)
	return success(routes.view(c, edited))
}

func (parameterRoutes) destroy(c *call, owner *record, p *parameter) *reply {
	owner.parameters = withoutItem(owner.parameters, p)
	c.auditParameter(owner, p, nil)
	return success(withRowTimes(object{
		"id": p.id, "name": p.name, "value": p.value, "reference_id": nullable(owner.id), "priority": p.level.priority,
		"hidden_value": mask, "key_type": p.valueType, "searchable_value": nullable(p.text()), "created_at": p.created, "updated_at": p.updated,
	}))
}
