package policy

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"belay/engine/internal/base/paths"
	"belay/profiles"
)

// maxNamesSeen bounds the look into a folder with a sensitive name. Past it, the folder is a secret as a whole.
const maxNamesSeen = 500

// Disk answers what a path alone does not say. It keeps the decisions themselves free of the file system.
type Disk interface {
	Ignored(path string) bool  // by Git
	RunByGit(path string) bool // it is a hook or a setting under a name of the repository's choosing
	Exists(path string) bool
	Names(folder string, limit int) []string
	HardLinks(path, folder string) []string // a file's names in a folder, if it has several
}

// secretPatterns are the sensitive patterns, sorted by the exceptions that they have.
type secretPatterns struct {
	names   []pattern // built in, such as credentials*: they guess from a name, and have every exception
	certain []pattern // built-in folders such as .ssh/, and the owner's: they hold outside dependency folders
	always  []pattern // the owner's that are absolute or name a dependency folder
}

func compileSecrets(own []SensitivePattern) (s secretPatterns) {
	for _, text := range profiles.Paths().Sensitive {
		if strings.HasSuffix(text, "/") {
			addPattern(&s.certain, text)
		} else {
			addPattern(&s.names, text)
		}
	}
	return s.with(own)
}

// addPattern adds a pattern for matchesAny.
func addPattern(to *[]pattern, text string) {
	*to = append(*to, compile(paths.Fold(anywhere(text))))
	if hasOneLetterWildcard(text) {
		again := compile(paths.FoldLetters(anywhere(text)))
		again.byLetter = true
		*to = append(*to, again)
	}
}

// with returns a copy that has more of the owner's patterns.
func (s secretPatterns) with(own []SensitivePattern) secretPatterns {
	s.always = slices.Clip(s.always)
	s.certain = slices.Clip(s.certain)
	for _, p := range own {
		parts := strings.Split(p.Pattern, "/")
		if parts[0] == "" || slices.Contains(parts, "vendor") || slices.ContainsFunc(parts, isDependencyName) {
			addPattern(&s.always, p.Pattern)
		} else {
			addPattern(&s.certain, p.Pattern)
		}
	}
	return s
}

// IsSensitive reports whether the file or folder at an absolute path is a secret. That is what matches a sensitive
// pattern, or is in a folder that does, except:
//   - what is in a dependency folder;
//   - for the built-in names only: templates, and source code that Git does not ignore.
//
// All that is in a secret folder is secret. So a folder such as src/credentials that holds source code is not a
// secret, and each file in it is judged by itself. A hard link to a secret of the workspace is a secret too.
func (b *CompiledRules) IsSensitive(s *Subject, path string) bool {
	namesLeft := maxNamesSeen
	if b.isSecret(s, path, &namesLeft) {
		return true
	}
	if s.Disk == nil || s.Folder == "" {
		return false
	}
	return slices.ContainsFunc(s.Disk.HardLinks(path, s.Folder), func(name string) bool {
		return b.isSecret(s, name, &namesLeft)
	})
}

func (b *CompiledRules) isSecret(s *Subject, path string, namesLeft *int) bool {
	if s.matches(b.sensitive.always, path) {
		return true
	}
	certain := s.matches(b.sensitive.certain, path)
	if !certain && !s.matches(b.sensitive.names, path) {
		return false
	}
	if folder := s.dependencyFolder(path); folder != "" {
		return s.matches(b.sensitive.certain, folder)
	}
	name := paths.Fold(filepath.Base(path))
	switch {
	case certain:
		return true
	case isTemplate(name):
		return false
	case s.Disk == nil:
		return true
	case isSource(name):
		return s.Disk.Ignored(path)
	case *namesLeft <= 0:
		return true
	}
	inside := s.Disk.Names(path, *namesLeft)
	*namesLeft -= len(inside)
	return !slices.ContainsFunc(inside, func(name string) bool { return !b.isSecret(s, path+"/"+name, namesLeft) })
}

// matches reports whether a path matches a pattern, or is in a folder that does. The folders above the call's own
// count only for patterns that name a whole folder, so that a project called secrets-manager is not secret as a whole.
func (s *Subject) matches(patterns []pattern, path string) bool {
	patterns = possibleFor(patterns, path)
	if len(patterns) == 0 {
		return false
	}
	for !matchesAny(patterns, path) {
		path = path[:max(strings.LastIndexByte(path, '/'), 0)]
		if len(path) <= len(s.Folder) || s.Folder == "" || !paths.Inside(s.Folder, path) {
			return false
		}
	}
	return true
}

// possibleFor leaves out the patterns whose literal parts are nowhere in a path. They match neither the path nor a
// folder above it, so most paths need one look in place of one for each folder.
func possibleFor(patterns []pattern, path string) (possible []pattern) {
	if len(patterns) == 0 || strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return patterns // beyond ASCII, a path has more than one folded spelling
	}
	folded := paths.Fold(path)
	for i := range patterns {
		if strings.Contains(folded, patterns[i].inner) && strings.Contains(folded, patterns[i].suffix) {
			possible = append(possible, patterns[i])
		}
	}
	return possible
}

// dependencyFolder returns the outermost folder of installed packages that is or holds path, or "".
// Only those below a granted folder count, so that a project is not exempt because of where it is kept.
func (s *Subject) dependencyFolder(path string) string {
	for _, folder := range append([]string{s.Folder}, s.Roots...) {
		rel, inside := paths.Below(folder, path)
		if folder == "" || !inside {
			continue
		}
		for name := range strings.SplitSeq(rel, "/") {
			folder = filepath.Join(folder, name)
			if isDependencyName(name) || s.hasDependencyMarker(folder) {
				return folder
			}
		}
		break
	}
	return ""
}

func isDependencyName(name string) bool {
	return slices.Contains(profiles.Paths().DependencyFolders, name)
}

// hasDependencyMarker finds the folders that hold packages only in some projects, such as vendor. An agent can write
// a marker, so each counts in a folder of one name only, and cannot uncover the secrets of any other.
func (s *Subject) hasDependencyMarker(folder string) bool {
	return s.Disk != nil && slices.ContainsFunc(profiles.Paths().DependencyMarkers, func(marker string) bool {
		name, file, _ := strings.Cut(marker, "/")
		return name == filepath.Base(folder) && s.Disk.Exists(filepath.Join(folder, file))
	})
}

// templateName matches .env.example and credentials.sample.json, but not the key example.com.key.
var templateName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[._-](example|sample|template|tmpl|tpl|dist)` +
		`(\.(json|ya?ml|toml|ini|xml|conf|properties|env|txt|php|py|js|ts))?$`)
})

func isTemplate(name string) bool {
	isKeyName := strings.HasPrefix(name, "id_") && !strings.Contains(name, ".")
	return !isKeyName && templateName().MatchString(name)
}

func isSource(name string) bool {
	extension := strings.TrimPrefix(filepath.Ext(name), ".")
	isSettings := strings.HasPrefix(name, ".env") && !strings.HasSuffix(name, ".d.ts") // such as .env.sh or .env.pl
	return !isSettings && slices.Contains(profiles.Paths().SourceExtensions, extension)
}
