package sandbox

import (
	"cmp"
	"slices"

	"belay/engine/internal/base/paths"
)

// kind is what a layer asks for. Of two layers on one path the later kind wins.
type kind int

const (
	closed            kind = iota // hidden, such as a home; deeper layers may open parts
	reveal                        // readable, though it is in a closed folder
	write                         // writable
	conceal                       // hidden, though it is in an open folder; deeper layers may open parts
	allowRead                     // readable because the owner said so
	allowWrite                    // or writable
	protect                       // hidden from all the owner's deeper layers: Belay's own
	exposeOwn                     // a file of Belay's own that this command must read
	exposeOwnWritable             // or write
)

// view is what a program finds at a path.
type view int

const (
	readable view = iota
	writable
	hidden
)

// layer changes the view of a path and of all that is below it.
type layer struct {
	path string
	kind kind
	// These are set by resolveLayers.
	view   view
	within string // the writable folder that it is inside, if any
}

// resolveLayers orders layers from the root down, and keeps those that change what the layers above them give.
func resolveLayers(layers []layer) (kept []layer) {
	layers = slices.Clone(layers)
	slices.SortFunc(layers, func(a, b layer) int {
		return cmp.Or(paths.Compare(a.path, b.path), cmp.Compare(a.kind, b.kind))
	})
	type state struct {
		path, changedAt string
		view            view
		sealed          bool
	}
	stack := []state{{path: "/", changedAt: "/"}}
	for _, l := range layers {
		if l.path == "/" {
			continue
		}
		for !paths.Inside(stack[len(stack)-1].path, l.path) {
			stack = stack[:len(stack)-1]
		}
		outer := stack[len(stack)-1]
		inner := outer
		inner.path = l.path
		switch {
		case l.kind == exposeOwnWritable:
			inner.view = writable
		case l.kind == closed, l.kind == conceal, l.kind == protect:
			inner.view = hidden
			inner.sealed = outer.sealed || l.kind == protect
		case outer.sealed && l.kind != exposeOwn:
		case l.kind == write, l.kind == allowWrite:
			inner.view = writable
		case outer.view == hidden:
			inner.view = readable
		}
		if inner.view != outer.view {
			if last := len(kept) - 1; last >= 0 && kept[last].path == l.path {
				kept = kept[:last]
			}
			l.view, inner.changedAt = inner.view, l.path
			if outer.view == writable {
				l.within = outer.changedAt
			}
			kept = append(kept, l)
		}
		stack = append(stack, inner)
	}
	return kept
}

// viewOf returns what resolved layers make of a path.
func viewOf(layers []layer, path string) view {
	for _, l := range slices.Backward(layers) {
		if paths.Inside(l.path, path) {
			return l.view
		}
	}
	return readable
}
