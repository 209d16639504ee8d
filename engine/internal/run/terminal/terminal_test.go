package terminal

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/e2e/rig"
)

// bench is a terminal with a scratch home.
type bench struct {
	*Terminal
	tb   testing.TB
	ctx  context.Context
	home string
}

func open(tb testing.TB, shell, rc string, owners bool) *bench {
	tb.Helper()
	rig.Need(tb, shell)
	home, _ := filepath.EvalSymlinks(tb.TempDir())
	if err := os.WriteFile(filepath.Join(home, "."+shell+"rc"), []byte(rc+"\n"), 0o600); err != nil {
		tb.Fatal(err)
	}
	term, err := Open(Options{Shell: shell, Dir: home, Owners: owners, Start: func(s Shell) (Process, error) {
		cmd := exec.Command(s.Argv[0], s.Argv[1:]...)
		cmd.Dir, cmd.Env = home, []string{
			"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8",
		}
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = s.TTY, s.TTY, s.TTY, s.Files
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		if err := cmd.Start(); err != nil {
			return Process{}, err
		}
		return Process{
			PID:  func() int { return cmd.Process.Pid },
			Wait: func() (int, error) { _ = cmd.Wait(); return cmd.ProcessState.ExitCode(), nil },
			End:  func() { _ = cmd.Process.Kill() },
		}, nil
	}})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(term.Close)
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	tb.Cleanup(cancel)
	return &bench{term, tb, ctx, home}
}

func bothShells(t *testing.T, test func(t *testing.T, shell string)) {
	t.Parallel()
	for _, shell := range []string{Bash, Zsh} {
		t.Run(shell, func(t *testing.T) { test(t, shell) })
	}
}

func (b *bench) start(line string) *Command {
	b.tb.Helper()
	c, err := b.Run(Job{Line: line, Dir: b.State().Dir})
	if err != nil {
		b.tb.Fatal(err)
	}
	return c
}

func (b *bench) finish(c *Command) Outcome {
	b.tb.Helper()
	select {
	case <-c.Done():
	case <-b.ctx.Done():
		b.tb.Fatalf("%.80q did not end; the screen shows\n%s", c.Line, b.Screen().Text)
	}
	return c.Outcome()
}

func (b *bench) expect(line, output string, code int) {
	b.tb.Helper()
	if o := b.finish(b.start(line)); o.Err != nil || o.Output.Text != output || o.ExitCode != code {
		b.tb.Errorf("%.80q gave %.200q, exit %d, error %v; want %.200q, exit %d",
			line, o.Output.Text, o.ExitCode, o.Err, output, code)
	}
}

func (b *bench) see(pattern string, c *Command) {
	b.tb.Helper()
	if why := b.Until(b.ctx, Match{Pattern: regexp.MustCompile(pattern), Command: c}); why != Matched {
		b.tb.Fatalf("waiting for %q ended with %s; the screen shows\n%s", pattern, why, b.Screen().Text)
	}
}

// sleeper says that it runs only once it has the terminal, so that an interrupt cannot come too early.
const sleeper = `sh -c 'echo UP; exec sleep 500'`

func (b *bench) expectInterrupted(line string) {
	b.tb.Helper()
	c := b.start(line)
	b.see("UP", c)
	b.Interrupt(b.ctx, c, false, time.Minute)
	if o := b.finish(c); o.ExitCode != 130 || strings.Contains(o.Output.Text, "LATER") {
		b.tb.Errorf("interrupting %q gave %+v", line, o)
	}
}

func TestLinesActAsIfTyped(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "alias greet='echo hello'; shout() { echo $1!; }", false)
		b.expect("greet; shout a", "hello\na!\n", 0)
		b.expect("typeset N=5; (exit 3)", "", 3)
		b.expect("echo $? $N # note", "3 5\n", 0)
		b.expect("cat <<E\na\n\tb\nE", "a\n\tb\n", 0)
		b.expect(`echo "a!!b" '^c' é€`, "a!!b ^c é€\n", 0)
		b.expect("printf abc", "abc", 0)
		b.expect("X="+strings.Repeat("é", 100_000)+"; echo ${#X}", "100000\n", 0)
		b.expect("test -t 0 && test -t 1 && echo $GIT_PAGER && sh -c 'echo $PAGER'", "cat\ncat\n", 0)
		b.expect("mkdir 'a;b' && cd 'a;b'", "", 0)
		b.expect("PWD=/elsewhere", "", 0)
		if dir := b.State().Dir; dir != b.home+"/a;b" {
			t.Errorf("the folder is %s", dir)
		}
		for _, broken := range []string{`echo "open`, "fi", "echo ${UNSET:?}"} {
			if o := b.finish(b.start(broken)); o.ExitCode == 0 || o.Output.Text == "" {
				t.Errorf("%q gave %+v", broken, o)
			}
		}
		b.expectInterrupted(sleeper + "; echo LATER")
		b.expect("exec >/dev/null 3>x 4>y 9>z; false", "", 1)
		b.expect("echo still >&2", "still\n", 0)
	})
}

