package rules

import (
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/policy"
)

// kinds declares every field of policy.Rules and policy.Folder. The ops of rules.change, what counts as
// a loosening, what a reset deletes, what outlives a damaged file and the page's lists all derive from it.
var kinds = []kind{
	yolo{},
	switches{},
	folderModes{},
	folderSwitch{
		op:        "sandbox.set",
		of:        func(f *policy.Folder) **bool { return &f.Sandbox },
		isOn:      (*policy.Rules).Sandboxed,
		name:      "the sandbox",
		strict:    true,
		loosening: "Turn off the sandbox in %s",
	},
	folderSwitch{
		op:        "network.set",
		of:        func(f *policy.Folder) **bool { return &f.Network },
		isOn:      (*policy.Rules).Networked,
		name:      "the sandbox's network",
		strict:    false,
		loosening: "Let commands in %s use the network",
	},
	folderSwitch{
		op:        "network.open",
		of:        func(f *policy.Folder) **bool { return &f.NetworkOpen },
		isOn:      (*policy.Rules).NetworkOpened,
		name:      "the open network",
		strict:    false,
		loosening: "Let commands in %s reach any destination, blocked ones and your own services too, with no log",
	},
	allowedDestinations,
	blockedDestinations,
	blocks,
	allowances,
	sensitivePatterns,
	rememberedCommands,
	rememberedPairings,
	programAllowances,
	allowedPaths,
	addedPrograms,
	ownProfiles{},
}

var blocks = list[policy.PathRule]{
	of:        func(r *policy.Rules) *[]policy.PathRule { return &r.Blocks },
	onPage:    func(p *hostproto.RulesPage) *[]hostproto.Rule { return &p.Blocks },
	id:        func(r *policy.PathRule) *string { return &r.ID },
	idPrefix:  "blk",
	key:       pathRuleKey,
	show:      showPathRule,
	name:      "the block on %s",
	restricts: true,
	loosening: "Stop blocking %s",
	addOp:     "block.add",
	addParams: "workspaceId class tool pattern",
	parse:     (*Op).pathRule,
	removeOp:  "block.remove",
}

var allowances = list[policy.PathRule]{
	of:        func(r *policy.Rules) *[]policy.PathRule { return &r.Allowances },
	onPage:    func(p *hostproto.RulesPage) *[]hostproto.Rule { return &p.Allowances },
	id:        func(r *policy.PathRule) *string { return &r.ID },
	idPrefix:  "alw",
	key:       pathRuleKey,
	show:      showPathRule,
	name:      "the allowance for %s",
	loosening: "Allow %s without asking",
	addOp:     "allowance.add",
	addParams: "workspaceId class tool pattern",
	parse:     (*Op).allowance,
	removeOp:  "allowance.remove",
}

func pathRuleKey(r policy.PathRule) string { return key(r.Folder, string(r.Class), r.Tool, r.Pattern) }

func showPathRule(r policy.PathRule) hostproto.Rule {
	return hostproto.Rule{Folder: r.Folder, Class: string(r.Class), Tool: r.Tool, Pattern: r.Pattern}
}

var sensitivePatterns = list[policy.SensitivePattern]{
	of:        func(r *policy.Rules) *[]policy.SensitivePattern { return &r.Sensitive },
	onPage:    func(p *hostproto.RulesPage) *[]hostproto.Rule { return &p.Sensitive },
	id:        func(r *policy.SensitivePattern) *string { return &r.ID },
	idPrefix:  "sen",
	key:       func(r policy.SensitivePattern) string { return r.Pattern },
	show:      func(r policy.SensitivePattern) hostproto.Rule { return hostproto.Rule{Pattern: r.Pattern} },
	name:      "the sensitive pattern %s",
	restricts: true,
	loosening: "Stop treating %s as sensitive",
	addOp:     "sensitive.add",
	addParams: "pattern",
	parse:     (*Op).sensitivePattern,
	removeOp:  "sensitive.remove",
}

var rememberedCommands = list[policy.Remembered]{
	of:        func(r *policy.Rules) *[]policy.Remembered { return &r.Commands },
	onPage:    func(p *hostproto.RulesPage) *[]hostproto.Rule { return &p.Commands },
	id:        func(r *policy.Remembered) *string { return &r.ID },
	idPrefix:  "cmd",
	key:       func(r policy.Remembered) string { return key(r.Folder, r.Dir, key(r.Argv...)) },
	show:      func(r policy.Remembered) hostproto.Rule { return hostproto.Rule{Folder: r.Folder} },
	name:      "the remembered command %s",
	loosening: "Let every agent run %s without asking",
	removeOp:  "command.forget",
}

