package record

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	resourceKey = "compute_resource_id"
	attrsKey    = "vm_attrs"
	resourceDoc = "The compute resource."
	attrsDoc    = "The VM's attributes, in the hypervisor's own keys. Write a list or an object, such as `volumes_attributes`, with `jsonencode`."
)

var vmAttributesType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{resourceKey: tftypes.Number, attrsKey: stringMapType}}

// vmAttributesField empties the row of a removed block, because Foreman cannot delete one.
type vmAttributesField struct{ fieldSpec }

// VMAttributes is a compute profile's attributes, with a block for each compute resource.
func VMAttributes(name, description string) Field {
	return &vmAttributesField{fieldSpec{name: name, apiKey: name, description: description, isBlock: true}}
}

// storedVMAttributes is a profile's row for one compute resource.
type storedVMAttributes struct {
	ID       foreman.ID     `json:"id"`
	Resource foreman.ID     `json:"compute_resource_id"`
	Attrs    foreman.Record `json:"vm_attrs"`
}

func (f *vmAttributesField) valueType() tftypes.Type {
	return tftypes.List{ElementType: vmAttributesType}
}

func (f *vmAttributesField) addTo(s *schema.Schema) {
	s.Blocks = map[string]schema.Block{f.name: schema.ListNestedBlock{
		MarkdownDescription: f.description,
		NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
			resourceKey: schema.Int64Attribute{Required: true, MarkdownDescription: resourceDoc, Validators: shared.ValidID()},
			attrsKey: schema.MapAttribute{
				Optional: true, ElementType: types.StringType, MarkdownDescription: attrsDoc, Validators: []validator.Map{mapvalidator.NoNullValues()},
			},
		}},
	}}
}

func (f *vmAttributesField) dataSourceAttribute(bool) datasourceschema.Attribute {
	return datasourceschema.ListNestedAttribute{
		Computed: true, MarkdownDescription: firstSentence(f.description),
		NestedObject: datasourceschema.NestedAttributeObject{Attributes: map[string]datasourceschema.Attribute{
			resourceKey: datasourceschema.Int64Attribute{Computed: true, MarkdownDescription: resourceDoc},
			attrsKey:    datasourceschema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: firstSentence(attrsDoc)},
		}},
	}
}

func (f *vmAttributesField) validate(config Values, diags *diag.Diagnostics) {
	var seen []foreman.ID
	for i, block := range elementsOf(config[f.name]) {
		id := resourceOf(block)
		if id != 0 && slices.Contains(seen, id) {
			diags.AddAttributeError(path.Root(f.name).AtListIndex(i), "Two blocks for compute resource "+id.String(), "Merge them into one.")
		}
		seen = append(seen, id)
	}
}

// attrsToAPI keeps numbers as strings, as Foreman's own forms do: `start` must be "1".
func attrsToAPI(block tftypes.Value) foreman.Record {
	attrs := foreman.Record{}
	for key, value := range valuesOf(valuesOf(block)[attrsKey]) {
		written := goValue[string](value)
		trimmed := strings.TrimSpace(written)
		if json.Valid([]byte(written)) && (strings.ContainsAny(trimmed[:1], "[{") || trimmed == "true" || trimmed == "false") {
			attrs[key] = json.RawMessage(written)
		} else {
			attrs[key] = ToJSON(written)
		}
	}
	return attrs
}

func (s storedVMAttributes) matches(block tftypes.Value) bool {
	return maps.EqualFunc(attrsToAPI(block), s.Attrs, func(sent, stored json.RawMessage) bool {
		return JSONText(sent) == JSONText(stored) || foreman.Parameter{Type: "json", Value: stored}.Holds(JSONText(sent))
	})
}

func (s storedVMAttributes) block() tftypes.Value {
	texts := map[string]string{}
	for key := range s.Attrs {
		// Encoding it again sorts the keys of an object, as jsonencode does.
		texts[key] = JSONText(ToJSON(foreman.Member[any](s.Attrs, key)))
	}
	attrs := stringMap(texts)
	if len(texts) == 0 {
		attrs = shared.RawNull(stringMapType)
	}
	return Values{resourceKey: valueOf(int64(s.Resource)), attrsKey: attrs}.object(vmAttributesType)
}

