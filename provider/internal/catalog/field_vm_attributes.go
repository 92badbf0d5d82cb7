package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	lookupschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

const (
	resourceKey = "compute_resource_id"
	attrsKey    = "vm_attrs"
	resourceDoc = "The compute resource."
	attrsDoc    = "The VM's attributes, in the hypervisor's own keys. Write a list or an object, such as `volumes_attributes`, with `jsonencode`."
)

var vmAttributesType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{resourceKey: tftypes.Number, attrsKey: textMap}}

// vmAttributesField is a compute profile's attributes, a block for each compute
// resource. Foreman cannot delete one, so one that stops being declared is emptied.
type vmAttributesField struct{ traits }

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
		MarkdownDescription: f.doc,
		NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
			resourceKey: schema.Int64Attribute{Required: true, MarkdownDescription: resourceDoc, Validators: []validator.Int64{int64validator.AtLeast(1)}},
			attrsKey:    schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: attrsDoc, Validators: []validator.Map{mapvalidator.NoNullValues()}},
		}},
	}}
}

func (f *vmAttributesField) lookupAttribute(bool) lookupschema.Attribute {
	return lookupschema.ListNestedAttribute{
		Computed: true, MarkdownDescription: firstSentence(f.doc),
		NestedObject: lookupschema.NestedAttributeObject{Attributes: map[string]lookupschema.Attribute{
			resourceKey: lookupschema.Int64Attribute{Computed: true, MarkdownDescription: resourceDoc},
			attrsKey:    lookupschema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: firstSentence(attrsDoc)},
		}},
	}
}

// sentAttrs keeps numbers as text, as Foreman's own forms do: `start` must be "1".
func sentAttrs(block tftypes.Value) foreman.Record {
	attrs := foreman.Record{}
	for key, value := range valuesOf(valuesOf(block)[attrsKey]) {
		written := native[string](value)
		trimmed := strings.TrimSpace(written)
		if json.Valid([]byte(written)) && (strings.ContainsAny(trimmed[:1], "[{") || trimmed == "true" || trimmed == "false") {
			attrs[key] = json.RawMessage(written)
		} else {
			attrs[key] = encode(written)
		}
	}
	return attrs
}

func (s storedVMAttributes) holds(block tftypes.Value) bool {
	return maps.EqualFunc(sentAttrs(block), s.Attrs, func(sent, stored json.RawMessage) bool {
		return textOf(sent) == textOf(stored) || foreman.Parameter{Type: "json", Value: stored}.Holds(textOf(sent))
	})
}

func (s storedVMAttributes) block() tftypes.Value {
	texts := map[string]string{}
	for key := range s.Attrs {
		// Encoding it anew sorts the keys of an object, as jsonencode does.
		texts[key] = textOf(encode(foreman.Member[any](s.Attrs, key)))
	}
	attrs := mapOf(texts)
	if len(texts) == 0 {
		attrs = null(textMap)
	}
	return object(vmAttributesType, values{resourceKey: valueOf(int64(s.Resource)), attrsKey: attrs})
}

func resourceOf(block tftypes.Value) foreman.ID { return valuesOf(block).id(resourceKey) }

func (f *vmAttributesField) stored(record foreman.Record) map[foreman.ID]storedVMAttributes {
	byResource := map[foreman.ID]storedVMAttributes{}
	for _, row := range foreman.Member[[]storedVMAttributes](record, f.key) {
		byResource[row.Resource] = row
	}
	return byResource
}

func (f *vmAttributesField) list(blocks []tftypes.Value) tftypes.Value {
	return tftypes.NewValue(f.valueType(), append([]tftypes.Value{}, blocks...))
}

func (f *vmAttributesField) same(a, b tftypes.Value) bool {
	return slices.EqualFunc(elementsOf(a), elementsOf(b), func(a, b tftypes.Value) bool {
		// Terraform lets a plan keep the prior spelling only of what both sides set.
		return resourceOf(a) == resourceOf(b) && valuesOf(a)[attrsKey].IsNull() == valuesOf(b)[attrsKey].IsNull() &&
			storedVMAttributes{Attrs: sentAttrs(a)}.holds(b)
	})
}

func (f *vmAttributesField) droppedResources(prior, planned tftypes.Value) []foreman.ID {
	resources := func(list tftypes.Value) (ids []foreman.ID) {
		for _, block := range elementsOf(list) {
			ids = append(ids, resourceOf(block))
		}
		return ids
	}
	return without(resources(prior), resources(planned))
}

func (f *vmAttributesField) dropped(prior, planned tftypes.Value) (names []string) {
	for _, id := range f.droppedResources(prior, planned) {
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
		if row, exists := all[resourceOf(block)]; exists && row.holds(block) {
			blocks = append(blocks, block)
		} else if exists {
			blocks = append(blocks, row.block())
		}
	}
	return f.list(blocks)
}

func (f *vmAttributesField) write(e *edit, prior, planned tftypes.Value) {
	if f.same(prior, planned) {
		return
	}
	all := f.stored(e.current)
	for _, block := range elementsOf(planned) {
		if row, exists := all[resourceOf(block)]; !exists || !row.holds(block) {
			f.send(e, row.ID, resourceOf(block), sentAttrs(block))
		}
	}
	for _, id := range f.droppedResources(prior, planned) {
		if len(all[id].Attrs) > 0 {
			f.send(e, all[id].ID, id, foreman.Record{})
		}
	}
}

// send writes one row, which is new if its id is zero.
func (f *vmAttributesField) send(e *edit, row, resource foreman.ID, attrs foreman.Record) {
	part := fmt.Sprintf("%s for compute resource %d", f.name, resource)
	e.pending = append(e.pending, part)
	e.followUps = append(e.followUps, func(ctx context.Context, client *foreman.Client, profiles foreman.Collection, profile foreman.ID) (err error) {
		resources := foreman.Collection{Route: "compute_resources"}.Under(profiles, profile)
		rows, body := foreman.Collection{Route: "compute_attributes", Wrapper: "compute_attribute"}.Under(resources, resource), foreman.Record{attrsKey: encode(attrs)}
		if row == 0 {
			_, err = client.CreateRecord(ctx, rows, body)
		} else {
			err = client.UpdateRecord(ctx, rows, row, body)
		}
		return aboutPart(part, err)
	})
}

func (f *vmAttributesField) upgrade(old foreman.Record) tftypes.Value {
	var blocks []tftypes.Value
	for _, row := range foreman.Member[[]storedVMAttributes](old, f.name) {
		blocks = append(blocks, row.block())
	}
	return f.list(blocks)
}