// Remember returns the change that stores commands.
func Remember(commands []policy.Remembered) Change { return rememberedCommands.adding(commands...) }

var programAllowances = list[policy.ProgramAllowance]{
	of:       func(r *policy.Rules) *[]policy.ProgramAllowance { return &r.Programs },
	onPage:   func(p *hostproto.RulesPage) *[]hostproto.Rule { return &p.Programs },
	id:       func(r *policy.ProgramAllowance) *string { return &r.ID },
	idPrefix: "prg",
	key: func(r policy.ProgramAllowance) string {
		return key(r.Folder, r.Program, OnOrOff(r.Unisolated), key(r.Writable...))
	},
	show:      func(r policy.ProgramAllowance) hostproto.Rule { return hostproto.Rule{Folder: r.Folder} },
	name:      "the allowance that %s",
	loosening: "From now on %s",
	addOp:     "program.add",
	addParams: "workspaceId program writable unisolated",
	parse:     (*Op).programAllowance,
	removeOp:  "program.remove",
}

var addedPrograms = list[policy.AddedProgram]{
	of:        func(r *policy.Rules) *[]policy.AddedProgram { return &r.Added },
	onPage:    func(p *hostproto.RulesPage) *[]hostproto.Rule { return &p.Added },
	id:        func(r *policy.AddedProgram) *string { return &r.ID },
	idPrefix:  "add",
	key:       func(r policy.AddedProgram) string { return key(string(r.Level), r.Name) },
	show:      func(policy.AddedProgram) hostproto.Rule { return hostproto.Rule{} },
	name:      "the program %s",
	loosening: "Let agents run %s",
	addOp:     "level.add",
	addParams: "level name",
	parse:     (*Op).addedProgram,
	removeOp:  "level.remove",
}

// key joins the fields that make up a rule. None of them can hold a NUL.
func key(fields ...string) string { return strings.Join(fields, "\x00") }

// kind is one kind of rule. Most are a list or a folderSwitch.
type kind interface {
	// ops returns the ops of rules.change that edit it.
	ops() []op
	// loosens lists, a sentence each, what after allows and before does not.
	loosens(before, after *policy.Rules) []string
	// keepRestrictions copies the rules that can only deny more.
	keepRestrictions(from, to *policy.Rules)
	// resetFolder takes one folder back to the defaults.
	resetFolder(r *policy.Rules, folder string)
}

// listKind is a kind of which there can be any number of rules.
type listKind interface {
	count(r *policy.Rules) int
	// copyList gives r a list of its own, which can be changed.
	copyList(r *policy.Rules)
	// fill puts the rules that apply to a folder on its page.
	fill(page *hostproto.RulesPage, r *policy.Rules, folder string)
}

func listKinds() (lists []listKind) {
	for _, k := range kinds {
		if l, ok := k.(listKind); ok {
			lists = append(lists, l)
		}
	}
	return lists
}

// loosens lists, a sentence each, everything that after allows and before does not.
func loosens(before, after *policy.Rules) (lines []string) {
	for _, k := range kinds {
		lines = slices.Concat(lines, k.loosens(before, after))
	}
	return lines
}

func empty() policy.Rules {
	return policy.Rules{Switches: map[string]bool{}, Folders: map[string]policy.Folder{}}
}

// restrictions returns the rules without anything that loosens: what is kept when they cannot be trusted.
func restrictions(r *policy.Rules) policy.Rules {
	kept := empty()
	for _, k := range kinds {
		k.keepRestrictions(r, &kept)
	}
	return kept
}

// clone returns a copy whose lists and maps can be changed.
func clone(r *policy.Rules) policy.Rules {
	c := *r
	c.Switches = cloneMap(r.Switches)
	c.Folders = cloneMap(r.Folders)
	for _, l := range listKinds() {
		l.copyList(&c)
	}
	return c
}

func count(r *policy.Rules) (total int) {
	for _, l := range listKinds() {
		total += l.count(r)
	}
	return total
}

// FillLists puts the stored rules on a folder's page: those for all folders, and those of the folders
// above and below it.
func FillLists(page *hostproto.RulesPage, r *policy.Rules, folder string) {
	for _, l := range listKinds() {
		l.fill(page, r, folder)
	}
}
