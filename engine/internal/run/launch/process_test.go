package launch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
)

func inEachPlace(t *testing.T, test func(t *testing.T, s *scratch, place Place)) {
	t.Run("outside", func(t *testing.T) { test(t, newScratch(t), Outside) })
	t.Run("sandbox", func(t *testing.T) { test(t, sandboxed(t), Sandbox) })
}

func TestExitsAreTold(t *testing.T) {
	inEachPlace(t, func(t *testing.T, s *scratch, place Place) {
		for script, want := range map[string]Exit{
			"exit 3": {Code: 3}, "exit 139": {Code: 139}, "kill -TERM $$": {Code: 143, Signal: "SIGTERM"},
		} {
			if _, got := s.try(place, script); got != want {
				t.Errorf("%s: %+v", script, got)
			}
		}
	})
}

func TestStreamsFilesAndBytesArrive(t *testing.T) {
	inEachPlace(t, func(t *testing.T, s *scratch, place Place) {
		r, w, err := os.Pipe()
		must(t, err)
		var stdout, stderr transcript
		_, err = s.Run(t.Context(), Spec{
			Scope: s.scope(), Place: place, Env: []string{"A=b c", "LANG"}, Files: []*os.File{w},
			Argv: []string{
				"sh", "-c", `cat; echo "$0 $A [$LANG]" > /dev/stderr; echo three >&3; ! (: >&4) 2>&- || echo leak`,
				"\xff",
			},
			Stdin: strings.NewReader("in"), Stdout: &stdout, Stderr: &stderr,
		})
		must(t, err)
		must(t, w.Close())
		third, _ := io.ReadAll(r)
		if got := stdout.String() + "|" + stderr.String() + "|" + string(third); got != "in|\xff b c []\n|three\n" {
			t.Errorf("got %q", got)
		}
	})
}

func TestWhatCannotStartSaysWhy(t *testing.T) {
	inEachPlace(t, func(t *testing.T, s *scratch, place Place) {
		s.write("ls", "#!/bin/sh\necho impostor\n")
		if out := s.works(place, "ls"); out != "ls\n" {
			t.Errorf("ls printed %q", out)
		}
		for want, spec := range map[string]Spec{
			"login PATH": {Argv: []string{"no-such-program"}}, "no such file": {Argv: []string{"./missing"}},
			"NUL":            {Argv: []string{"ls", "a\x00"}},
			"empty":          {},
			"working folder": {Argv: []string{"ls"}, Dir: s.path("none")},
		} {
			spec.Scope, spec.Place = s.scope(), place
			if _, err := s.Start(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", want, err)
			}
		}
		s.Close()
		if _, err := s.Start(t.Context(),
			Spec{Scope: s.scope(), Place: place, Argv: []string{"ls"}}); fault.CodeOf(err) != fault.AppUnavailable {
			t.Errorf("after Close: %v", err)
		}
	})
}

// stubborn returns a script that leaves three sleeps: a plain one, an orphan in its own session, and one
// that ignores SIGTERM.
func stubborn(marker string) string {
	return fmt.Sprintf(
		`s=%s; sleep $s & (perl -MPOSIX -e 'setsid; exec @ARGV' sleep $s &); (trap '' TERM HUP; exec sleep $s) & `,
		marker)
}

func newMarker() string { return fmt.Sprintf("600.%d", rand.Int32()) }

func awaitSleeps(t *testing.T, marker string, want int) {
	t.Helper()
	var got int
	if !eventually(func() bool {
		out, _ := exec.Command("ps", "-axww", "-o", "args=").Output()
		got = strings.Count(string(out), "\nsleep "+marker)
		return got == want
	}) {
		t.Fatalf("%d sleeps are running, not %d", got, want)
	}
}

func TestTheWholeTreeEnds(t *testing.T) {
	notQuick(t, "it waits a second for each program that ignores SIGTERM")
	need(t, "perl")
	inEachPlace(t, func(t *testing.T, s *scratch, place Place) {
		for _, by := range []string{"cancel", "session", "exit", "close"} {
			ctx, cancel := context.WithCancel(t.Context())
			life, end := context.WithCancel(t.Context())
			scope, marker := s.scope(), newMarker()
			scope.Life = life
			input, typed := io.Pipe()
			p, err := s.Start(ctx, Spec{
				Scope: scope, Place: place, Argv: []string{"sh", "-c", stubborn(marker) + "read x"}, Stdin: input,
			})
			must(t, err)
			awaitSleeps(t, marker, 3)
			map[string]func(){
				"cancel": cancel, "session": end, "close": s.Close, "exit": func() { must(t, typed.Close()) },
			}[by]()
			p.Wait()
			awaitSleeps(t, marker, 0)
			cancel()
			end()
			must(t, typed.Close())
		}
	})
}

