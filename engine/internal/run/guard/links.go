package guard

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/run/glob"
	"belay/profiles"
)

// Dependency folders and caches may hold files of any name, since nobody opens them. This file keeps a command from
// giving such a folder an ordinary name, by a symbolic link or by a file called .git.

// maxFoldersBehindLink bounds the search in one folder such as .vscode.
const maxFoldersBehindLink = 100

// inDependency reports whether a path below root is a dependency folder, or is in one.
func inDependency(root, path string) bool {
	rel, _ := paths.Below(root, path)
	return slices.ContainsFunc(strings.Split(rel, "/"), func(name string) bool {
		return slices.Contains(profiles.Paths().DependencyFolders, name)
	})
}

// isUnguarded reports whether a command can leave a file that runs by itself at a real path.
func (g *Guard) isUnguarded(path string) bool {
	if x := g.indexOf(path); x != nil {
		return inDependency(x.root, path)
	}
	return paths.InsideAny(g.terms.OtherWritable, path)
}

// linkText returns what a symbolic link, or a file called .git, points to.
func linkText(path string) string {
	if text, err := os.Readlink(path); err == nil {
		return text
	}
	return readGitFile(path)
}

// rememberLink has a command's link checked after each later write, which may have changed what it leads to.
func (x *index) rememberLink(path string) {
	text := linkText(path)
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ownLinks == nil {
		x.ownLinks = map[string]string{}
	}
	x.ownLinks[path] = text
}

// rememberedLinks returns the links that are still as commands made them.
func (x *index) rememberedLinks() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	maps.DeleteFunc(x.ownLinks, func(path, text string) bool { return !paths.Exists(path) || linkText(path) != text })
	return slices.Collect(maps.Keys(x.ownLinks))
}

// checkLinks takes out the links of commands that now lead to something that runs by itself.
func (s *sweep) checkLinks() {
	for _, x := range s.indexes {
		for _, link := range x.rememberedLinks() {
			var unsafe bool
			if isFile(link) {
				unsafe = len(s.unsafeParts(link, false)) > 0
			} else {
				unsafe = s.exposes(x, link)
			}
			if unsafe {
				s.take(link)
			}
		}
	}
}

// exposes reports whether a link leads to an unguarded folder that runs something when it is opened.
func (s *sweep) exposes(x *index, link string) bool {
	folder := paths.RealOf(link)
	if !s.isUnguarded(folder) {
		return false
	}
	if s.isNamedForGit(link) || isGitFolder(folder) && len(s.unsafeParts(folder, false)) > 0 {
		return true
	}
	entries, closed := list(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		state := x.matcher.At(filepath.Join(link, entry.Name()))
		isGit := paths.Fold(entry.Name()) == ".git"
		mayRun := isGit || (state.Matches()|state.PartlyMatched())&runsByItself != 0
		if !mayRun || s.leadsBack(path) {
			continue
		}
		w := walker{found: map[string]glob.Tags{}, foldersLeft: maxFoldersBehindLink}
		w.visit(path, entry.Type(), state, runsByItself)
		if len(w.found) > 0 && !listsOnlySubmodules(path) {
			return true
		}
		if isGit && len(s.unsafeParts(path, false)) > 0 {
			return true
		}
	}
	return closed
}

// leadsBack reports whether a path is a link to a guarded file of the same name. Bazel makes a folder of such links.
func (s *sweep) leadsBack(path string) bool {
	real := paths.RealOf(path)
	return filepath.Base(real) == filepath.Base(path) && s.indexOf(real) != nil && !s.isUnguarded(real)
}

// maxLinksOnWay is as many as Linux follows.
const maxLinksOnWay = 40

// linksOnWay returns the symbolic links that are followed to reach a path.
func linksOnWay(path string) (links []string) {
	at, rest := "/", path
	for rest != "" && len(links) < maxLinksOnWay {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, name)
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		links = append(links, next)
		rest = target + "/" + rest
	}
	return links
}
