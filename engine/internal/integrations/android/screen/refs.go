package screen

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

// identify gives each node a key from its window, its ancestors and its own name, so that a ref follows a
// node that moves. Equal nodes, such as a Delete button in each row, also take the name before them and their
// place: when such a list shifts, the ref goes stale instead of passing to another row.
func (s *Screen) identify(window string) {
	name := func(n *Node) string { return fmt.Sprintf("%s %q %q", n.role, n.id, n.label) }
	count := map[string]int{}
	for _, n := range s.nodes {
		count[name(n)]++
	}
	taken := map[string]int{}
	lastUnique := ""
	for _, n := range s.nodes {
		key := name(n)
		if count[key] > 1 {
			key += lastUnique + n.Bounds.String()
		} else {
			lastUnique = key
		}
		above := window
		if n.parent != nil {
			above = n.parent.key
		}
		key = above + key
		taken[key]++
		sum := sha256.Sum256(fmt.Append(nil, key, taken[key]))
		n.key = string(sum[:16])
	}
}

// Refs are the refs that one session was given for one device. A ref is never used for a second node.
type Refs struct {
	byKey map[string]string
	shown *Screen
	last  int
}

// Page is part of a snapshot.
type Page struct {
	Text  string
	Total int // lines that match
	Next  int // the first line that was left out, or 0
}

// Show renders the lines that contain find, from this line on, and forgets the refs of nodes that are gone.
func (r *Refs) Show(s *Screen, find string, from int) (page Page) {
	earlier := r.byKey
	r.byKey = make(map[string]string, len(s.nodes))
	r.shown = s
	var text strings.Builder
	for _, n := range s.nodes {
		ref := earlier[n.key]
		if ref == "" {
			r.last++
			ref = fmt.Sprint("e", r.last)
		}
		r.byKey[n.key] = ref
		line := n.line(ref)
		if !strings.Contains(strings.ToLower(line), strings.ToLower(find)) {
			continue
		}
		page.Total++
		switch {
		case page.Total < from || page.Next > 0:
		case text.Len() > 0 && text.Len()+len(line) > clip.Body:
			page.Next = page.Total
		default:
			text.WriteString(line)
		}
	}
	page.Text = text.String()
	return page
}

// Shown returns the node that a ref stood for when it was last shown.
func (r *Refs) Shown(ref string) (*Node, error) { return r.Find(cmp.Or(r.shown, &Screen{}), ref) }

// Find returns the node that a ref stands for on a newer screen.
func (r *Refs) Find(s *Screen, ref string) (*Node, error) {
	for _, n := range s.nodes {
		if r.byKey[n.key] == ref {
			return n, nil
		}
	}
	return nil, fault.StaleSnapshot.Errorf(
		"%s is not on the screen now, and nothing was sent; use a ref of the current screen", clip.Line(ref, 40))
}
