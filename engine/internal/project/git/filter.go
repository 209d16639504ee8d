package git

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
)

// maxLine is as much of a line as is judged. It holds two quoted paths of the greatest length.
const maxLine = 40 << 10

// Filter passes on the output of git diff, log or show without the files that are hidden. It works line by
// line, in bounded memory. A file is hidden if either of its names is, so a rename reveals nothing.
type Filter struct {
	Files  int // how many files' patches it passed on
	Hidden int // how many files it left out

	out     io.Writer
	hides   func(listed ...string) bool // nil to pass everything
	same    func(listed string) bool    // may be nil; a file whose patch shows no real change
	listing bool                        // the output has lines that name files, as with --stat

	line        []byte   // the start of the current line
	lineHandled bool     // the current line was too long, and its start has been handled
	drop        bool     // what became of the last line
	header      []string // a file's header lines, held back until its names are known
	inPatch     bool
	hiding      bool
	listed      map[string]bool // hidden paths that were counted
	err         error
}

// Write takes the next of Git's output.
func (f *Filter) Write(p []byte) (int, error) {
	if f.hides == nil {
		return f.out.Write(p)
	}
	for rest := p; len(rest) > 0 && f.err == nil; {
		end := bytes.IndexByte(rest, '\n') + 1
		whole := end > 0
		if !whole {
			end = len(rest)
		}
		if !f.lineHandled {
			f.line = append(f.line, rest[:end]...)
			if whole || len(f.line) > maxLine {
				f.take(string(f.line))
				f.line = f.line[:0]
				f.lineHandled = !whole
				if f.lineHandled {
					f.decideFile()
				}
			}
		} else {
			f.pass(string(rest[:end]))
			f.lineHandled = !whole
		}
		rest = rest[end:]
	}
	return len(p), f.err
}

// Close passes on what was held back.
func (f *Filter) Close() error {
	if len(f.line) > 0 {
		f.take(string(f.line))
		f.line = nil
	}
	f.decideFile()
	return f.err
}

var headerWords = []string{
	"old mode ", "new mode ", "deleted file mode ", "new file mode ", "copy from ", "copy to ", "rename from ",
	"rename to ",
	"similarity index ", "dissimilarity index ", "index ", "mode ", "--- ", "+++ ", "Binary files ",
}

func startsWithAny(line string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) })
}

// take judges one line. A file's content cannot be mistaken for anything else, as each of its lines has a mark in
// front.
func (f *Filter) take(line string) {
	if f.header != nil && len(f.header) < 64 && startsWithAny(line, headerWords...) {
		f.header = append(f.header, line)
		return
	}
	f.decideFile()
	switch {
	case startsWithAny(line, "diff --git ", "diff --cc ", "diff --combined "):
		f.header = []string{line}
		return
	case f.inPatch && strings.ContainsAny(line[:1], ` +-\@`):
		f.drop = f.hiding
	default:
		f.inPatch, f.drop = false, false
		if name, ok := strings.CutPrefix(line, "* Unmerged path "); ok {
			f.drop = f.leavesOut(unquote(name))
		} else if f.listing {
			names := listedNames(strings.TrimSuffix(line, "\n"))
			f.drop = f.isSame(names) || f.leavesOut(names...)
		}
	}
	f.pass(line)
}

// decideFile decides on the file whose header is held.
func (f *Filter) decideFile() {
	if f.header == nil {
		return
	}
	names := headerNames(f.header)
	f.inPatch, f.hiding = true, names == nil || f.isSame(names) || f.leavesOut(names...)
	f.drop = f.hiding
	if !f.hiding {
		f.Files++
	}
	f.pass(strings.Join(f.header, ""))
	f.header = nil
}

func (f *Filter) isSame(names []string) bool {
	return f.same != nil && len(names) == 1 && f.same(names[0])
}

func (f *Filter) leavesOut(names ...string) bool {
	if !f.hides(names...) {
		return false
	}
	if f.listed == nil {
		f.listed = map[string]bool{}
	}
	f.listed[names[len(names)-1]] = true
	f.Hidden = len(f.listed)
	return true
}

func (f *Filter) pass(text string) {
	if !f.drop && f.err == nil {
		_, f.err = io.WriteString(f.out, text)
	}
}

// headerNames returns the paths that a patch is about, or nil if its header makes no sense.
func headerNames(header []string) (names []string) {
	for _, line := range header[1:] {
		if startsWithAny(line, "rename from ", "rename to ", "copy from ", "copy to ") {
			names = append(names, unquote(strings.SplitN(line, " ", 3)[2]))
		}
	}
	if names != nil {
		return names
	}
	words := strings.SplitN(strings.TrimSuffix(header[0], "\n"), " ", 3)
	both := words[2]
	if words[1] != "--git" {
		return []string{unquote(both)}
	}
	// Spaces are not quoted, but without a rename the two halves name the same file.
	_, before, _ := strings.Cut(unquote(both[:len(both)/2]), "/")
	_, after, _ := strings.Cut(unquote(both[min(len(both)/2+1, len(both)):]), "/")
	if before == "" || before != after {
		return nil
	}
	return []string{before}
}

// listedNames returns the paths in a line of --name-only, --name-status, --raw, --numstat, --stat or --summary.
func listedNames(line string) (names []string) {
	columns := strings.Split(line, "\t")
	switch {
	case line == "", strings.HasPrefix(line, "    "): // a commit's message
		return nil
	case len(columns) > 1:
		columns = columns[1:]
	case startsWithAny(line, " create mode ", " delete mode "):
		columns[0] = line[min(len(" create mode 100644 "), len(line)):]
	case strings.HasPrefix(line, " mode change "):
		columns[0] = line[min(len(" mode change 100644 => 100755 "), len(line)):]
	case startsWithAny(line, " rename ", " copy ") && strings.HasSuffix(line, "%)") && strings.Contains(line, " ("):
		_, columns[0], _ = strings.Cut(line[1:strings.LastIndex(line, " (")], " ")
	case line[0] == ' ' && strings.Contains(line, " | "):
		columns[0] = strings.TrimSpace(line[:strings.LastIndex(line, " | ")])
	}
	for _, column := range columns {
		names = append(names, renamed(column)...)
	}
	return names
}

// renamed expands "old => new" and "folder/{old => new}/rest".
func renamed(text string) []string {
	before, after, ok := strings.Cut(text, " => ")
	if !ok {
		return []string{unquote(text)}
	}
	opening := strings.LastIndexByte(before, '{')
	closing := strings.IndexByte(after, '}')
	if opening < 0 || closing < 0 {
		return []string{unquote(before), unquote(after)}
	}
	start, end := before[:opening], after[closing+1:]
	return []string{start + before[opening+1:] + end, start + after[:closing] + end}
}

// unquote undoes Git's quoting of a path, whose escapes are Go's too. Other bytes need not be UTF-8.
func unquote(name string) string {
	name = strings.TrimSuffix(name, "\n")
	if len(name) < 2 || name[0] != '"' || name[len(name)-1] != '"' {
		return name
	}
	var plain []byte
	for rest := name[1 : len(name)-1]; rest != ""; {
		if rest[0] != '\\' {
			plain, rest = append(plain, rest[0]), rest[1:]
			continue
		}
		value, _, tail, err := strconv.UnquoteChar(rest, '"')
		if err != nil {
			return name
		}
		plain, rest = append(plain, byte(value)), tail
	}
	return string(plain)
}
