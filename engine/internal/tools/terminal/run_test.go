package terminal_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"belay/engine/internal/e2e/rig"
)

func TestOneReplyHoldsRenderedOutputAndExitCode(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			rig.Need(t, shell)
			d := desk{Rig: rig.New(t)}
			d.agent = d.Agent("develop", "auto", rig.Args{"shell": shell})
			d.homeFile("."+shell+"rc",
				"alias mine='echo from rc'\nPROMPT_COMMAND='echo noise'\nprecmd() { echo noise; }\n")
			d.File("sub/a", "")
			for _, c := range []struct {
				command, output string
				code            int
			}{
				{"mine", "from rc\n", 0},
				{"echo FAIL >&2; false", "FAIL\n", 1},
				{"cat <<E\r\n\ta\r\nE\r\n", "\ta\n", 0},
				{"echo a # note", "a\n", 0},
				{`for i in $(seq 5000); do printf '\rstep %d' $i; done; echo`, "step 5000\n", 0},
				{`printf '\033[31mred\033[0m\n'`, "red\n", 0},
				{`printf '\342\202'; sleep 0.1; printf '\254'`, "€", 0},
				{"tty >/dev/null && ls /usr >/dev/null", "", 0},
				{"cd sub && A=1 sh -c 'echo $A; ls'", "1\na\n", 0},
			} {
				d.is(d.run(c.command).OK("exitCode", c.code), c.output)
			}
			d.run("sleep 1 &").OK("exitCode", 0, "cwd", "sub")
			d.run("sh -c 'kill -KILL $$'").OK("exitCode", 137, "signal", "SIGKILL")
			exited := d.run("wait; echo last; exit 3").OK("exitCode", 3, "shellExited", true)
			d.holds(d.at(exited, "read").OK("shellExited", true), "last\n")
			d.at(exited, "run", "command", "true").Refused("TARGET_NOT_FOUND")
			d.run("true").OK("exitCode", 0)
		})
	}
}

func TestALongCommandOutlivesItsCall(t *testing.T) {
	d := newDesk(t, "auto")
	started := d.run("until [ -e go ]; do sleep 0.1; done; echo end", "waitMs", 50).Has("state", "running")
	rig.Until(t, "its terminal", func() bool {
		started = d.agent.Call("operation_get", rig.Args{"operationId": started.Text("operationId"), "waitMs": 0})
		return started.Text("terminalId") != ""
	})
	d.at(started, "read").OK("running", true)
	d.File("go", "")
	d.is(d.finish(started).OK("exitCode", 0), "end\n")
}

func TestWaitsSayWhyTheyEnded(t *testing.T) {
	d := newDesk(t, "auto")
	server := d.run("echo 'Error: retrying'; sleep 0.3; echo READY; printf 'progress > '; sleep 500",
		"until", "^READY$")
	server.Has("state", "running", "reason", "match", "exitCode", nil)
	d.at(server, "read", "until", "progress > ").OK("reason", "match", "running", true, "waitingForInput", nil)
	d.at(server, "read", "until", "never", "waitMs", 50).OK("reason", "deadline", "running", true)
	d.at(server, "run", "command", "true").Refused("TARGET_BUSY")
	d.run("echo other", "until", "never").OK("exitCode", 0)
}

func TestReplacingTheShellNeitherHangsNorLies(t *testing.T) {
	d := newDesk(t, "auto")
	replaced := d.run("exec sh").Has("state", "running", "exitCode", nil)
	d.run("false").OK("exitCode", 1)
	d.at(replaced, "input", "text", "exit 9", "keys", enter).OK()
	d.finish(replaced).OK("exitCode", 9, "shellExited", true)
}

func TestNoPagerHoldsACommand(t *testing.T) {
	d := newDesk(t, "auto")
	rig.Need(t, "less")
	d.File("long", strings.Repeat("line\n", 200))
	d.Repository()
	d.Run("git", "config", "core.pager", "less")
	d.homeFile(".bashrc", "export PAGER=less GIT_PAGER=less\n")
	d.holds(d.run("git log -p").OK("exitCode", 0), "+line")

	paging := d.run("less long").Has("state", "running", "waitingForInput", true, "mode", "screen")
	d.holds(paging, "line\nlong")
	d.at(paging, "input", "text", "q").OK()
	d.finish(paging).OK("exitCode", 0)
}

func TestTheLoginProfileSuppliesThePath(t *testing.T) {
	t.Parallel()
	d := desk{Rig: rig.Prepare(t, "PATH=/usr/bin:/bin", "SHELL=")}
	d.homeFile("tools/mytool", "#!/bin/sh\necho found\n")
	d.homeFile(".profile", "PATH=$HOME/tools:$PATH\n")
	d.Start()
	d.agent = d.Agent("develop", "auto")
	d.is(d.run("mytool").OK("exitCode", 0), "found\n")
}

func TestEveryReplyHasItsOwnOutput(t *testing.T) {
	rig.NotQuick(t, "it waits for slow commands")
	d := newDesk(t, "auto")
	var replies []func() rig.Reply
	for i := range 50 {
		replies = append(replies,
			d.agent.Start("terminal_run", rig.Args{"command": fmt.Sprintf("sleep 1; echo job%d.", i)}))
	}
	for i, reply := range replies {
		d.is(d.finish(reply()).OK("exitCode", 0), fmt.Sprintf("job%d.\n", i))
	}
	for range 550 {
		d.is(d.run("echo job.").OK("exitCode", 0), "job.\n")
	}
}

