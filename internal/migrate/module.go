package migrate

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// module is the files of one folder.
type module struct {
	files []*file
	// visited has the real path of each folder that this run rewrites.
	visited map[string]bool
	// provider is the local name that will refer to this provider.
	provider string
	// old is true while that name still refers to the old provider. What is valid for
	// both providers, but means something else, is changed only then.
	old bool
	// declared is true if required_providers has an entry for either.
	declared  bool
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

func (r *resource) hasInstances() bool {
	return r.Body.Attributes["count"] != nil || r.Body.Attributes["for_each"] != nil
}

func addressOf(block *hclsyntax.Block) string {
	return strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
}

func newModule(files []*file, visited map[string]bool) *module {
	m := &module{files: files, visited: visited, resources: map[string]*resource{}, variables: map[string]*hclsyntax.Block{}}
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
		case m.isMigrated(block):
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
	if newName == "" && slices.ContainsFunc(m.files, func(f *file) bool { return f.isJSON() && strings.Contains(f.source, Source) }) {
		newName = "foreman"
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

func (m *module) resourceIn(block *hclsyntax.Block) *resource {
	r := &resource{Block: block, old: m.old}
	r.old = r.old || r.isHost() && hasOldHostArguments(block.Body)
	return r
}

func (m *module) rewrite() {
	needsSource := !m.declared
	for _, f := range m.files {
		if f.isJSON() {
			m.listJSON(f)
		}
		for _, block := range f.blocks {
			e := &editor{module: m, file: f, block: block}
			if needsSource && (m.isMigrated(block) || m.isProviderBlock(block)) {
				needsSource = false
				e.note(block.DefRange(), "Put foreman = { source = %q } in this module's required_providers, or in what generates that.", Source)
			}
			e.references()
			switch {
			case block.Type == "terraform":
				e.requiredProviders()
			case m.isProviderBlock(block):
				e.providerBlock()
			case block.Type == "module":
				e.moduleCall()
			case !m.isMigrated(block):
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
	folder, err := realPath(filepath.Join(filepath.Dir(e.file.path), path))
	if isLocal := strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../"); !isLocal || err != nil || !e.visited[folder] {
		e.note(source.SrcRange, "This module's code is hidden or outside the folder, and was not read. "+
			"If it uses Foreman, migrate it too before the state is moved.")
	}
}

var (
	onlyOldArguments = slices.Concat(oldProviderArguments, droppedFromHost, []string{"root_password", "shortname"})
	oldInJSON        = regexp.MustCompile(`"(` + strings.Join(onlyOldArguments, "|") + `)"\s*:|` + oldInterfaces + "|" + oldCombinations)
)

// listJSON stops listing a file once the module has moved, unless it has arguments that only the old provider takes.
func (m *module) listJSON(f *file) {
	if before, _, found := strings.Cut(f.source, "foreman"); found && (m.old || !m.declared || oldInJSON.MatchString(f.source)) {
		f.notes = append(f.notes, note{
			line: 1 + strings.Count(before, "\n"),
			text: "JSON is not rewritten. Make the same changes here, or in what generates this file.",
		})
	}
}
