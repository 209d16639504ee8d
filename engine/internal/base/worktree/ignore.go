package worktree

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"belay/engine/internal/base/paths"
)

// rule is a line of an ignore file.
type rule struct {
	glob             string
	suffix           string // what every match ends in, which is quicker to test
	negated, folders bool
	anchored         bool // it is matched against the path from its file's folder, not against the name
}

// ignoreFile is the rules of one file, and through outer those of the files that it overrides.
type ignoreFile struct {
	folder string
	rules  []rule
	outer  *ignoreFile
}

// Ignores is what holds in a folder. An .ignore file overrides Git's files at any depth, as in ripgrep.
type Ignores struct{ own, git *ignoreFile }

func parseIgnore(content string) (rules []rule) {
	for line := range strings.Lines(content) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		trimmed := strings.TrimRight(line, " ")
		if escapes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); escapes%2 == 1 && trimmed != line {
			trimmed += " "
		}
		if strings.HasPrefix(trimmed, "#") {
			continue
		}
		var r rule
		trimmed, r.negated = strings.CutPrefix(trimmed, "!")
		trimmed, r.folders = strings.CutSuffix(trimmed, "/")
		r.anchored = strings.Contains(trimmed, "/")
		r.glob = asGlob(strings.TrimPrefix(trimmed, "/"))
		if r.glob != "" && doublestar.ValidatePattern(r.glob) {
			r.suffix = strings.TrimPrefix(r.glob[strings.LastIndexAny(r.glob, `*?]\`)+1:], "/")
			rules = append(rules, r)
		}
	}
	return rules
}

// asGlob says in doublestar's terms what Git means: braces are plain, and a/** is what a holds, not a.
func asGlob(pattern string) string {
	if strings.ContainsAny(pattern, "{}[") {
		pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
			"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z",
			"[:alnum:]", "a-zA-Z0-9", "[:xdigit:]", "a-fA-F0-9", "[:space:]", " \t").Replace(pattern)
	}
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	return pattern
}

// with returns f overridden by the rules in the file at path, which hold below folder.
func (f *ignoreFile) with(folder, path string) *ignoreFile {
	if rules := parseIgnore(smallText(path)); len(rules) > 0 {
		return &ignoreFile{folder, rules, f}
	}
	return f
}

// lastMatch finds the last rule that matches, in the nearest file that has one.
func (f *ignoreFile) lastMatch(path, name string, isFolder bool) (ignored, found bool) {
	for ; f != nil; f = f.outer {
		rel, _ := paths.Below(f.folder, path)
		for i := len(f.rules) - 1; i >= 0; i-- {
			r, subject := &f.rules[i], name
			if r.anchored {
				subject = rel
			}
			if r.folders && !isFolder {
				continue
			}
			if strings.HasSuffix(subject, r.suffix) && doublestar.MatchUnvalidated(r.glob, subject) {
				return !r.negated, true
			}
		}
	}
	return false, false
}

// Ignored reports whether a search leaves out an entry of the folder.
func (in Ignores) Ignored(path, name string, isFolder bool) bool {
	ignored, found := in.own.lastMatch(path, name, isFolder)
	if !found {
		ignored, _ = in.git.lastMatch(path, name, isFolder)
	}
	return ignored
}

// Enter returns what holds in a folder, which has the names that has reports.
func (in Ignores) Enter(folder, userFile string, has func(name string) bool) Ignores {
	if has(".git") {
		in.git = nil // the rules of an outer repository stop here
		_, shared := gitFolders(folder)
		for _, file := range []string{userFile, filepath.Join(shared, "info", "exclude")} {
			if real, err := filepath.EvalSymlinks(file); err == nil && file != "" {
				in.git = in.git.with(folder, real)
			}
		}
	}
	if has(".gitignore") {
		in.git = in.git.with(folder, filepath.Join(folder, ".gitignore"))
	}
	if has(".ignore") {
		in.own = in.own.with(folder, filepath.Join(folder, ".ignore"))
	}
	return in
}

// IgnoresAbove returns what the folders above p say, from its repository's top or else from its root.
func IgnoresAbove(p paths.Path, userFile string) (in Ignores) {
	top, found := repositoryTop(p.Real)
	if !found {
		top = p.Root
	}
	for _, folder := range foldersAbove(top, p.Real) {
		if in.Ignored(folder, filepath.Base(folder), true) {
			in = Ignores{}
		}
		in = in.Enter(folder, userFile, containsName(folder))
	}
	if in.Ignored(p.Real, filepath.Base(p.Real), true) {
		return Ignores{} // an ignored folder that is named on purpose is wanted whole
	}
	return in
}

// matchesIgnoreRule reports whether Git's ignore files name a file, or a folder above it.
// Outside a repository, the .gitignore files still say what the owner means to keep private.
func matchesIgnoreRule(path string) bool {
	top, _ := repositoryTop(filepath.Dir(path))
	userFile := UserIgnoreFile()
	var in Ignores
	for _, folder := range foldersAbove(top, path) {
		if ignored, _ := in.git.lastMatch(folder, filepath.Base(folder), true); ignored {
			return true
		}
		in = in.Enter(folder, userFile, containsName(folder))
	}
	ignored, _ := in.git.lastMatch(path, filepath.Base(path), false)
	return ignored
}

// foldersAbove returns the folders from top down to the one that holds path.
func foldersAbove(top, path string) (folders []string) {
	for path != top && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		folders = append(folders, path)
	}
	slices.Reverse(folders)
	return folders
}

var excludesFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^\s*excludesfile\s*=\s*"?([^"#;\r\n]*[^"#;\s])`)
})

// UserIgnoreFile returns the path of the user's own ignore file for every repository. It need not exist.
func UserIgnoreFile() string {
	home := os.Getenv("HOME")
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(home, ".config")
	}
	for _, file := range []string{filepath.Join(home, ".gitconfig"), filepath.Join(config, "git", "config")} {
		real, _ := filepath.EvalSymlinks(file)
		if setting := excludesFile().FindStringSubmatch(smallText(real)); setting != nil {
			return relativeTo(home, strings.TrimPrefix(setting[1], "~/"))
		}
	}
	return filepath.Join(config, "git", "ignore")
}
