package commands

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// program is what argv[0] stands for.
type program struct {
	name string // the name that the levels judge
	path string // the file to start; "" if it is not installed
	real string
	// local says that the file is in a granted folder, where an agent may have written it.
	local bool
	// linked says that path, unlike real, is one that an agent can change.
	linked bool
}

// identify finds the program and refuses those that no level starts, whatever they are called.
func (c *commands) identify(r *request) (program, error) {
	written := r.argv[0]
	if !strings.Contains(written, "/") {
		return c.onPath(r.call, written)
	}
	file, err := resolveOperand(r.call, r.dir.Real, written)
	if err != nil {
		return program{}, err
	}
	if file.Root != "" {
		return c.local(r.call, filepath.Base(written), file.Written, file.Real)
	}
	return c.installed(r.call, file)
}

// onPath resolves a bare name. The PATH may lead into the workspace, as with an activated .venv, but a
// file there never passes for a program that only reads.
func (c *commands) onPath(call *tool.Call, name string) (program, error) {
	first, _, spaced := strings.Cut(name, " ")
	if err := c.levels().Forbids(first); err != nil {
		return program{}, err
	}
	if spaced {
		return program{}, fault.LevelDenied.Errorf(
			"no listed program is called %q; give each word as an item of argv, since no shell splits it", name)
	}
	for _, path := range c.launcher.LookAll(name) {
		file, err := call.Resolve(path)
		if err != nil {
			continue
		}
		planted := slices.ContainsFunc(call.Subject.Roots, func(root string) bool {
			return paths.Inside(root, file.Written)
		})
		switch {
		case (planted || file.Root != "") && c.levels().Reads(name):
		case file.Root != "":
			return c.local(call, name, path, file.Real)
		case planted:
			return c.installed(call, file)
		default:
			return program{name: name, path: path, real: file.Real}, c.forbidsInstalled(call, name, file.Real)
		}
	}
	return program{name: name}, nil
}

// forbidsInstalled sees through a name that the owner added. A listed name is trusted: on some
// systems ls and env are one file.
func (c *commands) forbidsInstalled(call *tool.Call, name, real string) error {
	if !slices.ContainsFunc(call.Rules.Added, func(added policy.AddedProgram) bool { return added.Name == name }) {
		return nil
	}
	return cmp.Or(c.levels().Forbids(filepath.Base(real)), c.levels().Forbids(c.copyOf(real)))
}

// local is a program in a granted folder.
func (c *commands) local(call *tool.Call, name, path, real string) (program, error) {
	p := program{name: name, path: path, real: real, local: true, linked: true}
	if call.Hides(real) {
		return p, c.levels().Forbids(name) // no answer may depend on its content
	}
	if original := c.copyOf(real); original != "" {
		p.name = original
	} else if isScript(real) && c.levels().Forbids(name) != nil {
		p.name = "" // a project's own ./script or ./watch is not the system's
		return p, nil
	}
	return p, c.levels().Forbids(p.name)
}

// installed is a program outside the granted folders that was named by a path, or through a link. It counts
// as the program on the PATH that it is, or as the Python that a virtual environment was made from.
func (c *commands) installed(call *tool.Call, file paths.Path) (program, error) {
	names := []string{filepath.Base(file.Written), filepath.Base(file.Real)}
	for _, name := range names {
		for _, path := range c.launcher.LookAll(name) {
			if found, err := call.Resolve(path); err != nil || found.Real != file.Real ||
				c.levels().IsPython(names[1]) {
				continue
			}
			if !paths.InsideAny(call.Subject.Roots, path) {
				return program{name: name, path: path, real: file.Real}, cmp.Or(c.levels().Forbids(name),
					c.forbidsInstalled(call, name, file.Real))
			}
		}
	}
	if err := cmp.Or(c.levels().Forbids(names[0]), c.levels().Forbids(names[1])); err != nil {
		return program{}, err
	}
	if c.levels().IsPython(names[1]) && !call.Subject.Protects(file.Real) {
		return program{
			name: names[1], path: file.Written, real: file.Real, linked: true,
		}, c.levels().Forbids(c.copyOf(file.Real))
	}
	return program{}, fault.LevelDenied.Errorf(
		"%s is neither in the workspace nor on the login PATH; name a listed program", call.Name(file.Written))
}

// watched is an installed program whose copies must be known for what they are.
type watched struct{ name, path string }

func (c *commands) findWatched() (all []watched) {
	for _, name := range c.levels().Watched() {
		for _, path := range append(c.launcher.LookAll(name), "/bin/"+name, "/usr/bin/"+name) {
			real, err := filepath.EvalSymlinks(path)
			if err == nil && !slices.Contains(all, watched{name, real}) {
				all = append(all, watched{name, real})
			}
		}
	}
	return all
}

// copyOf returns the name of the watched program that a file is a hard link to or a copy of, or "".
func (c *commands) copyOf(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	for _, w := range c.watched() {
		if original, err := os.Stat(w.path); err == nil && original.Size() == info.Size() {
			ours, _ := os.ReadFile(path)
			theirs, _ := os.ReadFile(w.path)
			if os.SameFile(info, original) || len(ours) > 0 && bytes.Equal(ours, theirs) {
				return w.name
			}
		}
	}
	return ""
}

func isScript(path string) bool { return strings.HasPrefix(paths.ReadStart(path, 2), "#!") }

// resolveOperand resolves a path as the program will. To the kernel, .. after a link leaves the link's
// target, where a path argument of Belay's own would be cleaned first.
func resolveOperand(call *tool.Call, dir, written string) (paths.Path, error) {
	full := written
	if !filepath.IsAbs(written) {
		full = dir + "/" + written
	}
	file, err := call.Resolve(full)
	if err != nil || !strings.Contains(written, "..") {
		return file, err
	}
	real, err := filepath.EvalSymlinks(full)
	if err != nil || real == file.Real {
		return file, nil
	}
	return call.Resolve(real)
}
