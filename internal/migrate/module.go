package migrate

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// module is the files of one folder.
type module struct {
	files []*file
	// calls has, by name, the module blocks whose code this run rewrites too. isCalled is true of such code.
	calls    map[string]moduleCall
	isCalled bool
	// provider is the local name that will refer to this provider.
	provider string
	// old is true while that name still refers to the old provider. What is valid for
	// both providers, but means something else, is changed only then.
	old bool
	// declared is true if required_providers has an entry for either.
	declared  bool
	resources map[string]*resource // by address
	variables map[string]*hclsyntax.Block
	// locals and outputs have each value by its name, and shapes has those that are worked out.
	locals, outputs hclsyntax.Attributes
	shapes          map[*hclsyntax.Attribute]*shape
}

type moduleCall struct {
	block  *hclsyntax.Block
	module *module
}

// resource is a resource or a data source that moves to this provider.
type resource struct {
	*hclsyntax.Block
	// old is true if the module is, or if the block has what only the old provider takes.
	old bool
}

func (r *resource) kind() string { return r.Labels[0] }
func (r *resource) isHost() bool { return r.Type == "resource" && r.kind() == "foreman_host" }

// isLike reports whether references to two resources need the same changes.
func (r *resource) isLike(other *resource) bool {
	return r.Type == other.Type && r.kind() == other.kind() && r.old == other.old
}

func addressOf(block *hclsyntax.Block) string {
	return strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
}

func newModule(files []*file) *module {
	m := &module{
		files: files, calls: map[string]moduleCall{}, resources: map[string]*resource{}, variables: map[string]*hclsyntax.Block{},
		locals: hclsyntax.Attributes{}, outputs: hclsyntax.Attributes{}, shapes: map[*hclsyntax.Attribute]*shape{},
	}
	var blocks hclsyntax.Blocks
	// An override file only overrides parts of a block, so the block itself comes later and wins.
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
		case block.Type == "locals":
			maps.Copy(m.locals, block.Body.Attributes)
		case block.Type == "output" && len(block.Labels) == 1:
			m.outputs[block.Labels[0]] = block.Body.Attributes["value"]
		}
		for _, own := range m.migratedIn(block) {
			m.resources[addressOf(own)] = m.resourceIn(own)
		}
	}
	return m
}

// chooseProvider leaves the old provider alone where it is kept beside this one.
func (m *module) chooseProvider(blocks hclsyntax.Blocks) {
	var newName, oldName string
	for _, block := range blocks {
		for _, entry := range requirements(block) {
			switch source := sourceOf(entry); {
			case source == Source:
				newName = entry.Name
			case isOldSource(source) && oldName != "foreman":
				oldName = entry.Name
			}
		}
	}
	m.provider, m.declared = cmp.Or(newName, oldName, "foreman"), newName != "" || oldName != ""
	// Someone who has changed only the source still has the old provider block.
	m.old = newName == "" && (oldName != "" || slices.ContainsFunc(blocks, m.isMigrated)) || slices.ContainsFunc(blocks, func(block *hclsyntax.Block) bool {
		return m.isProviderBlock(block) && block.Body.Attributes["server_hostname"] != nil
	})
}

func (m *module) isProviderBlock(block *hclsyntax.Block) bool {
	return block.Type == "provider" && slices.Equal(block.Labels, []string{m.provider})
}

func (m *module) isMigrated(block *hclsyntax.Block) bool {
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

// migratedIn is a top-level block itself, or the data source of a check, if that moves to this provider.
func (m *module) migratedIn(block *hclsyntax.Block) []*hclsyntax.Block {
	candidates := []*hclsyntax.Block{block}
	if block.Type == "check" {
		candidates = nested(block.Body, "data")
	}
	return slices.DeleteFunc(candidates, func(candidate *hclsyntax.Block) bool { return !m.isMigrated(candidate) })
}

func (m *module) resourceIn(block *hclsyntax.Block) *resource {
	r := &resource{Block: block, old: m.old}
	r.old = r.old || r.isHost() && hasOldHostArguments(block.Body)
	return r
}

func (m *module) rewrite() {
	needsSource := !m.declared
	for _, f := range m.files {
		for _, block := range f.blocks {
			e := &editor{module: m, file: f, block: block}
			if needsSource && (m.isMigrated(block) || m.isProviderBlock(block)) {
				needsSource = false
				e.note(block.DefRange(), "Put foreman = { source = %q } in this module's required_providers, or in what generates that.", Source)
			}
			e.references()
			e.waitForTokens()
			switch {
			case block.Type == "terraform":
				e.requiredProviders()
			case m.isProviderBlock(block):
				e.providerBlock()
			case block.Type == "module":
				e.moduleCall()
			}
			for _, own := range m.migratedIn(block) {
				e.resource(m.resourceIn(own))
			}
			e.finish()
		}
		if f.json != nil {
			f.json.applyChanges(f)
		}
		slices.SortStableFunc(f.notes, func(a, b note) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text)) })
		f.notes = slices.Compact(f.notes)
	}
}

func (e *editor) resource(r *resource) {
	e.reservedParameters(r)
	if r.isHost() {
		e.host(r)
	} else {
		e.catalog(r)
	}
}

// findCalls links a module to those that it calls, which are given by the real path of their folder.
func (m *module) findCalls(modules map[string]*module) {
	for _, f := range m.files {
		for _, block := range f.blocks {
			source := block.Body.Attributes["source"]
			if block.Type != "module" || len(block.Labels) != 1 || source == nil {
				continue
			}
			path, _ := constant(source.Expr)
			folder, err := realPath(filepath.Join(filepath.Dir(f.path), path))
			if isLocal := strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../"); isLocal && err == nil && modules[folder] != nil {
				m.calls[block.Labels[0]] = moduleCall{block, modules[folder]}
				modules[folder].isCalled = true
			}
		}
	}
}

func (e *editor) moduleCall() {
	source := e.block.Body.Attributes["source"]
	if _, isRead := e.calls[strings.Join(e.block.Labels, ".")]; e.old && source != nil && !isRead {
		e.note(source.SrcRange, "This module's code is hidden or outside the folder, and was not read. "+
			"If it uses Foreman, migrate it too before the state is moved.")
	}
}
