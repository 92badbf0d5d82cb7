package migrate

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// requirements returns the entries of a terraform block's required_providers.
func requirements(block *hclsyntax.Block) (entries []*hclsyntax.Attribute) {
	if block.Type == "terraform" {
		for _, required := range nested(block.Body, "required_providers") {
			entries = append(entries, inOrder(required.Body)...)
		}
	}
	return entries
}

func member(entry *hclsyntax.Attribute, name string) *hclsyntax.ObjectConsItem {
	if object, ok := entry.Expr.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if key, _ := constant(item.KeyExpr); key == name {
				return &item
			}
		}
	}
	return nil
}

func sourceOf(entry *hclsyntax.Attribute) (source string) {
	if item := member(entry, "source"); item != nil {
		source, _ = constant(item.ValueExpr)
	}
	return strings.ToLower(source)
}

// isOldSource accepts any registry and namespace, for the old provider's first name, its forks and private copies.
func isOldSource(source string) bool {
	return source != Source && strings.HasSuffix(source, "/foreman")
}

func (e *editor) requiredProviders() {
	for _, entry := range requirements(e.block) {
		if entry.Name != e.provider || !isOldSource(sourceOf(entry)) {
			continue
		}
		e.replace(spanOf(member(entry, "source").ValueExpr.Range()), quoted(Source))
		if version := member(entry, "version"); version != nil {
			e.cutItem(span{version.KeyExpr.Range().Start.Byte, version.ValueExpr.Range().End.Byte})
		}
	}
}

func (e *editor) providerBlock() {
	arguments := e.dropUnset(e.block.Body, "client_username", "client_password")
	if hostname := arguments["server_hostname"]; hostname != nil {
		protocol := "https"
		if given := arguments["server_protocol"]; given != nil {
			protocol = e.inString(given.Expr)
			e.remove(given)
		}
		e.set(hostname, "url", `"`+protocol+"://"+e.inString(hostname.Expr)+`"`)
		e.remove(arguments["version"])
	} else if protocol := arguments["server_protocol"]; protocol != nil {
		e.note(protocol.SrcRange, "Remove server_protocol, and start the provider's url with it. This block has no server_hostname to build the url from.")
	}
	e.rename(arguments["client_tls_insecure"], "insecure")
	e.remove(arguments["provider_loglevel"])
	e.remove(arguments["provider_logfile"])
	// The old provider treated negative numbers as unset too.
	for _, name := range []string{"organization_id", "location_id"} {
		if given := arguments[name]; given != nil {
			text, _ := constant(given.Expr)
			if id, err := strconv.Atoi(text); err == nil && id < 0 {
				e.remove(given)
			}
		}
	}

	negotiate := arguments["client_auth_negotiate"]
	for old, name := range map[string]string{"client_username": "username", "client_password": "password"} {
		switch login := arguments[old]; {
		case is(negotiate, "true"):
			e.remove(login)
		case isNonConstant(negotiate) && login != nil:
			e.set(login, name, e.operand(negotiate.Expr)+" ? null : "+e.operand(login.Expr))
		default:
			e.rename(login, name)
		}
	}
	switch {
	case is(negotiate, "true"):
		e.set(negotiate, "kerberos", "{}")
	case isNonConstant(negotiate):
		e.set(negotiate, "kerberos", e.operand(negotiate.Expr)+" ? {} : null")
	default:
		e.remove(negotiate)
	}
}