func TestHostileStartupFiles(t *testing.T) {
	t.Parallel()
	both := func(rc string) [2]string { return [2]string{rc, rc} }
	for name, rc := range map[string][2]string{
		"replaced hooks": {
			"PROMPT_COMMAND='echo noise'; PS1='> '",
			"precmd() { echo noise; }; precmd_functions=(); preexec() { echo noise; }",
		},
		"fixed hook":    {"readonly PROMPT_COMMAND=:", "setopt ksh_arrays sh_word_split no_aliases"},
		"strict":        both("set -uC; echo $UNSET"),
		"exit on error": both("set -e"),
		"aliases": both("alias printf=false read=false eval=false builtin=false local=false set=false; " +
			"read() { :; }; printf() { :; }"),
		"noisy and slow": both("seq 3000; sleep 1; read answer; IFS=x; TMOUT=1; cd /"),
		"vi":             {"set -o vi", "bindkey -v; zle-line-init() { zle vi-cmd-mode; }; zle -N zle-line-init"},
		"descriptors":    both("exec 3>&1 4>&2"),
	} {
		for i, shell := range []string{Bash, Zsh} {
			t.Run(name+"/"+shell, func(t *testing.T) {
				t.Parallel()
				b := open(t, shell, rc[i], false)
				b.expect("pwd", b.home+"\n", 0)
				b.expect("sh -c 'exit 7'", "", 7)
				b.expectInterrupted(sleeper)
				b.expect("echo ok", "ok\n", 0)
			})
		}
	}
}

func TestACommandCanRemoveTheHooks(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "", false)
		const remove = "PROMPT_COMMAND=; precmd_functions=(); unalias -a; "
		b.expect(remove+"false", "", 1)
		b.expectInterrupted(remove + sleeper)
		b.expect("echo ok", "ok\n", 0)
	})
}

func TestOutputCannotImitateAMark(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "", false)
		o := b.finish(
			b.start(`printf '\033_X;9;prompt;0;/\000\033\\\033]133;D;0\007'; set; typeset -f; set -x; (exit 5)`))
		if o.ExitCode != 5 {
			t.Errorf("got %+v", o)
		}
		if raw := b.Watch(b.ctx, 0).Data; strings.Contains(string(raw), b.mark) {
			t.Error("a mark is in the log")
		}
	})
}

func TestExitGivesItsCodeAndKeepsTheOutput(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "", false)
		if o := b.finish(b.start("echo bye; exit 4")); o.ExitCode != 4 || !o.ShellExited ||
			!strings.HasPrefix(b.Latest().Text, "bye\n") {
			t.Errorf("got %+v", o)
		}
		if _, err := b.Run(Job{Line: "true"}); fault.CodeOf(err) != fault.TargetNotFound {
			t.Errorf("got %v", err)
		}
	})
}

func TestAShellThatNeverPromptsIsExplained(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "echo no licence; exit 3", false)
		if err := b.Ready(b.ctx); err == nil || !strings.Contains(err.Error(), "no licence") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTypeAheadNeverReachesThePrompt(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "", false)
		for _, rest := range []string{"touch leak\n", "touch leak; "} {
			c := b.start("read a; echo got $a")
			if err := b.Input(b.ctx, c, Keys{Text: "one\n" + rest}); err != nil {
				t.Fatal(err)
			}
			b.finish(c)
			b.expect("ls", "", 0)
			if err := b.Input(b.ctx, c, Keys{Text: rest}); fault.CodeOf(err) != fault.RevisionConflict {
				t.Errorf("input after the end gave %v", err)
			}
		}
		b.expect(`stty -echo; printf '\033[6n'`, "", 0) // not even an answer that nobody read
		b.expect("echo ok", "ok\n", 0)
	})
}

func TestForceKillsWhatIgnoresAnInterrupt(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "", false)
		c := b.start(`sh -c 'trap "" INT; echo UP; sleep 500'`)
		b.see("UP", c)
		if b.Interrupt(b.ctx, c, false, 50*time.Millisecond) || !b.Interrupt(b.ctx, c, true, time.Minute) {
			t.Fatal("only force should end it")
		}
		b.expect("echo ok", "ok\n", 0)
	})
}

