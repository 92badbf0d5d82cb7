package doccheck

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var secretArgument = regexp.MustCompile(`^(password|ipmi_key|client_key|.*_wo)$`)

// plannedSecrets finds the secrets that Terraform would copy into a saved plan: literals, and variables that are not ephemeral.
func plannedSecrets(page []snippet) (problems []string) {
	isEphemeral := func(traversal hcl.Traversal) bool {
		_, block := (&completion{scope: page}).declaration(traversal)
		return block != nil && (block.Type == "ephemeral" || block.Body.Attributes["ephemeral"] != nil)
	}
	for _, from := range page {
		check := func(name string, value hclsyntax.Expression) {
			if !secretArgument.MatchString(name) {
				return
			}
			literal, failure := value.Value(nil)
			isPlanned := !failure.HasErrors() && !literal.IsNull()
			for _, traversal := range value.Variables() {
				isPlanned = isPlanned || !isEphemeral(traversal)
			}
			if isPlanned {
				problems = append(problems, fmt.Sprintf("%s: a saved plan would hold %s = %s", from.origin, name, from.slice(value.Range())))
			}
		}
		for _, block := range from.blocks {
			_ = hclsyntax.VisitAll(block, func(node hclsyntax.Node) hcl.Diagnostics {
				switch node := node.(type) {
				case *hclsyntax.Attribute:
					check(node.Name, node.Expr)
				case *hclsyntax.ObjectConsExpr:
					for _, item := range node.Items {
						check(hcl.ExprAsKeyword(item.KeyExpr), item.ValueExpr)
					}
				}
				return nil
			})
		}
	}
	return problems
}

func TestSecretsThatASavedPlanWouldHoldAreFound(t *testing.T) {
	t.Parallel()
	page := must(parseSnippet("page.md", 1, `
variable "kept" { sensitive = true }
variable "safe" { ephemeral = true }
provider "foreman" {
  password        = "literal"
  client_key      = file("client.key")
  bmc             = { password = var.kept, ipmi_key = var.undeclared }
  bmc_credentials = { dell = { password = var.safe } }
}`))(t)
	if problems := plannedSecrets([]snippet{page}); len(problems) != 3 {
		t.Errorf("want the literal and two variables, got %q", problems)
	}
}