func resourceOf(block tftypes.Value) foreman.ID { return valuesOf(block).ID(resourceKey) }

func (f *vmAttributesField) stored(record foreman.Record) map[foreman.ID]storedVMAttributes {
	byResource := map[foreman.ID]storedVMAttributes{}
	for _, row := range foreman.Member[[]storedVMAttributes](record, f.apiKey) {
		byResource[row.Resource] = row
	}
	return byResource
}

func (f *vmAttributesField) list(blocks []tftypes.Value) tftypes.Value {
	return tftypes.NewValue(f.valueType(), append([]tftypes.Value{}, blocks...))
}

func (f *vmAttributesField) equal(a, b tftypes.Value) bool {
	return slices.EqualFunc(elementsOf(a), elementsOf(b), func(a, b tftypes.Value) bool {
		// Terraform lets a plan keep the prior spelling only of what both sides set.
		return resourceOf(a) == resourceOf(b) && valuesOf(a)[attrsKey].IsNull() == valuesOf(b)[attrsKey].IsNull() &&
			storedVMAttributes{Attrs: attrsToAPI(a)}.matches(b)
	})
}

func (f *vmAttributesField) removedResources(prior, planned tftypes.Value) []foreman.ID {
	resources := func(list tftypes.Value) (ids []foreman.ID) {
		for _, block := range elementsOf(list) {
			ids = append(ids, resourceOf(block))
		}
		return ids
	}
	return Without(resources(prior), resources(planned))
}

func (f *vmAttributesField) removed(prior, planned tftypes.Value) (names []string) {
	for _, id := range f.removedResources(prior, planned) {
		names = append(names, "the block for compute resource "+id.String())
	}
	return names
}

func (f *vmAttributesField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	all := f.stored(record)
	var blocks []tftypes.Value
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if declared.IsNull() && len(all[id].Attrs) > 0 {
			blocks = append(blocks, all[id].block())
		}
	}
	for _, block := range elementsOf(declared) {
		if row, exists := all[resourceOf(block)]; exists && row.matches(block) {
			blocks = append(blocks, block)
		} else if exists {
			blocks = append(blocks, row.block())
		}
	}
	return f.list(blocks)
}

func (f *vmAttributesField) write(e *edit, prior, planned tftypes.Value) {
	if f.equal(prior, planned) {
		return
	}
	all := f.stored(e.current)
	for _, block := range elementsOf(planned) {
		if row, exists := all[resourceOf(block)]; !exists || !row.matches(block) {
			f.send(e, row.ID, resourceOf(block), attrsToAPI(block))
		}
	}
	for _, id := range f.removedResources(prior, planned) {
		if len(all[id].Attrs) > 0 {
			f.send(e, all[id].ID, id, foreman.Record{})
		}
	}
}

// send writes one row, which is new if its id is zero.
func (f *vmAttributesField) send(e *edit, row, resource foreman.ID, attrs foreman.Record) {
	part := fmt.Sprintf("%s for compute resource %d", f.name, resource)
	e.differences = append(e.differences, part)
	e.nestedWrites = append(e.nestedWrites, func(ctx context.Context, client *foreman.Client, profiles foreman.Collection, profile foreman.ID) (err error) {
		resources := foreman.Collection{Route: "compute_resources"}.Under(profiles, profile)
		rows := foreman.Collection{Route: "compute_attributes", Wrapper: "compute_attribute"}.Under(resources, resource)
		body := foreman.Record{attrsKey: ToJSON(attrs)}
		if row == 0 {
			_, err = client.CreateRecord(ctx, rows, body)
		} else {
			err = client.UpdateRecord(ctx, rows, row, body)
		}
		return wrapNested(part, err)
	})
}

func (f *vmAttributesField) upgrade(old foreman.Record) tftypes.Value {
	var blocks []tftypes.Value
	for _, row := range foreman.Member[[]storedVMAttributes](old, f.name) {
		blocks = append(blocks, row.block())
	}
	return f.list(blocks)
}
