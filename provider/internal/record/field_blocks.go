package record

import (
	"context"
	"errors"
	"fmt"
	"slices"

	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Children declares records that live under another, and are written as its nested blocks.
type Children struct {
	// ListKey is where the parent's record has their rows.
	ListKey string
	// Under is their collection, given the parent's.
	Under func(parents foreman.Collection, parent foreman.ID) foreman.Collection
	// Fields may have Blocks of their own. None is read-only or write-only.
	Fields []Field
	// MatchedBy lists the attributes that tie a block to a row; a change to one replaces the row. The default is all.
	MatchedBy []string
	// Exclusive is set if rows without a block are drift, and are deleted. Otherwise they are left alone.
	Exclusive bool
	// BeforeCreate is as in Kind.
	BeforeCreate func(body foreman.Record)
}

type blocksField struct {
	fieldSpec
	Children
	// child has the fields of one block.
	child *Kind
}

// Blocks is a list of nested blocks, each of which is a record of its own. Their order means nothing.
func Blocks(name, description string, children Children) Field {
	if children.MatchedBy == nil {
		for _, f := range children.Fields {
			children.MatchedBy = append(children.MatchedBy, f.spec().name)
		}
	}
	return &blocksField{
		fieldSpec: fieldSpec{name: name, apiKey: name, description: description, isBlock: true},
		Children:  children, child: &Kind{Noun: name, Fields: children.Fields},
	}
}

func (f *blocksField) blockType() tftypes.Type {
	attributes := map[string]tftypes.Type{}
	for _, inner := range f.Fields {
		attributes[inner.spec().name] = inner.valueType()
	}
	return tftypes.Object{AttributeTypes: attributes}
}

func (f *blocksField) valueType() tftypes.Type { return tftypes.List{ElementType: f.blockType()} }

func (f *blocksField) list(blocks []Values) tftypes.Value {
	elements := []tftypes.Value{}
	for _, block := range blocks {
		elements = append(elements, block.object(f.blockType()))
	}
	return tftypes.NewValue(f.valueType(), elements)
}

// Blocks returns the values of each nested block of that name.
func (v Values) Blocks(name string) []Values { return blocksOf(v[name]) }

func blocksOf(list tftypes.Value) (blocks []Values) {
	for _, element := range elementsOf(list) {
		blocks = append(blocks, valuesOf(element))
	}
	return blocks
}

func (f *blocksField) addTo(s *schema.Schema) {
	inner := schema.Schema{Attributes: map[string]schema.Attribute{}}
	for _, each := range f.Fields {
		each.addTo(&inner)
	}
	if s.Blocks == nil {
		s.Blocks = map[string]schema.Block{}
	}
	s.Blocks[f.name] = schema.ListNestedBlock{
		MarkdownDescription: f.description, NestedObject: schema.NestedBlockObject{Attributes: inner.Attributes, Blocks: inner.Blocks},
	}
}

func (f *blocksField) dataSourceAttribute(bool) datasourceschema.Attribute {
	attributes := map[string]datasourceschema.Attribute{}
	for _, inner := range f.Fields {
		attributes[inner.spec().name] = inner.dataSourceAttribute(false)
	}
	return datasourceschema.ListNestedAttribute{
		Computed: true, MarkdownDescription: firstSentence(f.description), NestedObject: datasourceschema.NestedAttributeObject{Attributes: attributes},
	}
}

// label names a block in a message, as in `filter "old kernels"`.
func (f *blocksField) label(block Values) string { return f.child.label(block) }

func (f *blocksField) isSameRow(a, b Values) bool {
	return !slices.ContainsFunc(f.MatchedBy, func(name string) bool {
		return !a[name].IsFullyKnown() || !b[name].IsFullyKnown() || !f.child.field(name).equal(a[name], b[name])
	})
}

// isRowOf ignores what Foreman fills in for an attribute that the block leaves out.
func (f *blocksField) isRowOf(block Values, row foreman.Record) bool {
	return !slices.ContainsFunc(f.MatchedBy, func(name string) bool {
		inner := f.child.field(name)
		isFilledIn := block[name].IsNull() && inner.spec().mode.IsComputed()
		return !isFilledIn && !inner.equal(block[name], inner.read(row, nullOf(inner)))
	})
}

// match returns the row of each block, or nil, and the rows that have no block.
func (f *blocksField) match(blocks []Values, rows []foreman.Record) (matched, rest []foreman.Record) {
	rest = slices.Clone(rows)
	for _, block := range blocks {
		var row foreman.Record
		if i := slices.IndexFunc(rest, func(row foreman.Record) bool { return f.isRowOf(block, row) }); i >= 0 {
			row = rest[i]
			rest = slices.Delete(rest, i, i+1)
		}
		matched = append(matched, row)
	}
	return matched, rest
}

func (f *blocksField) rows(record foreman.Record) []foreman.Record {
	return foreman.Member[[]foreman.Record](record, f.ListKey)
}

func (f *blocksField) validate(config Values, diags *diag.Diagnostics) {
	f.validateAt(path.Empty(), config, diags)
}

func (f *blocksField) validateAt(parent path.Path, config Values, diags *diag.Diagnostics) {
	blocks := config.Blocks(f.name)
	for i, block := range blocks {
		at := parent.AtName(f.name).AtListIndex(i)
		if slices.ContainsFunc(blocks[:i], func(earlier Values) bool { return f.isSameRow(earlier, block) }) {
			diags.AddAttributeError(at, "Two blocks for the same "+f.label(block), "Merge them into one.")
		}
		for _, inner := range f.Fields {
			if nested, is := inner.(*blocksField); is {
				nested.validateAt(at, block, diags)
			}
		}
	}
}

// equal is false where only b sets an attribute: Terraform lets a plan keep the prior spelling only of what both sides set.
func (f *blocksField) equal(a, b tftypes.Value) bool {
	return slices.EqualFunc(blocksOf(a), blocksOf(b), func(a, b Values) bool {
		return !slices.ContainsFunc(f.Fields, func(inner Field) bool {
			name := inner.spec().name
			if b[name].IsNull() && inner.spec().mode.IsComputed() {
				return false
			}
			return a[name].IsNull() && !b[name].IsNull() || !inner.equal(a[name], b[name])
		})
	})
}

func (f *blocksField) removedBlocks(prior, planned tftypes.Value) []Values {
	return slices.DeleteFunc(blocksOf(prior), func(old Values) bool {
		return slices.ContainsFunc(blocksOf(planned), func(block Values) bool { return f.isSameRow(old, block) })
	})
}

func (f *blocksField) removed(prior, planned tftypes.Value) (names []string) {
	for _, block := range f.removedBlocks(prior, planned) {
		if !f.Exclusive {
			names = append(names, f.label(block))
		}
	}
	return names
}

func (f *blocksField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	var blocks []Values
	matched, rest := f.match(blocksOf(declared), f.rows(record))
	for i, block := range blocksOf(declared) {
		if matched[i] == nil {
			continue
		}
		for _, inner := range f.Fields {
			if name := inner.spec().name; !block[name].IsNull() {
				block[name] = inner.read(matched[i], block[name])
			}
		}
		blocks = append(blocks, block)
	}
	if declared.IsNull() || f.Exclusive {
		for _, row := range rest {
			block, _ := f.child.imported(f.child.nulls(), row)
			blocks = append(blocks, block)
		}
	}
	return f.list(blocks)
}

// write deletes first, since a new row may take the name of an old one.
func (f *blocksField) write(e *edit, prior, planned tftypes.Value) {
	if !f.Exclusive && f.equal(prior, planned) {
		return
	}
	blocks := blocksOf(planned)
	matched, unwanted := f.match(blocks, f.rows(e.current))
	if !f.Exclusive {
		unwanted, _ = f.match(f.removedBlocks(prior, planned), unwanted)
	}
	for _, row := range unwanted {
		if row != nil {
			f.send(e, fmt.Sprintf("%s %d", f.name, row.ID()), func(ctx context.Context, client *foreman.Client, in foreman.Collection) error {
				return client.DeleteRecord(ctx, in, row.ID())
			})
		}
	}
	for i, block := range blocks {
		c := change{prior: f.priorOf(block, e.prior.Blocks(f.name), matched[i]), planned: block, config: block}
		for _, name := range f.MatchedBy {
			if matched[i] != nil {
				c.prior[name] = block[name]
			}
		}
		inner := f.child.editOf(c, matched[i])
		if matched[i] == nil && f.BeforeCreate != nil {
			f.BeforeCreate(inner.body)
		}
		switch {
		case matched[i] == nil, len(inner.differences) > 0:
			f.send(e, f.label(block), inner.sendAsChild)
		case inner.unverifiable:
			f.sendUnchecked(e, f.label(block), func(ctx context.Context, client *foreman.Client, in foreman.Collection) error {
				err := inner.sendAsChild(ctx, client, in)
				if foreman.OutcomeUnknown(err) { // reading back would pass it as done
					return shared.WithNextStep(errors.New(err.Error()), "Foreman does not return what was sent. Run apply again to resend it.")
				}
				return err
			})
		}
	}
}

// priorOf is what a block changes from. A new block that finds its row there already makes it what the block says.
func (f *blocksField) priorOf(block Values, earlier []Values, row foreman.Record) Values {
	if row == nil {
		return f.child.nulls()
	}
	if i := slices.IndexFunc(earlier, func(old Values) bool { return f.isSameRow(old, block) }); i >= 0 {
		return earlier[i]
	}
	stored, _ := f.child.imported(f.child.nulls(), row)
	return stored
}

func (f *blocksField) send(e *edit, part string, write func(context.Context, *foreman.Client, foreman.Collection) error) {
	e.differences = append(e.differences, part)
	f.sendUnchecked(e, part, write)
}

// sendUnchecked is for a change that reading back cannot show.
func (f *blocksField) sendUnchecked(e *edit, part string, write func(context.Context, *foreman.Client, foreman.Collection) error) {
	e.nestedWrites = append(e.nestedWrites, func(ctx context.Context, client *foreman.Client, parents foreman.Collection, parent foreman.ID) error {
		return wrapNested(part, write(ctx, client, f.Under(parents, parent)))
	})
}

// sendAsChild creates or updates the row of a block, and then the rows under it.
func (e *edit) sendAsChild(ctx context.Context, client *foreman.Client, in foreman.Collection) (err error) {
	id := e.current.ID()
	if id == 0 {
		id, err = client.CreateRecord(ctx, in, e.body)
	} else if len(e.body) > 0 {
		err = client.UpdateRecord(ctx, in, id, e.body)
	}
	for _, send := range e.nestedWrites {
		if err == nil {
			err = send(ctx, client, in, id)
		}
	}
	return err
}

func (f *blocksField) upgrade(old foreman.Record) tftypes.Value {
	var blocks []Values
	for _, row := range foreman.Member[[]foreman.Record](old, f.name) {
		block, _ := f.child.upgraded(row)
		blocks = append(blocks, block)
	}
	return f.list(blocks)
}