func TestACommandGoesOnlyWhereItIsSent(t *testing.T) {
	d := newDesk(t, "auto")
	d.File("sub/a", "")
	a := d.agent.Call("terminal_create", rig.Args{"cwd": "sub"}).OK("cwd", "sub", "shell", "bash")
	b := d.agent.Call("terminal_create", nil).OK("cwd", ".")
	d.agent.Call("panel_focus", rig.Args{"panelId": b.Text("terminalId")}).OK()
	d.is(d.at(a, "run", "command", "pwd"), d.Project+"/sub\n")
	d.is(d.at(b, "read", "cursor", b.Int("cursor")), "")
	d.agent.Call("terminal_create", rig.Args{"cwd": "sub/a"}).Refused("TARGET_NOT_FOUND")
	d.agent.Call("terminal_create", rig.Args{"cwd": ".."}).Refused("PATH_DENIED")
}

func TestReadsJoinUp(t *testing.T) {
	d := newDesk(t, "auto")
	first := d.run(`printf abc; until [ -e go ]; do sleep 0.1; done; printf 'def\nghi'`, "until", "abc")
	d.File("go", "")
	d.is(d.finish(first), "abcdef\nghi")
	d.is(d.at(first, "read", "cursor", first.Int("cursor")), "def\nghi\n")

	long := d.run("seq 9000").OK("truncated", true)
	all, _, _ := strings.Cut(long.Body, "[…")
	for page := long; page.Fields["truncated"] == true; all += page.Body {
		page = d.at(long, "read", "cursor", page.Int("cursor")).OK()
	}
	if all != d.Run("seq", "9000") {
		t.Errorf("the pages hold %d bytes, ending %q", len(all), all[len(all)-30:])
	}
}

func TestAFloodIsBounded(t *testing.T) {
	d := newDesk(t, "auto")
	flood := d.finish(d.run("seq 1 1000000")).OK("exitCode", 0, "truncated", true)
	for _, reply := range []rig.Reply{flood, d.at(flood, "read")} {
		if len(reply.Body) > 11_000 || !strings.HasPrefix(reply.Body, "1\n2\n") ||
			!strings.HasSuffix(reply.Body, "\n1000000\n") {
			t.Errorf("got %v", reply)
		}
	}
	if d.at(flood, "read", "cursor", flood.Int("cursor")).Int("lostBytes") < 4<<20 {
		t.Error("more is kept than the limit")
	}
}

func TestCancellingStopsTheCommand(t *testing.T) {
	rig.NotQuick(t, "it waits for slow commands")
	d := newDesk(t, "auto")
	marker := fmt.Sprintf("sleep 501.%d", os.Getpid())
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = d.agent.Do(ctx, "terminal_run", rig.Args{"command": marker}) }()
	rig.Until(t, "the command", func() bool { return rig.Running(t, marker) })
	cancel()
	rig.Until(t, "its end", func() bool { return !rig.Running(t, marker) })

	deaf := d.run(`trap '' INT; echo UP; while :; do sleep 1; done`, "until", "UP")
	d.holds(d.agent.Call("operation_cancel", rig.Args{"operationId": deaf.Text("operationId")}), "UP")
	d.finish(deaf).Has("state", "cancelled", "effectState", "partial")
}

func TestNoOrphans(t *testing.T) {
	for name, end := range map[string]func(desk){
		"session stopped":   func(d desk) { d.Host("sessions.stop", nil) },
		"agent gone":        func(d desk) { d.agent.Close() },
		"engine killed":     func(d desk) { d.Kill() },
		"engine terminated": func(d desk) { _ = d.Engine.Process.Signal(syscall.SIGTERM) },
	} {
		for _, sandbox := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", sandbox), func(t *testing.T) {
				d := newDesk(t, "auto")
				d.Rule("sandbox.set", rig.Args{"workspaceId": d.Workspace, "on": sandbox})
				marker := fmt.Sprintf("sleep 502.%d", d.Engine.Process.Pid)
				d.run(fmt.Sprintf("(nohup %s >/dev/null 2>&1 &); %[1]s & sh -c '%[1]s'", marker), "waitMs", 0)
				rig.Until(t, "the children", func() bool {
					return strings.Count(d.Run("ps", "-axww", "-o", "args="), "\n"+marker) == 3
				})
				end(d)
				rig.Until(t, "their end", func() bool { return !rig.Running(t, marker) })
			})
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	d := newDesk(t, "auto")
	d.run(" \n").Refused("INVALID_ARGUMENT")
	d.run("echo \x00").Refused("INVALID_ARGUMENT")
	d.run("true", "until", "(").Refused("INVALID_ARGUMENT")
	d.run(": " + strings.Repeat("x", 1<<20)).Refused("LIMIT_EXCEEDED")
	d.run("true", "terminalId", "tm_none").Refused("TARGET_NOT_FOUND")
	idle := d.run("cat >long <<'E'\n"+strings.Repeat("!! \t\n", 40_000)+"E").OK("exitCode", 0)
	if len(d.Read("long")) != 200_000 {
		t.Error("a long command was altered")
	}
	d.at(idle, "input").Refused("INVALID_ARGUMENT")
	d.at(idle, "input", "keys", []string{"C-c"}).Refused("INVALID_ARGUMENT")
	d.at(idle, "read", "cursor", -1).Refused("INVALID_ARGUMENT")
	d.at(idle, "interrupt").OK("running", false)
}
