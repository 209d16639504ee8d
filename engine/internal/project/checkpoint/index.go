package checkpoint

import (
	"context"
	"database/sql"
	"encoding/binary"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"belay/engine/internal/base/store"
)

const (
	entriesPerPart = 5000
	// maxExtraParts is how many small parts are added to a stored index before it is rewritten.
	maxExtraParts = 1000
)

// index is what a workspace held at its last checkpoint.
type index struct {
	top   node
	paths int
	bytes int64 // of the files that are kept
	parts int   // rows in the database; 0 before the first checkpoint
	rows  int   // entries in those rows
	// unkeptFolders has every folder that is not kept, and may have some that are gone.
	unkeptFolders map[string]bool
}

type node struct {
	state
	stamp    uint64 // 0 if the file has to be read again
	children map[string]*node
}

// entry is a node with its path, relative to the root.
type entry struct {
	rel string
	state
	stamp uint64
}

// find returns the node of a path. If there is none, it returns the nearest one above with its path.
func (ix *index) find(rel string) (n *node, at string) {
	n, end := &ix.top, 0
	for name := range strings.SplitSeq(rel, "/") {
		child := n.children[name]
		if child == nil {
			break
		}
		n, end = child, end+len(name)+1
	}
	return n, rel[:max(end-1, 0)]
}

// set adds, replaces or removes a node. Its folder has been set before.
func (ix *index) set(e entry) {
	dir, name := path.Split(e.rel)
	dir = strings.TrimSuffix(dir, "/")
	parent, at := ix.find(dir)
	if at != dir || dir != "" && parent.kind != folder {
		return
	}
	n := parent.children[name]
	switch {
	case n != nil && n.kind == folder && e.kind == folder:
		n.state = e.state
		return
	case n != nil:
		ix.subtractFromTotals(n)
		delete(parent.children, name)
	}
	delete(ix.unkeptFolders, e.rel)
	if !e.exists() {
		return
	}
	if e.kind == unkeptFolder {
		if ix.unkeptFolders == nil {
			ix.unkeptFolders = map[string]bool{}
		}
		ix.unkeptFolders[e.rel] = true
	}
	if parent.children == nil {
		parent.children = map[string]*node{}
	}
	parent.children[strings.Clone(name)] = &node{state: e.state, stamp: e.stamp}
	ix.paths++
	if e.kind == file {
		ix.bytes += e.size
	}
}

func (ix *index) subtractFromTotals(n *node) {
	ix.paths--
	if n.kind == file {
		ix.bytes -= n.size
	}
	for _, child := range n.children {
		ix.subtractFromTotals(child)
	}
}

// each visits all that is below a node, folders before their content.
func (n *node) each(rel string, visit func(rel string, n *node)) {
	for name, child := range n.children {
		below := path.Join(rel, name)
		visit(below, child)
		child.each(below, visit)
	}
}

// loadIndex reads a stored index. One that is not whole counts as none.
func (s *Store) loadIndex(root string) (*index, error) {
	type part struct {
		number  int
		entries []byte
	}
	parts, err := store.Collect(context.Background(), s.DB, func(p *part) []any { return []any{&p.number, &p.entries} },
		"SELECT part, entries FROM checkpoint_index WHERE root = ? ORDER BY part", root)
	if err != nil {
		return nil, err
	}
	ix := &index{parts: len(parts)}
	for i, p := range parts {
		d := newDecoder(p.entries)
		for ; d.more(); ix.rows++ {
			ix.set(entry{d.name(), d.state(), d.number()})
		}
		if d.err != nil || p.number != i {
			return &index{}, nil
		}
	}
	return ix, nil
}

// saveEntries stores entries as the parts from first on, and returns how many parts there then are.
func saveEntries(tx *sql.Tx, root string, first int, entries []entry) (parts int, err error) {
	if first == 0 {
		if _, err := tx.Exec("DELETE FROM checkpoint_index WHERE root = ?", root); err != nil {
			return 0, err
		}
	}
	groups := slices.Collect(slices.Chunk(entries, entriesPerPart))
	if len(groups) == 0 && first == 0 {
		groups = [][]entry{nil} // an empty workspace has an index too
	}
	var data []byte
	for i, group := range groups {
		data = data[:0]
		for _, e := range group {
			data = binary.AppendUvarint(appendState(appendName(data, e.rel), e.state), e.stamp)
		}
		_, err := tx.Exec("INSERT INTO checkpoint_index (root, part, time, entries) VALUES (?, ?, ?, ?)",
			root, first+i, time.Now().UnixMilli(), s2.Encode(nil, data))
		if err != nil {
			return 0, err
		}
	}
	return first + len(groups), nil
}

// compactIndex rewrites an index once most of what is stored of it is out of date.
func (s *Store) compactIndex(root string, ix *index) {
	if ix.parts < maxExtraParts+ix.paths/entriesPerPart && ix.rows < 2*ix.paths+entriesPerPart {
		return
	}
	entries := make([]entry, 0, ix.paths)
	ix.top.each("", func(rel string, n *node) { entries = append(entries, entry{rel, n.state, n.stamp}) })
	var parts int
	err := s.transact(func(tx *sql.Tx) (err error) {
		parts, err = saveEntries(tx, root, 0, entries)
		return err
	})
	if err == nil { // otherwise the old parts stay, and are still right
		ix.parts, ix.rows = parts, len(entries)
	}
}
