package files

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/redact"
)

// maxShown is how much of a line a hit shows.
const maxShown = 500

var (
	errBinary   = errors.New("not text")
	errLongLine = fault.LimitExceeded.Errorf("a line is longer than %d bytes; search the file with a command", MaxText)
	newline     = []byte{'\n'}
	keyBoundary = literal{text: []byte("PRIVATE KEY"), rarestByteAt: 8}
)

// scanner is what one worker uses to search files, one after another.
type scanner struct {
	*search
	buffer               []byte
	lowered, loweredLine []byte // copies with small letters, kept for the next file
	release              func() // of the memory that this file needs beyond buffer; nil if it needs none

	path         string
	hidesChecked bool // Hides has been asked about path, which is only worth it once a line matches
	hides        bool
	wanted       bool // its hits are still among the first
	matches      int64
	invalid      bool // it is not UTF-8, and the pattern is not ASCII
}

// fill reads from an offset until into is full or the file ends. A FIFO that was swapped in fails here.
func fill(fd int, into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		read, err := unix.Pread(fd, into[n:], offset+int64(n))
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || read == 0 {
			return n, err
		}
		n += read
		if read%512 != 0 {
			break // only a file's end falls inside a sector, so the read that would confirm it is saved
		}
	}
	return n, nil
}

func (s *scanner) scan(fd int, path string) error {
	s.path = path
	s.hidesChecked = false
	s.wanted = true
	s.matches = 0
	s.invalid = false
	defer s.releaseMemory()
	err := s.windows(fd)
	if s.matches > 0 && s.hides {
		s.hidden.Add(s.matches)
	} else if s.matches > 0 {
		s.total.Add(s.matches)
		s.files.Add(1)
	}
	if s.invalid && !s.Hides(path) {
		s.notUTF8.add(path)
	}
	return err
}

// reserveMemory waits, once for a file, for the memory to hold more of it than the usual buffer does.
func (s *scanner) reserveMemory(fd int) (size int64, err error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return 0, err
	}
	if s.release == nil {
		s.release, err = ReserveForText(s.ctx, min(stat.Size, MaxText))
	}
	return stat.Size, err
}

func (s *scanner) releaseMemory() {
	if s.release != nil {
		s.release()
		s.release = nil
		s.lowered = nil
		s.loweredLine = nil
	}
}

// windows goes through a file in windows that overlap, so that each line is searched once with its context and
// any key around it in view.
func (s *scanner) windows(fd int) error {
	buffer := s.buffer
	n, err := fill(fd, buffer[:headSize], 0)
	switch encoding := encodingOf(buffer[:n]); {
	case err != nil:
		return err
	case encoding.isUTF16():
		return s.utf16(fd)
	case bytes.IndexByte(buffer[:n], 0) >= 0:
		return errBinary
	}
	var offset int64 // of the buffer in the file
	from := 0        // where in the buffer the lines begin that are not yet searched
	line := 1        // the number of the line at from
	endsInCR := false
	if bytes.HasPrefix(buffer[:n], []byte(bom)) {
		offset, n = int64(len(bom)), 0
	} else if n < headSize {
		s.whole(buffer[:n])
		return nil
	}
	for s.ctx.Err() == nil {
		more, err := fill(fd, buffer[n:], offset+int64(n))
		n += more
		if err != nil {
			return err
		}
		if line == 1 && !endsInCR {
			start := bytes.TrimSuffix(buffer[:n], []byte{'\r'})
			endsInCR = bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start, '\r') >= 0
		}
		if endsInCR {
			endLinesWithLF(buffer[:n])
		}
		if n < len(buffer) {
			s.window(buffer[:n], from, n, line)
			break
		}
		last := bytes.LastIndexByte(buffer[:n-margin], '\n') + 1
		to := linesBefore(buffer, last, s.Context)
		keepFrom := max(linesBefore(buffer, to, s.Context)-margin, 0)
		if len(buffer) >= MaxText && (to <= from || keepFrom == 0) { // the lines fit only without their context
			to, keepFrom = last, max(last-margin, 0)
		}
		switch {
		case to > from:
			s.window(buffer, from, to, line)
			line += bytes.Count(buffer[from:to], newline)
			from = to
		case len(buffer) >= MaxText:
			return errLongLine
		default:
			keepFrom = 0
		}
		offset += int64(keepFrom)
		from -= keepFrom
		n = copy(buffer, buffer[keepFrom:])
		if n > len(buffer)/2 && len(buffer) < MaxText {
			if _, err := s.reserveMemory(fd); err != nil {
				return err
			}
			grown := make([]byte, 2*len(buffer))
			copy(grown, buffer[:n])
			buffer = grown
		}
	}
	return nil
}

// linesBefore returns the start of the line that is n lines before the one that starts at a place.
func linesBefore(text []byte, at, n int) int {
	for ; n > 0 && at > 0; n-- {
		at = bytes.LastIndexByte(text[:at-1], '\n') + 1
	}
	return at
}

