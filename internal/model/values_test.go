package model

import (
	"context"
	"math/big"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/provider"
)

// object is a Terraform object or map. Its values are objects, []any, strings, int64s, bools and unknown. A null is left out.
type object = map[string]any

type unknown struct{}

// schema is that of a resource type or of the provider block, as the provider gives it.
type schema struct {
	attributes []*tfprotov6.SchemaAttribute
	kind       tftypes.Type
}

const providerBlock = "provider"

var schemas = sync.OnceValue(func() map[string]schema {
	reply := must(providerserver.NewProtocol6(provider.New("model")())().GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{}))
	all := map[string]schema{providerBlock: {reply.Provider.Block.Attributes, reply.Provider.ValueType()}}
	for name, resource := range reply.ResourceSchemas {
		all[name] = schema{resource.Block.Attributes, resource.ValueType()}
	}
	return all
})

// must is for errors that only a mistake in the model can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// encode leaves out attributes that the schema does not have, so that one model runs on several releases.
func (s schema) encode(value object) *tfprotov6.DynamicValue {
	raw := tftypes.NewValue(s.kind, nil)
	if value != nil {
		raw = toTerraform(s.kind, value)
	}
	return new(must(tfprotov6.NewDynamicValue(s.kind, raw)))
}

func (s schema) decode(value *tfprotov6.DynamicValue) object {
	if value == nil {
		return nil
	}
	decoded, _ := fromTerraform(must(value.Unmarshal(s.kind))).(object)
	return decoded
}

func toTerraform(kind tftypes.Type, value any) tftypes.Value {
	switch value := value.(type) {
	case unknown:
		return tftypes.NewValue(kind, tftypes.UnknownValue)
	case object:
		members := map[string]tftypes.Value{}
		switch kind := kind.(type) {
		case tftypes.Object:
			for name, memberKind := range kind.AttributeTypes {
				members[name] = toTerraform(memberKind, value[name])
			}
		case tftypes.Map:
			for name, member := range value {
				members[name] = toTerraform(kind.ElementType, member)
			}
		}
		return tftypes.NewValue(kind, members)
	case []any:
		elements := []tftypes.Value{}
		for _, element := range value {
			switch kind := kind.(type) {
			case tftypes.Set:
				elements = append(elements, toTerraform(kind.ElementType, element))
			case tftypes.List:
				elements = append(elements, toTerraform(kind.ElementType, element))
			}
		}
		return tftypes.NewValue(kind, elements)
	default:
		return tftypes.NewValue(kind, value)
	}
}

func as[T any](value tftypes.Value) (plain T) {
	if err := value.As(&plain); err != nil {
		panic(err)
	}
	return plain
}

func fromTerraform(value tftypes.Value) any {
	switch {
	case !value.IsKnown():
		return unknown{}
	case value.IsNull():
		return nil
	}
	switch value.Type().(type) {
	case tftypes.Object, tftypes.Map:
		members := object{}
		for name, member := range as[map[string]tftypes.Value](value) {
			if !member.IsNull() {
				members[name] = fromTerraform(member)
			}
		}
		return members
	case tftypes.Set, tftypes.List:
		elements := []any{}
		for _, element := range as[[]tftypes.Value](value) {
			elements = append(elements, fromTerraform(element))
		}
		return elements
	}
	switch {
	case value.Type().Is(tftypes.String):
		return as[string](value)
	case value.Type().Is(tftypes.Bool):
		return as[bool](value)
	default:
		number := as[big.Float](value)
		whole, _ := number.Int64()
		return whole
	}
}

// propose is Terraform's proposed new state: the configuration, with the prior value of each computed attribute that it leaves out.
func propose(attributes []*tfprotov6.SchemaAttribute, prior, config object) object {
	proposed := object{}
	for _, attribute := range attributes {
		value := config[attribute.Name]
		nested, isObject := value.(object)
		priorNested, _ := prior[attribute.Name].(object)
		switch {
		case value == nil && attribute.Computed:
			value = prior[attribute.Name]
		case !isObject || attribute.NestedType == nil:
		case attribute.NestedType.Nesting == tfprotov6.SchemaObjectNestingModeSingle:
			value = propose(attribute.NestedType.Attributes, priorNested, nested)
		default:
			members := object{}
			for key, member := range nested {
				priorMember, _ := priorNested[key].(object)
				configMember, _ := member.(object)
				members[key] = propose(attribute.NestedType.Attributes, priorMember, configMember)
			}
			value = members
		}
		if value != nil {
			proposed[attribute.Name] = value
		}
	}
	return proposed
}

// keepsPromise reports whether actual has every value that planned knew.
func keepsPromise(planned, actual any) bool {
	switch planned := planned.(type) {
	case unknown:
		return true
	case object:
		members, isObject := actual.(object)
		for name, member := range planned {
			if !keepsPromise(member, members[name]) {
				return false
			}
		}
		for name := range members {
			if planned[name] == nil {
				return false
			}
		}
		return isObject
	case []any:
		elements, isList := actual.([]any)
		return isList && len(elements) == len(planned) && !slices.ContainsFunc(planned, func(want any) bool {
			return !slices.ContainsFunc(elements, func(element any) bool { return keepsPromise(want, element) })
		})
	default:
		return planned == actual
	}
}

func same(a, b object) bool { return reflect.DeepEqual(a, b) }
