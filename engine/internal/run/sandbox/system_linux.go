package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/inside"
	"belay/profiles"
)

func (s *Sandboxes) adaptToSystem(d *Description, c cache) {
	d.add(closed, "/run")
	d.add(closed, temporaryFolders...)
	d.add(reveal, profiles.Sandbox().Revealed...)
	if d.Network == policy.NetworkOpen {
		d.add(reveal, profiles.Sandbox().Resolvers...)
		d.sockets = append(d.sockets, profiles.Sandbox().Resolvers...)
	}
	// uv would warn each time that it cannot make a link from one mount to another.
	d.Env = append(d.Env, "TMPDIR=/tmp", "UV_LINK_MODE=copy")
	if d.request.ReadOnly {
		return
	}
	npmrc := filepath.Join(d.home, ".npmrc")
	if isFile(npmrc) && slices.Contains(d.Env, "npm_config_userconfig="+c.npmrc()) {
		d.copies[npmrc] = c.npmrc() // Bun and Deno look only there
	}
	d.inPlace = map[string]profiles.Cache{}
	for _, each := range profiles.Sandbox().Caches {
		if len(each.InPlace) == 0 || s.isOpened(each, slices.Concat(d.Write, d.ProgramWrite)) {
			continue
		}
		each.Folder = filepath.Join(c.caches(), each.Folder)
		usual := s.usual(each)[0]
		_ = os.Mkdir(each.Folder, 0o700) // it is there after the first time
		// A command can have made the private folder a link.
		if paths.Inside(d.home, usual) && paths.RealOf(usual) == usual && paths.RealOf(each.Folder) == each.Folder {
			d.inPlace[usual] = each
			if at := slices.Index(d.Env, each.Variable+"="+each.Folder); at >= 0 {
				d.Env[at] = each.Variable + "=" + usual
			}
			d.stampIdentity(each.Folder)
		}
	}
}

// withCachesInPlace shows private caches at the paths of the owner's.
func (d *Description) withCachesInPlace(mounts []inside.Mount) []inside.Mount {
	for usual, each := range d.inPlace {
		mounts = slices.DeleteFunc(mounts, func(m inside.Mount) bool {
			rel, below := paths.Below(usual, m.Path)
			part, _, _ := strings.Cut(rel, "/")
			return below && (rel == "" || slices.Contains(each.InPlace, part))
		})
		mounts = append(mounts, inside.Mount{Path: usual, Source: each.Folder, Access: inside.Writable})
		if !d.Visible(usual) {
			continue
		}
		entries, _ := os.ReadDir(usual)
		for _, entry := range entries {
			path := filepath.Join(usual, entry.Name())
			if d.Visible(path) && !slices.Contains(each.InPlace, entry.Name()) && paths.RealOf(path) == path {
				mounts = append(mounts, inside.Mount{Path: path, Access: inside.Readable})
			}
		}
	}
	return mounts
}

// withCopies shows the copies of the owner's set-up at the paths of the originals.
func (d *Description) withCopies(mounts []inside.Mount) []inside.Mount {
	mounts = slices.DeleteFunc(mounts, func(m inside.Mount) bool { return d.copies[m.Path] != "" })
	for original, copied := range d.copies {
		mounts = append(mounts, inside.Mount{Path: original, Source: copied, Access: inside.Readable})
	}
	return mounts
}

// View returns the mounts for a description, and the masks that it always has.
func (d *Description) View() (inside.OpenView, inside.Masks) {
	view := inside.OpenView{
		Sockets: d.sockets, Refused: slices.Concat(d.Unwritable, d.Unreadable), Offline: d.request.ReadOnly,
		Guarded: slices.Concat(d.Guard.Writable, d.Guard.GitFolders, d.Write, d.ProgramWrite),
	}
	masks := inside.Masks{}
	for i, l := range d.layers {
		m := inside.Mount{Path: l.path}
		holdsMore := i+1 < len(d.layers) && paths.Inside(l.path, d.layers[i+1].path)
		switch {
		case l.path == "/dev":
			continue
		case l.view == writable:
			m.Access = inside.Writable
		case l.view == readable:
			m.Access = inside.Readable
		case l.kind == conceal && !holdsMore:
			// A mask, since the file may come later. Tools take an empty file better than an error.
			masks[l.path] = inside.Blank
			continue
		default:
			m.Access = inside.Hidden
		}
		view.Mounts = append(view.Mounts, m)
	}
	view.Mounts = d.withPrivateFolders(d.withCopies(d.withCachesInPlace(view.Mounts)))
	for _, path := range slices.Sorted(maps.Keys(d.links)) {
		view.Links = append(view.Links, inside.Link{Path: path, Target: d.links[path]})
	}
	return view, masks
}

// withPrivateFolders puts Belay's own folders in the place of hidden ones. The home and the working folder exist
// even where they are hidden, and the home keeps apart from the temporary folder if it is there.
func (d *Description) withPrivateFolders(mounts []inside.Mount) []inside.Mount {
	sources := map[string]string{d.home: d.request.Home}
	for _, folder := range temporaryFolders {
		sources[paths.RealOf(folder)] = d.Temporary
	}
	if !d.Visible(d.request.Subject.Folder) && d.request.Subject.Folder != d.home {
		sources[d.request.Subject.Folder] = ""
	}
	for path, source := range sources {
		if d.Visible(path) {
			continue
		}
		m := inside.Mount{Path: path, Access: inside.Hidden, Make: true}
		if source != "" {
			m = inside.Mount{Path: path, Source: paths.RealOf(source), Access: inside.Writable}
		}
		if source != "" && d.request.ReadOnly {
			m.Access = inside.Readable
		}
		mounts = append(slices.DeleteFunc(mounts, func(other inside.Mount) bool { return other.Path == path }), m)
	}
	slices.SortFunc(mounts, func(a, b inside.Mount) int { return paths.Compare(a.Path, b.Path) })
	return mounts
}

// outside returns the path on the machine for one that a command has named.
func (d *Description) outside(path string) string {
	for _, folder := range temporaryFolders {
		if rel, found := paths.Below(folder, path); found && !d.Visible(path) {
			return d.Temporary + "/" + rel
		}
	}
	return path
}
