package terminal

import (
	"slices"
	"strings"
	"testing"

	"belay/engine/internal/run/output"
)

const testMark = markStart + "SECRET;"

// scanned gives pieces of output to a terminal that has no shell, as its reader would.
func scanned(pieces ...string) (t *Terminal, raw string) {
	t = &Terminal{mark: testMark, answers: make(chan answer, 64), text: output.New(0), cols: 20, rows: 4}
	defer t.screen.release()
	var held string
	for _, piece := range pieces {
		held = string(t.scan([]byte(held + piece)))
	}
	return t, string(t.raw.bytes) + held
}

func TestAMarkIsFoundHoweverItIsSplit(t *testing.T) {
	const stream = "a\x1b[1mb" + testMark + "7;prompt;3;/x;\r\ny\x00\x1b_other\x1b\\" + toFullScreen + "c"
	for at := range len(stream) {
		term, raw := scanned(stream[:at], stream[at:])
		if raw != "a\x1b[1mb\x1b_other\x1b\\"+toFullScreen+"c" || term.dir != "/x;\ny" || !term.modes.fullScreen ||
			(<-term.answers).text != "SECRET;7;\x00" {
			t.Errorf("split at %d: the log is %q and the folder %q", at, raw, term.dir)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add("a\x1b[6", "n\x1b]11;?\x1b[9;99r\x1b[S\x1b[6n\x1b_SEC")
	f.Fuzz(func(t *testing.T, a, b string) {
		if _, raw := scanned(a, b); raw != a+b && !strings.Contains(a+b, testMark) {
			t.Errorf("the log is %q", raw)
		}
	})
}

// FuzzMarks writes the start of a mark for each \xff, since a fuzzer would seldom find the secret.
func FuzzMarks(f *testing.F) {
	f.Add("a\xff1;hello;0;/\x00\xff2;begin;0;/\x00b\xff3;prompt;1;/x\x00\xffcut\xff4;prompt;-1;\x00c", uint8(5))
	f.Fuzz(func(t *testing.T, text string, piece uint8) {
		if len(text) > longestMark/len(testMark) || strings.Contains(text, "SECRET") {
			return
		}
		stream := strings.ReplaceAll(text, "\xff", testMark) + "\x00"
		var pieces []string
		for some := range slices.Chunk([]byte(stream), int(piece)+1) {
			pieces = append(pieces, string(some))
		}
		whole, want := scanned(stream)
		if split, got := scanned(pieces...); got != want || split.dir != whole.dir || split.modes != whole.modes ||
			strings.Contains(got, testMark) {
			t.Errorf("the log is %q, and read in pieces %q", want, got)
		}
	})
}
