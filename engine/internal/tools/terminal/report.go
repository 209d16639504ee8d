package terminal

import (
	"regexp"
	"syscall"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/output"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

const maxPattern = 1000

// pattern compiles an until argument; it returns nil for none.
func pattern(until string) (*regexp.Regexp, error) {
	if until == "" {
		return nil, nil
	}
	if len(until) > maxPattern {
		return nil, fault.LimitExceeded.Errorf("until is longer than %d bytes", maxPattern)
	}
	if _, err := regexp.Compile(until); err != nil {
		return nil, fault.InvalidArgument.Errorf("until: %v", err)
	}
	return regexp.Compile("(?m)" + until)
}

// result returns the reply that carries some of a terminal's output.
func (p *panel) result(e output.Excerpt) tool.Result {
	r := tool.Result{Fields: tool.Fields{"terminalId": p.id, "cursor": e.Next}, Body: e.Text}
	if e.Cut > 0 {
		r.Fields["truncated"] = true
		r.Fields["more"] = "belay_terminal_read with this cursor pages through what " +
			"was left out"
	}
	if p.unisolated {
		r.Fields["isolated"] = false
	}
	return r
}

// commandResult is result for a command's operation, of which earlier replies may have held a part.
func (p *panel) commandResult(whole output.Excerpt, unseen terminal.Unseen) tool.Result {
	r := p.result(whole)
	if unseen.Earlier > 0 {
		r.Unseen = p.result(unseen.Excerpt).AsUnseen(unseen.Earlier)
	}
	return r
}

// showScreen makes the screen a reply's body.
func (p *panel) showScreen(r *tool.Result) {
	s := p.Screen()
	r.Body = s.Text
	r.Fields["mode"] = "screen"
	r.Fields["row"] = s.Row
	r.Fields["column"] = s.Col
	r.Unseen = nil
	delete(r.Fields, "truncated")
	delete(r.Fields, "more")
}

// addState adds what has become of the latest command, and of the shell.
func (p *panel) addState(fields tool.Fields) {
	s := p.State()
	fields["running"] = !s.Idle() && !s.Exited
	if s.Command != nil && !s.Running && s.OwnersJob == 0 {
		if o := s.Command.Outcome(); o.Err == nil {
			addExit(fields, o.ExitCode)
		}
	}
	if s.Exited {
		fields["shellExited"] = true
	}
	if s.Draft.Text != "" {
		fields["typed"] = s.Draft.Text
	}
}

func addExit(fields tool.Fields, code int) {
	fields["exitCode"] = code
	if code > 128 {
		if name := unix.SignalName(syscall.Signal(code - 128)); name != "" {
			fields["signal"] = name
		}
	}
}

// addReason says why a wait ended.
func addReason(fields tool.Fields, why terminal.Reason) {
	fields["reason"] = why
	if why == terminal.Asking {
		fields["waitingForInput"] = true
	}
}