func TestTheOwnersHalfLineIsNotPartOfTheNextCommand(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "HISTFILE=~/history; SAVEHIST=100", true)
		if err := b.Type(b.ctx, "echo $((6*7))\r"+sleeper+"\r"); err != nil {
			t.Fatal(err)
		}
		b.see(`(?s)42.*\nUP`, nil)
		if _, err := b.Run(Job{Line: "true", Dir: b.home}); fault.CodeOf(err) != fault.TargetBusy {
			t.Errorf("got %v", err)
		}
		_ = b.Type(b.ctx, interrupt)
		_ = b.await(b.ctx, func() bool { return t.Failed() || b.state().Idle() })
		_ = b.Type(b.ctx, "touch half; ")
		b.see("touch half", nil)
		b.expect("test ! -e half", "", 0)
		b.finish(b.start("exit"))
		if saved, _ := os.ReadFile(b.home + "/history"); !strings.Contains(string(saved), "6*7") ||
			regexp.MustCompile("__belay|/dev/fd").Match(saved) {
			t.Errorf("the history is %q", saved)
		}
	})
}

func TestInterruptsInsideTheHooksDoNoLastingHarm(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "", true)
		b.expect("true", "", 0)
		random := rand.New(rand.NewPCG(1, 1))
		for round := 0; round < 20 && !t.Failed(); round++ {
			for range 100 {
				_ = b.Type(b.ctx, interrupt)
				sleep(time.Duration(random.IntN(1000)) * time.Microsecond)
			}
			b.expect("echo $PAGER", "cat\n", 0)
		}
	})
}

func TestAnInterruptAsACommandBeginsOrEndsLeavesNoTrace(t *testing.T) {
	bothShells(t, func(t *testing.T, shell string) {
		b := open(t, shell, "", false)
		random := rand.New(rand.NewPCG(1, 1))
		for round := 0; round < 300 && !t.Failed(); round++ {
			c := b.start("true; echo x")
			if round%2 == 0 {
				_ = b.Begun(b.ctx, c)
			}
			sleep(time.Duration(random.IntN(600)) * time.Microsecond)
			b.Interrupt(b.ctx, c, false, time.Minute)
			b.finish(c)
			b.expect("echo ok", "ok\n", 0)
		}
	})
}

func TestQuestionsAreAnsweredAndTheScreenIsDrawn(t *testing.T) {
	t.Parallel()
	b := open(t, Bash, "", false)
	b.expect(`stty -echo; printf '\033[5;7H\033[6n'; read -d R at; stty echo; echo "${at#??}"`, "5;7\n", 0)
	c := b.start(`seq 100000; printf '\033]0;✳ title\007\033[?1049h\033[1;99r\033[S\033[2;3H東YZ\033[2;5HQ'; read`)
	if why := b.Until(b.ctx, Match{Pattern: regexp.MustCompile("QZ"), Screen: true, Command: c}); why != Matched {
		t.Fatal(why)
	}
	if s := b.Screen(); s != (Screen{Text: "\n  東QZ\n", Row: 2, Col: 6}) || !b.State().FullScreen {
		t.Errorf("got %+v", s)
	}
}

func BenchmarkEcho(b *testing.B) {
	for _, shell := range []string{Bash, Zsh} {
		b.Run(shell, func(b *testing.B) {
			term := open(b, shell, "", false)
			term.expect("true", "", 0)
			for b.Loop() {
				term.expect("echo hi", "hi\n", 0)
			}
		})
	}
}

func BenchmarkFlood(b *testing.B) {
	term := open(b, Bash, "", false)
	for b.Loop() {
		term.finish(term.start("seq 1 1000000"))
	}
}

func TestBashKeepsItsOwnDescriptorsFromCommandsAndStartupFiles(t *testing.T) {
	b := open(t, Bash, "for n in 96 98; do [[ -e /dev/fd/$n ]] && seen+=$n; done; exec 96>&- 98>~/lock", false)
	b.expect(`for n in 96 97 98; do [[ -e /dev/fd/$n ]] && seen+=$n; done; printf %s "$seen"`, "", 0)
	b.expect("exec 96>~/lock 98>~/lock", "", 0)
	b.expect("exec 96>&- 98>&-", "", 0)
	b.expect("test ! -s ~/lock", "", 0)
}
