package rules

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

func (o *Op) tool(written string) (string, error) {
	name := strings.TrimPrefix(written, "belay_")
	if _, ok := o.ToolClasses(name); !ok {
		return "", fmt.Errorf("there is no tool %q", written)
	}
	return name, nil
}

func (o *Op) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return o.UserHome + "/" + rest
	}
	return path
}

func (o *Op) pattern() (string, error) {
	typed := strings.TrimSpace(o.Pattern)
	pattern, err := policy.CleanPattern(o.expand(typed))
	if err == nil && strings.HasPrefix(typed, "/") {
		err = o.checkAbsolute(pattern)
	}
	return pattern, err
}

// checkAbsolute refuses a pattern whose leading slash was meant as in .gitignore, for the top of the
// workspace. Here it means the top of the disk, so the rule would silently cover nothing that was meant.
func (o *Op) checkAbsolute(pattern string) error {
	relative := strings.TrimPrefix(pattern, "/")
	first, _, _ := strings.Cut(relative, "/")
	inFolder := o.Folder != "" && paths.Inside(o.Folder, pattern)
	if first == "**" || first == "" || inFolder {
		return nil
	}
	_, missingOnDisk := os.Lstat("/" + first)
	_, missingInFolder := os.Lstat(filepath.Join(o.Folder, first))
	if missingOnDisk == nil && (o.Folder == "" || missingInFolder != nil) {
		return nil
	}
	return fmt.Errorf("%s starts at the top of the disk, not of the workspace; for the workspace's own, write %s",
		pattern, relative)
}

func (o *Op) sensitivePattern() (policy.SensitivePattern, error) {
	pattern, err := o.pattern()
	return policy.SensitivePattern{Pattern: pattern}, err
}

func (o *Op) pathRule() (rule policy.PathRule, err error) {
	rule = policy.PathRule{Folder: o.Folder, Class: policy.Class(o.Class)}
	switch {
	case (o.Class == "") == (o.Tool == ""):
		return rule, errors.New("give either class or tool")
	case o.Tool != "":
		rule.Tool, err = o.tool(o.Tool)
		if err != nil {
			return rule, err
		}
	case !slices.Contains(policy.Classes, rule.Class):
		return rule, fmt.Errorf("class must be one of %v, not %q", policy.Classes, o.Class)
	}
	rule.Pattern, err = o.pattern()
	return rule, err
}

func (o *Op) allowance() (policy.PathRule, error) {
	rule, err := o.pathRule()
	if err != nil {
		return rule, err
	}
	classes := []policy.Class{rule.Class}
	if rule.Tool != "" {
		classes, _ = o.ToolClasses(rule.Tool)
	}
	if !slices.Contains(classes, policy.Read) && !slices.Contains(classes, policy.Change) {
		return rule, errors.New("only reading and changing can be allowed permanently; " +
			"for the rest, use a session grant or remember the command")
	}
	return rule, nil
}

func (o *Op) programAllowance() (allowance policy.ProgramAllowance, err error) {
	if len(o.Writable) == 0 && !o.Unisolated {
		return allowance, errors.New("give writable folders, or unisolated")
	}
	allowance = policy.ProgramAllowance{Folder: o.Folder, Unisolated: o.Unisolated}
	allowance.Program, err = o.program()
	if err != nil {
		return allowance, err
	}
	for _, written := range o.Writable {
		folder, err := o.writableFolder(written)
		if err != nil {
			return allowance, err
		}
		allowance.Writable = append(allowance.Writable, folder)
	}
	return allowance, nil
}

// program returns the real path of the program that the op names.
func (o *Op) program() (program string, err error) {
	program = o.expand(o.Program)
	if !filepath.IsAbs(program) {
		program, err = o.LookPath(program)
	}
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if info, _ := os.Stat(program); err != nil || info == nil || info.IsDir() {
		return "", fmt.Errorf("there is no program %q; give its name on your PATH, or its absolute path", o.Program)
	}
	return program, nil
}

func (o *Op) writableFolder(written string) (string, error) {
	if !filepath.IsAbs(o.expand(written)) {
		return "", fmt.Errorf("writable must hold absolute paths, and %q is not one", written)
	}
	folder, err := paths.Canonical(o.expand(written))
	if err != nil {
		return "", err
	}
	overlaps := func(own string) bool { return paths.Inside(own, folder) || paths.Inside(folder, own) }
	if paths.Inside(folder, o.UserHome) || slices.ContainsFunc(o.Protected, overlaps) {
		return "", fmt.Errorf("%s is too wide: it holds your home folder or Belay's own files", folder)
	}
	return folder, nil
}

func isName(name string) bool {
	return name != "" && len(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r == '/' || r == 0x7f
	})
}

func (o *Op) addedProgram() (policy.AddedProgram, error) {
	added := policy.AddedProgram{Level: policy.Level(o.Level), Name: o.Name}
	if !added.Level.AtLeast(policy.Develop) {
		return added, errors.New("level must be develop or full")
	}
	if !isName(o.Name) {
		return added, errors.New("name must be a program's name, without a folder or spaces")
	}
	return added, nil
}
