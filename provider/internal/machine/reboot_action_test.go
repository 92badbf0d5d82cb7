package machine

import (
	"testing"

	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func TestActionHasEveryAttributeOfTheResource(t *testing.T) {
	attributes := powerTargetAttributes()
	attributes["commands"] = resourceschema.ListAttribute{Optional: true, ElementType: types.StringType}
	attributes["labels"] = resourceschema.MapAttribute{Optional: true, ElementType: types.StringType}
	restated := optionalInAction(attributes)
	for name, attribute := range attributes {
		if restated[name] == nil || !restated[name].GetType().Equal(attribute.GetType()) {
			t.Errorf("%s became %v", name, restated[name])
		}
	}
}

func TestActionDropsNoAttributeInSilence(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("an attribute of a kind that the action cannot restate was accepted")
		}
	}()
	optionalInAction(map[string]resourceschema.Attribute{"ratio": resourceschema.Float64Attribute{Optional: true}})
}