func (s *scanner) utf16(fd int) error {
	size, err := s.reserveMemory(fd)
	if err != nil {
		return err
	} else if size > MaxText {
		return errLargeUTF16
	}
	data := make([]byte, size)
	n, err := fill(fd, data, 0)
	if err != nil {
		return err
	}
	text, err := Decode(s.path, data[:n])
	if err != nil {
		return errBinary
	}
	s.whole([]byte(text.Content))
	return nil
}

// whole searches a file that fits in one window.
func (s *scanner) whole(text []byte) {
	if bytes.IndexByte(text, '\n') < 0 {
		endLinesWithLF(text)
	}
	s.window(text, 0, len(text), 1)
}

// mask puts a NUL, which no pattern's literal holds, in place of each secret. What a search reports must
// not depend on a secret, or repeated guesses would reveal it.
func (s *scanner) mask(text []byte) (masked []byte, changed bool) {
	if s.Raw {
		return text, false
	}
	clean, secrets := redact.Replace(view(text), func(string) string { return "\x00" })
	if secrets == 0 {
		return text, false
	}
	return []byte(clean), true
}

// window searches the whole lines of text[from:to], of which the first has the number line.
func (s *scanner) window(text []byte, from, to, line int) {
	s.invalid = s.invalid || s.Pattern.beyondASCII && !utf8.Valid(text[from:to])
	first, holdsKey := true, false
	counted := from
	visit := func(start, end int) bool {
		if first && !s.Raw {
			first = false
			holdsKey = keyBoundary.index(text) < len(text)
			if holdsKey {
				return false
			}
		}
		start, end = from+start, from+end
		if at := s.match(text[start:end]); at >= 0 && s.count() {
			line += bytes.Count(text[counted:start], newline)
			counted = start
			s.wanted = s.hits.add(s.hit(text, start, end, line, at)) && !s.FilesOnly
		}
		return s.ctx.Err() == nil
	}
	s.Pattern.candidates(text[from:to], &s.lowered, visit)
	if !holdsKey {
		return
	}
	// A key's lines are known only by its BEGIN and END lines, so the whole window is masked.
	if masked, changed := s.mask(text); changed {
		skipped := bytes.Count(text[:from], newline)
		lines := bytes.Count(text[:to], newline)
		from = skipLines(view(masked), skipped)
		if to == len(text) {
			to = len(masked)
		} else {
			to = skipLines(view(masked), lines)
		}
		text, counted = masked, from
	}
	s.Pattern.candidates(text[from:to], &s.lowered, visit)
}

// match returns where the pattern matches a line once its secrets are masked, or -1.
func (s *scanner) match(line []byte) int {
	line, changed := s.mask(bytes.TrimSuffix(line, []byte{'\r'}))
	possible := !changed
	if changed {
		s.Pattern.candidates(line, &s.loweredLine, func(int, int) bool { possible = true; return false })
	}
	if !possible {
		return -1
	}
	return s.Pattern.find(s.ctx, line, &s.loweredLine)
}

// count counts a hit, and reports whether it is to be shown.
func (s *scanner) count() bool {
	s.matches++
	if !s.hidesChecked {
		s.hidesChecked, s.hides = true, s.Hides(s.path)
	}
	return s.wanted && !s.hides
}

func (s *scanner) hit(text []byte, start, end, line, at int) Hit {
	hit := Hit{Path: s.path, Line: line, Text: s.shown(text[start:end], at)}
	for range s.Context {
		if start > 0 {
			previous := bytes.LastIndexByte(text[:start-1], '\n') + 1
			if previous > 0 || line-len(hit.Before) == 2 { // else the window cut it, perhaps within a secret
				hit.Before = slices.Insert(hit.Before, 0, s.shown(text[previous:start-1], 0))
			}
			start = previous
		}
		if end+1 < len(text) {
			next, _, _ := bytes.Cut(text[end+1:], newline)
			hit.After = append(hit.After, s.shown(next, 0))
			end = end + 1 + len(next)
		}
	}
	return hit
}

// shown returns a line as a result shows it: if it is long, the part around at.
func (s *scanner) shown(line []byte, at int) string {
	line, _ = s.mask(bytes.TrimSuffix(line, []byte{'\r'}))
	text := view(line)
	if !s.Raw && strings.Contains(text, "\x00") {
		s.redacted.Store(true)
	}
	if len(text) > maxShown {
		if skip := min(at-maxShown/5, len(text)-maxShown); skip > 0 {
			text = clip.Tail(text, len(text)-skip)
			text = "…" + text[:min(len(text), 2*maxShown)]
		}
		text = clip.Line(text, maxShown+len("…"))
	}
	return strings.Clone(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", redact.Mark), string(utf8.RuneError)))
}
