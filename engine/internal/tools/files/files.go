// Package files declares the six file tools.
package files

import (
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/worktree"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/files"
	"belay/engine/internal/tool"
)

type tools struct {
	*area.Parts
	hiddenHits hiddenHitCounts
}

// New returns the Files area.
func New(p *area.Parts) (area.Area, error) {
	t := &tools{Parts: p, hiddenHits: hiddenHitCounts{reported: map[string]int{}}}
	return area.Area{Name: "Files", Tools: []*tool.Tool{
		tool.New(reading("files_list", "List a folder, or find files by glob. Folders end in /."), t.list),
		tool.New(reading("files_read", "Read a text file of any size, or some of its lines."), t.read),
		tool.New(reading("files_search", "Find text in files, honouring ignore files. Gives path:line:text."),
			t.search),
		tool.New(
			writing("files_write",
				"Create or replace a text file, and its folders. Keeps encoding, line ends and mode.",
				policy.Overwrite), t.write),
		tool.New(
			writing("files_edit",
				"Replace old, which must match once, with new; or give edits. LF stands for the file's line end.",
				policy.Read), t.edit),
		tool.New(writing("files_mutate",
			"Make a folder, move (never over a file), or move to the Trash.", policy.Read), t.mutate),
	}}, nil
}

func reading(name, description string) tool.Spec {
	return tool.Spec{
		Name: name, Description: description, Permission: policy.FilesRead, ReadOnly: true,
		Classes: []policy.Class{policy.Read, policy.Sensitive},
	}
}

func writing(name, description string, also policy.Class) tool.Spec {
	return tool.Spec{
		Name: name, Description: description, Permission: policy.FilesWrite,
		Classes: []policy.Class{policy.Change, also, policy.Sensitive, policy.Execute},
	}
}

func uses(class policy.Class, p paths.Path) policy.Effect {
	return policy.Effect{Paths: []policy.Access{tool.Access(class, p)}}
}

// tree describes the folder p for a listing or search that the gate has let through.
func tree(call *tool.Call, run *tool.Run, p paths.Path, glob string, all bool) files.Tree {
	return files.Tree{
		Top: p, Glob: glob, All: all, UserIgnore: worktree.UserIgnoreFile(), Hides: call.Visibility(run, p).Hides,
	}
}

// countWithinLimit returns a count that the caller may give.
func countWithinLimit(name string, given *int, usual, least, most int) (int, error) {
	if given == nil {
		return usual, nil
	}
	if *given < least {
		return 0, fault.InvalidArgument.Errorf("%s is %d and must be at least %d", name, *given, least)
	}
	return min(*given, most), nil
}

// addCounts adds the counts that are not zero.
func addCounts(fields tool.Fields, counts map[string]int) {
	for name, count := range counts {
		if count > 0 {
			fields[name] = count
		}
	}
}
