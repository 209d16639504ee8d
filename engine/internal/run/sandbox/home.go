package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"belay/engine/internal/base/paths"
	"belay/profiles"
)

const maxLinks = 40

// On Linux, temporaryFolders show the private temporary folder. Other programs keep sockets in the real ones.
var temporaryFolders = []string{"/tmp", "/var/tmp"}

// closedFolders returns the homes, the mounted volumes and the owner's other projects.
func (s *Sandboxes) closedFolders(r *Request) (folders []string) {
	for _, path := range profiles.Sandbox().Closed {
		folders = append(folders, s.expand(path)...)
	}
	tops, _ := os.ReadDir("/")
	for _, top := range tops {
		path := "/" + top.Name()
		if top.IsDir() && !slices.Contains(profiles.Sandbox().System, top.Name()) && device(path) != device("/") {
			folders = append(folders, path)
		}
	}
	for _, known := range r.Subject.Known {
		isGranted := paths.InsideAny(r.Subject.Roots, known) || paths.Inside(r.Subject.Folder, known)
		isSystem := filepath.Dir(known) == "/" && slices.Contains(profiles.Sandbox().System, filepath.Base(known))
		if !isGranted && !isSystem {
			folders = append(folders, known)
		}
	}
	return folders
}

func device(path string) uint64 {
	var stat syscall.Stat_t
	_ = syscall.Stat(path, &stat) // a folder that cannot be seen has none
	return uint64(stat.Dev)       //nolint:unconvert // its type differs between systems
}

// openToolchains reveals the shell's and Git's set-up, and the programs on the PATH with all that they need.
func (s *Sandboxes) openToolchains(d *Description) {
	data := profiles.Sandbox()
	var setup, toolchains []string
	for _, path := range data.Setup {
		setup = append(setup, s.expand(path)...)
	}
	for _, file := range setup {
		setup = append(setup, d.includedBy(file)...)
	}
	for _, path := range data.Toolchains {
		toolchains = append(toolchains, s.expand(path)...)
	}
	for _, each := range data.Caches {
		for _, usual := range s.usual(each) {
			for _, name := range each.Links {
				if path := filepath.Join(usual, name); isFile(path) {
					setup = append(setup, path)
				} else {
					toolchains = append(toolchains, path)
				}
			}
		}
	}
	for _, dir := range filepath.SplitList(s.getenv("PATH") + ":" + d.request.Path) {
		if filepath.IsAbs(dir) && !d.commandsCanWrite(dir) {
			toolchains = append(toolchains, d.toolchainOf(filepath.Clean(dir))...)
			toolchains = append(toolchains, d.linkedFrom(dir)...)
		}
	}
	for i, path := range slices.Concat(setup, toolchains) {
		d.stampChanges(filepath.Dir(path))
		real := paths.RealOf(path)
		if _, err := os.Stat(real); err != nil || d.isTooWide(real) || d.commandsCanWrite(path) {
			continue
		}
		d.add(reveal, path)
		if i >= len(setup) {
			d.toolchains = append(d.toolchains, real)
		} else {
			d.setup = append(d.setup, real)
		}
	}
	for _, each := range data.Caches {
		for _, usual := range s.usual(each) {
			d.caches = append(d.caches, paths.RealOf(usual))
		}
	}
}

// commandsCanWrite reports whether a path is in a project, where a command could have made a link to anywhere.
func (d *Description) commandsCanWrite(path string) bool {
	subject := d.request.Subject
	projects := slices.Concat(subject.Roots, subject.Known, []string{subject.Folder}, d.Write, d.ProgramWrite)
	return slices.ContainsFunc(projects, func(project string) bool {
		holds := project != "" &&
			(paths.Inside(project, path) || paths.Inside(project, paths.RealOf(filepath.Dir(path))))
		if holds && paths.Inside(project, d.home) {
			rel, inHome := paths.Below(d.home, path)
			return inHome && !strings.HasPrefix(rel, ".") && !strings.HasPrefix(rel, "bin")
		}
		return holds
	})
}

// isTooWide reports whether a folder is a home, or one in which all programs keep their things.
func (d *Description) isTooWide(folder string) bool {
	general := []string{".local", ".config", ".cache", "share", "state", "Library", "Documents", "Desktop", "Downloads"}
	isHome := slices.ContainsFunc(d.layers, func(l layer) bool {
		if l.kind != closed {
			return false
		}
		holdsHomes := l.path != d.home && l.path != "/root"
		isAnotherHome := holdsHomes && filepath.Dir(folder) == l.path && folder != "/home/linuxbrew"
		return paths.Inside(folder, l.path) || isAnotherHome
	})
	isGeneral := slices.Contains(general, filepath.Base(folder)) &&
		(filepath.Dir(folder) == d.home || filepath.Base(filepath.Dir(folder)) == ".local")
	return isHome || isGeneral || folder == "/tmp"
}