func TestLingeringChildrenLiveUntilTheEnd(t *testing.T) {
	notQuick(t, "it waits a second for each program that ignores SIGTERM")
	need(t, "perl")
	inEachPlace(t, func(t *testing.T, s *scratch, place Place) {
		marker := newMarker()
		p, err := s.Start(t.Context(), Spec{
			Scope: s.scope(), Place: place, Argv: []string{"sh", "-c", stubborn(marker)}, Linger: true,
		})
		must(t, err)
		if exit := p.Wait(); exit != (Exit{Left: true}) {
			t.Fatalf("%+v", exit)
		}
		awaitSleeps(t, marker, 3)
		p.End()
		<-p.Done()
		awaitSleeps(t, marker, 0)
	})
}

// beEngine starts a stubborn tree and waits to be killed.
func beEngine(marker string) {
	l, project, place := New(os.Args[1]), os.Args[2], Sandbox
	if os.Args[3] == fmt.Sprint(Outside) {
		place = Outside
	}
	l.environ = os.Environ
	rules := policy.Rules{Blocks: []policy.PathRule{{Folder: project, Class: policy.Change, Pattern: "dist/"}}}
	scope := &Scope{
		Workspace: project, Rules: policy.Compile(rules), Subject: &policy.Subject{},
	}
	script := cmp.Or(os.Getenv("TEST_SCRIPT"), stubborn(marker)+"wait")
	_, err := l.Run(context.Background(), Spec{
		Scope: scope, Place: place, Argv: []string{"sh", "-c", script}, Stdin: os.Stdin, Stdout: os.Stdout,
	})
	panic(err)
}

func TestAKilledEngineLeavesNothing(t *testing.T) {
	notQuick(t, "it waits a second for each program that ignores SIGTERM")
	need(t, "perl")
	inEachPlace(t, func(t *testing.T, s *scratch, place Place) {
		marker := newMarker()
		self, err := os.Executable()
		must(t, err)
		engine := exec.Command(self, s.home, s.project, fmt.Sprint(place))
		engine.Env = append(s.Environ(), "TEST_ENGINE="+marker)
		must(t, engine.Start())
		defer engine.Wait()         //nolint:errcheck // it was killed
		defer engine.Process.Kill() //nolint:errcheck // only if the test fails early
		awaitSleeps(t, marker, 3)
		must(t, engine.Process.Kill())
		awaitSleeps(t, marker, 0)
		if left, _ := os.ReadDir(s.project); len(left) > 0 {
			t.Errorf("the workspace holds %v", left)
		}
	})
}

func TestJobControlOnATerminal(t *testing.T) {
	need(t, "bash")
	need(t, "perl")
	inEachPlace(t, func(t *testing.T, s *scratch, place Place) {
		master, slave, err := pty.Open()
		must(t, err)
		defer master.Close() //nolint:errcheck // only read from now on
		p, err := s.Start(t.Context(), Spec{
			Scope: s.scope(), Place: place, Argv: []string{"bash", "--norc", "-i"}, Terminal: slave,
		})
		must(t, err)
		must(t, slave.Close())
		var screen transcript
		go io.Copy(&screen, master) //nolint:errcheck // it ends with the terminal
		if group, err := syscall.Getpgid(p.PID()); err != nil || group != p.PID() || group == 0 {
			t.Errorf("PID is %d, in group %d: %v", p.PID(), group, err)
		}
		for _, step := range [][2]string{
			{"echo a$((1+1)) > /dev/tty && echo b$((1+1)) > /dev/stdout && tty -s && echo c$((1+1))\n", "c2"},
			// The job starts no program: a shell cannot be stopped while it waits in vfork for a stopped child.
			{`perl -le '$SIG{CONT} = sub { print "go", 1+2 }; print "up", 1+1; sleep 1 while 1'` + "\n", "up2"},
			{"\x1a", "Stopped"}, {"fg\n", "go3"}, {"\x03", "^C"}, {"echo after$((1+1)); exit 7\n", "after2"},
		} {
			_, err := master.WriteString(step[0])
			must(t, err)
			screen.await(t, step[1])
		}
		if exit := p.Wait(); exit.Code != 7 || strings.Contains(screen.String(), "job control") {
			t.Errorf("%+v: %s", exit, screen.String())
		}
	})
}

func BenchmarkStart(b *testing.B) {
	for name, place := range map[string]Place{"outside": Outside, "sandbox": Sandbox, "read-only": ReadOnly} {
		b.Run(name, func(b *testing.B) {
			s := sandboxed(b)
			s.works(Outside, "git init -q")
			scope := s.scope()
			for b.Loop() {
				_, err := s.Run(b.Context(), Spec{Scope: scope, Place: place, Argv: []string{"true"}})
				must(b, err)
			}
		})
	}
}

func TestRunningTreesAreLimited(t *testing.T) {
	l := New(t.TempDir())
	for range maxTrees {
		must(t, l.track(&Process{}))
	}
	if _, err := l.Run(t.Context(), Spec{
		Place: Outside, OnlyEnv: true, Argv: []string{"/bin/sh", "-c", ":"},
	}); fault.CodeOf(err) != fault.LimitExceeded {
		t.Errorf("%v", err)
	}
}
