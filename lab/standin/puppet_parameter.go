package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	classParameters = "smart_class_parameters"
	overrideValues  = "override_values"
	matchOrder      = "fqdn\nhostgroup\nos\ndomain"
)

func init() {
	const root = "/foreman_puppet/api/"
	declare(kind{
		route: classParameters, name: "smart_class_parameter", plugin: Puppet, permission: "external_parameters", actions: []string{},
		columns:  words("parameter puppetclass_id description override parameter_type hidden_value"),
		defaults: object{"override": false, "hidden_value": false}, hidden: words("hidden_value"), ownedBy: words("puppetclass_id"),
		index: viewClassParameter,
		show: func(c *call, r *record, view object) {
			class := c.related(r, "puppetclass_id")
			view["puppetclass"], view["environments"] = c.briefView(class), mapped(c.linked(class, "environments"), c.briefView)
			view[overrideValues] = mapped(c.where(overrideValues, "smart_class_parameter_id", r.id), c.indexView)
		},
	})
	declare(kind{
		route: overrideValues, name: "override_value", plugin: Puppet, permission: "external_parameters", actions: []string{},
		columns: words("match value omit smart_class_parameter_id"), defaults: object{"omit": false}, verbatim: words("value"),
		hidden: words("smart_class_parameter_id"), ownedBy: words("smart_class_parameter_id"),
		prepare: prepareOverride,
		index: func(c *call, r *record, view object) {
			parameter := c.related(r, "smart_class_parameter_id")
			view["value"], _ = castOverride(parameter, r) // it was checked when it was saved
			if parameter.flag("hidden_value") {
				view["value"] = mask
			}
		},
		saved: func(c *call, r *record, _ bool) *reply {
			c.related(r, "smart_class_parameter_id").set("override", true)
			return nil
		},
	})
	handle("GET "+root+"puppetclasses/:class/"+classParameters, "view_external_parameters", func(c *call) *reply {
		class := c.resolve(kinds["puppetclasses"], c.path["class"], "")
		if class == nil {
			return failure(http.StatusNotFound, "Puppetclass with id '"+c.path["class"]+"' was not found")
		}
		return c.listRecords(kinds[classParameters], object{"puppetclass_id": class.id})
	}).plugin = Puppet
	handle("GET "+root+classParameters, "view_external_parameters", func(c *call) *reply { return c.listRecords(kinds[classParameters], nil) }).plugin = Puppet
	handle("GET "+root+classParameters+"/:id", "view_external_parameters", func(c *call) *reply {
		parameter := c.find(classParameters, asInt(c.path["id"]))
		if parameter == nil {
			return message(http.StatusNotFound, "Smart class parameter not found by id '"+c.path["id"]+"''")
		}
		return success(c.showView(parameter))
	}).plugin = Puppet

	overrides := root + classParameters + "/:parameter/" + overrideValues
	handleOverride("GET "+overrides, "view", (*call).listRecords)
	handleOverride("POST "+overrides, "create", (*call).createRecord)
	handleOverride("GET "+overrides+"/:id", "view", (*call).showRecord)
	handleOverride("PUT "+overrides+"/:id", "edit", (*call).updateRecord)
	handleOverride("DELETE "+overrides+"/:id", "destroy", func(c *call, k *kind, parents object) *reply {
		shown := c.showRecord(k, parents)
		if deleted := c.destroyRecord(k, parents); deleted.status != http.StatusOK {
			return deleted
		}
		return shown
	})
}

func handleOverride(pattern, verb string, serve func(*call, *kind, object) *reply) {
	handle(pattern, verb+"_external_parameters", func(c *call) *reply {
		parameter, value := c.find(classParameters, asInt(c.path["parameter"])), c.find(overrideValues, asInt(c.path["id"]))
		switch {
		case parameter == nil:
			return message(http.StatusNotFound, "Smart class parameter not found by id '''")
		case value != nil && value.number("smart_class_parameter_id") != parameter.id:
			return message(http.StatusNotFound, "Override value not found by id '"+c.path["id"]+"'")
		}
		return serve(c, kinds[overrideValues], object{"smart_class_parameter_id": parameter.id})
	}).plugin = Puppet
}

// SeedPuppetClass imports the class ntp into the environment production, with the parameters servers, iburst and the hidden key.
func (s *Server) SeedPuppetClass() {
	_, classes := s.ImportPuppetClasses("production", "ntp")
	s.runAsAdmin(func(c *call) {
		for _, parameter := range []object{
			{"parameter": "servers", "parameter_type": "array"},
			{"parameter": "iburst", "parameter_type": "boolean"},
			{"parameter": "key", "parameter_type": "string", "hidden_value": true},
		} {
			c.findOrCreate(classParameters, parameter.with(object{"puppetclass_id": classes[0]}))
		}
	})
}

func viewClassParameter(c *call, r *record, view object) {
	view.with(object{
		"hidden_value?": r.flag("hidden_value"), "omit": nil, "required": false, "validator_type": nil, "validator_rule": nil,
		"merge_overrides": false, "merge_default": false, "avoid_duplicates": false, "override_value_order": matchOrder,
		"override_values_count": len(c.where(overrideValues, "smart_class_parameter_id", r.id)), "default_value": nil,
	})
	if r.flag("hidden_value") {
		view["default_value"] = mask
	}
}

func castOverride(parameter, override *record) (any, error) {
	if blank(override.get("value")) {
		return override.get("value"), nil
	}
	return parameterCasts[parameter.text("parameter_type")](override.text("value"))
}

// prepareOverride raises what other kinds answer with a 422.
func prepareOverride(c *call, draft, _ *record, _ object) *reply {
	key, value, _ := strings.Cut(draft.text("match"), "=")
	key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
	match, parameter := key+"="+value, c.related(draft, "smart_class_parameter_id")
	draft.set("match", match)
	var found problems
	isTakenTwice := c.taken(draft, "match", "smart_class_parameter_id")
	found.addIf(isTakenTwice, "match", isTaken)
	found.addIf(isTakenTwice, "match", isTaken)
	group := cmp.Or(c.findBy("hostgroups", "name", value), c.findBy("hostgroups", "title", value))
	found.addIf(key == "fqdn" && c.hosts.named(value) == nil, "match", match+" does not match an existing host")
	found.addIf(key == "hostgroup" && group == nil, "match", match+" does not match an existing host group")
	found.addIf(!slices.Contains(words(matchOrder), key), "match", key+" does not exist in order field")
	_, err := castOverride(parameter, draft)
	found.addIf(err != nil && !draft.flag("omit"), "value", fmt.Sprint(isInvalid, " ", parameter.get("parameter_type")))
	if len(found) > 0 {
		return exception("Validation failed: " + strings.Join(mapped(found, problem.sentence), ", "))
	}
	return nil
}
