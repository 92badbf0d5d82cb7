package migrate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// module is the files of one folder.
type module struct {
	root  string
	files []*file
	// provider is the local name that is to mean this provider.
	provider string
	// old is true while that name still means the old one. What is valid for
	// both providers, but means something else, is changed only then.
	old       bool
	resources map[string]*resource // by address
	variables map[string]*hclsyntax.Block
}

// resource is a resource or a data source that moves to this provider.
type resource struct {
	*hclsyntax.Block
	// old is true if the module is, or if the block has what only the old provider takes.
	old bool
}

func (r *resource) kind() string { return r.Labels[0] }
func (r *resource) isHost() bool { return r.Type == "resource" && r.kind() == "foreman_host" }

func (r *resource) repeats() bool {
	return r.Body.Attributes["count"] != nil || r.Body.Attributes["for_each"] != nil
}

func addressOf(block *hclsyntax.Block) string {
	return strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
}

func newModule(root string, files []*file) *module {
	m := &module{root: root, files: files, resources: map[string]*resource{}, variables: map[string]*hclsyntax.Block{}}
	var blocks hclsyntax.Blocks
	// An override file only amends a block, so the block itself comes later and wins.
	for _, f := range files {
		if f.overrides() {
			blocks = slices.Concat(f.blocks, blocks)
		} else {
			blocks = append(blocks, f.blocks...)
		}
	}
	m.chooseProvider(blocks)
	for _, block := range blocks {
		switch {
		case block.Type == "variable" && len(block.Labels) == 1:
			m.variables[block.Labels[0]] = block
		case m.moves(block):
			m.resources[addressOf(block)] = m.resourceIn(block)
		}
	}
	return m
}

func (f *file) overrides() bool {
	name := strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path))
	return name == "override" || strings.HasSuffix(name, "_override")
}

// chooseProvider leaves the old provider alone where it is kept beside this one.
func (m *module) chooseProvider(blocks hclsyntax.Blocks) {
	var ours, theirs string
	for _, block := range blocks {
		for _, entry := range requirements(block) {
			switch source := sourceOf(entry); {
			case source == Source:
				ours = entry.Name
			case isOldSource(source) && theirs != "foreman":
				theirs = entry.Name
			}
		}
	}
	m.provider, m.old = cmp.Or(ours, theirs, "foreman"), ours == "" && theirs != ""
}

func (m *module) moves(block *hclsyntax.Block) bool {
	if block.Type != "resource" && block.Type != "data" || len(block.Labels) != 2 || !strings.HasPrefix(block.Labels[0], "foreman_") {
		return false
	}
	provider := "foreman"
	if chosen := block.Body.Attributes["provider"]; chosen != nil {
		if name, problems := hcl.AbsTraversalForExpr(chosen.Expr); !problems.HasErrors() {
			provider = name.RootName()
		}
	}
	return provider == m.provider
}

func (m *module) resourceIn(block *hclsyntax.Block) *resource {
	r := &resource{Block: block, old: m.old}
	r.old = r.old || r.isHost() && hasOldHostArguments(block.Body)
	return r
}

func (m *module) rewrite() {
	for _, f := range m.files {
		for _, block := range f.blocks {
			e := &editor{module: m, file: f, block: block}
			e.references()
			switch {
			case block.Type == "terraform":
				e.requiredProviders()
			case block.Type == "provider" && slices.Equal(block.Labels, []string{m.provider}):
				e.providerBlock()
			case block.Type == "module":
				e.moduleCall()
			case !m.moves(block):
			case m.resourceIn(block).isHost():
				e.host(m.resourceIn(block))
			default:
				e.catalog(m.resourceIn(block))
			}
			e.finish()
		}
		slices.SortStableFunc(f.notes, func(a, b note) int { return cmp.Compare(a.line, b.line) })
		f.notes = slices.Compact(f.notes)
	}
}

func (e *editor) moduleCall() {
	source := e.block.Body.Attributes["source"]
	if !e.old || source == nil {
		return
	}
	path, _ := constant(source.Expr)
	below, err := filepath.Rel(e.root, filepath.Join(filepath.Dir(e.file.path), path))
	if isLocal := strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../"); !isLocal || err != nil || !filepath.IsLocal(below) {
		e.note(source.SrcRange, "This module's code is outside the folder. If it uses Foreman, migrate it too before the state is moved.")
	}
}