// toolchainOf returns a folder of programs, and what they need beside it: ~/.pyenv for ~/.pyenv/shims.
func (d *Description) toolchainOf(dir string) []string {
	root, name := filepath.Dir(dir), filepath.Base(dir)
	if !slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, name) || d.isTooWide(paths.RealOf(root)) {
		return []string{dir}
	}
	has := func(name string) bool { _, err := os.Stat(filepath.Join(root, name)); return err == nil }
	isInstalled := slices.ContainsFunc([]string{
		// These mark Conda, a venv, a JDK, Go, Flutter, Dart, Maven and Kotlin.
		"conda-meta", "pyvenv.cfg", "release", "pkg/tool", "bin/cache", "bin/snapshots", "bin/m2.conf",
		"lib/kotlin-compiler.jar",
	}, has)
	// A project, or the owner's dotfiles, can be on the PATH too. Of those only the usual parts are opened.
	isToolsOwnFolder := strings.Contains(root, "/.") && !has(".git")
	if name == "shims" || isInstalled || isToolsOwnFolder {
		return []string{root}
	}
	folders := []string{dir}
	for _, part := range []string{"lib", "lib64", "libexec", "share", "include", "jre", "man"} {
		folders = append(folders, filepath.Join(root, part))
	}
	return folders
}

// linkedFrom returns what the links in a folder of programs lead to, as pipx and dotfiles make them.
func (d *Description) linkedFrom(dir string) (targets []string) {
	if slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, dir) {
		return nil
	}
	d.stampChanges(dir)
	entries, _ := os.ReadDir(dir)
	seen := map[string]bool{}
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		link := filepath.Join(dir, entry.Name())
		target := paths.RealOf(link)
		isHidden := d.isClosed(target) || paths.InsideAny(temporaryFolders, target)
		if !isFile(target) || !isHidden {
			continue
		}
		targets = append(targets, link)
		if before, _, isPackage := strings.Cut(target, "/node_modules/"); isPackage {
			targets = append(targets, before+"/node_modules")
		} else if folder := filepath.Dir(target); filepath.Base(folder) == "bin" && !seen[folder] {
			targets, seen[folder] = append(targets, d.toolchainOf(folder)...), true
		}
	}
	return targets
}

func (d *Description) isClosed(path string) bool {
	return slices.ContainsFunc(d.layers, func(l layer) bool { return l.kind == closed && paths.Inside(l.path, path) })
}

var (
	// inclusion matches a line by which a shell's or Git's set-up reads another file in the home.
	inclusion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?mi)(?:(?:^|[\s;&])(?:source|\\?\.)\s+|^\s*` +
			`(?:path|excludesfile|attributesfile|hookspath|template)\s*=\s*)` +
			`["']?(?:~|\$HOME|\$\{HOME\}|(/))([^\s"';$*]+)`)
	})
	// privateName matches the files in which people keep what must not go into their dotfiles.
	privateName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)secret|token|private|key|cred|pass|auth|\.env\b|rc[._-]?local|extra`)
	})
)

// includedBy returns the files that a set-up file reads.
func (d *Description) includedBy(file string) (included []string) {
	if isFolder(file) {
		file = filepath.Join(file, "config")
	}
	for _, match := range inclusion().FindAllStringSubmatch(readGitFile(file), -1) {
		path := filepath.Join(d.home, match[2])
		if match[1] != "" {
			path = filepath.Join("/", match[2])
		}
		if !privateName().MatchString(strings.TrimPrefix(path, d.home)) {
			included = append(included, path)
		}
	}
	return included
}

// noteLinks records the links on the way to a path. Those in a closed folder have to be made again.
func (d *Description) noteLinks(path string, linksLeft int) {
	at := "/"
	for rest := strings.TrimPrefix(path, "/"); rest != "" && linksLeft > 0; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, name)
		if target, err := os.Readlink(next); err == nil {
			d.links[next] = target
			if !filepath.IsAbs(target) {
				target = at + "/" + target
			}
			d.noteLinks(target+"/"+rest, linksLeft-1)
			return
		}
		at = next
	}
}
