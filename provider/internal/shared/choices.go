package shared

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// OneOf accepts the given words in any letter case. Read the value with Choice.
func OneOf[Word ~string](words ...Word) []validator.String {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return []validator.String{stringvalidator.OneOfCaseInsensitive(texts...)}
}

// Choice reads a value that has passed OneOf.
func Choice[Word ~string](value types.String) Word { return Word(strings.ToLower(value.ValueString())) }

// ChoiceAttribute is an optional choice whose default is the first word.
func ChoiceAttribute[Word ~string](description string, words ...Word) schema.StringAttribute {
	return schema.StringAttribute{
		Optional: true, Computed: true, Default: stringdefault.StaticString(string(words[0])), Validators: OneOf(words...),
		MarkdownDescription: withDefault(description, words[0]),
	}
}

// OffByDefault is an optional boolean whose default is false.
func OffByDefault(description string) schema.BoolAttribute {
	return schema.BoolAttribute{
		Optional: true, Computed: true, Default: booldefault.StaticBool(false),
		MarkdownDescription: withDefault(description, "false"),
	}
}

func withDefault[Word ~string](description string, word Word) string {
	return description + " Defaults to `" + string(word) + "`."
}
