package record

import (
	"fmt"
	"strings"
	"testing"
)

func TestDeclareRejectsAMisspelledAttribute(t *testing.T) {
	t.Parallel()
	name := String("name", "")
	for what, k := range map[string]Kind{
		"FindBy":       {FindBy: []string{"typo"}, Fields: []Field{name}},
		"NamedBy":      {NamedBy: []string{"typo"}, Fields: []Field{name}},
		"RecognizedBy": {RecognizedBy: []string{"typo"}, Fields: []Field{name}},
		"DerivedFrom":  {Fields: []Field{name, String("title", "").DerivedFrom("typo")}},
		"SentWith":     {Fields: []Field{name, String("comment", "").SentWith("typo")}},
	} {
		t.Run(what, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, `"typo"`) {
					t.Errorf("got %s, want a panic that names the attribute", got)
				}
			}()
			Declare(k)
		})
	}
}
