package policy

import (
	"fmt"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

// Verdict is what becomes of a call.
type Verdict string

// The three verdicts.
const (
	Run  Verdict = "run"
	Ask  Verdict = "ask"
	Deny Verdict = "deny"
)

// Precedence is a place in the order of precedence that docs/security.md publishes. The first that applies wins.
type Precedence int

// The order.
const (
	BySession Precedence = iota + 1
	ByPlace
	BySwitch
	ByBlock
	ByOwnerOnly
	ByYOLO
	ByAlwaysAsk
	ByUnisolated
	ByAuto
	BySmart
)

// Decision is a verdict with its reason.
type Decision struct {
	Verdict    Verdict
	Precedence Precedence
	Code       fault.Code // of a denial
	Reason     string
	Rule       string // the id of the rule or grant that decided, if one did
	Classes    []Class
	Lacks      []Permission // those that the session would need, if that is why it is denied
	Offer      Offer        // what else the card can offer, for Ask
	// Wildcard says that only an allowance with * covers the destination.
	Wildcard bool
}

// Err returns a denial as an error, and nil for the other verdicts.
func (d Decision) Err() error {
	if d.Verdict != Deny {
		return nil
	}
	return &fault.Error{Code: d.Code, Message: d.Reason}
}

func deny(by Precedence, code fault.Code, format string, args ...any) Decision {
	return Decision{Verdict: Deny, Precedence: by, Code: code, Reason: fmt.Sprintf(format, args...)}
}

// Admit is the first step of the order, which needs no plan. Its verdict is Run or Deny.
func Admit(b *CompiledRules, s *Subject, t Tool, also ...Permission) Decision {
	if !s.Paired {
		return deny(BySession, fault.PairingRequired, "the owner has not approved this connection yet")
	}
	if tools, all, _ := b.ProfileTools(s.Profile); !all && !slices.Contains(tools, t.Name) {
		return deny(BySession, fault.ProfileDenied,
			"belay_%s is not in this connection's profile, %s; the owner can register it with another",
			t.Name, s.Profile)
	}
	if !s.Level.AtLeast(t.Level) {
		return deny(BySession, fault.LevelDenied, "belay_%s needs the %s level; this connection is %s",
			t.Name, t.Level, s.Level)
	}
	var lacks []Permission
	for _, needed := range append([]Permission{t.Permission}, also...) {
		if needed != "" && !slices.Contains(s.Permissions, needed) && !slices.Contains(lacks, needed) {
			lacks = append(lacks, needed)
		}
	}
	if len(lacks) == 0 {
		return Decision{Verdict: Run, Precedence: BySession}
	}
	d := deny(BySession, fault.ScopeDenied,
		"this call needs the permission %s, which this session lacks; ask the owner to grant it", lacks[0])
	d.Lacks = lacks
	return d
}

// SwitchedOff returns the switch that keeps a tool off, or "".
func (r *Rules) SwitchedOff(t Tool) string {
	for _, name := range [...]string{t.Switch, t.Name} {
		if name != "" && !r.On(name) {
			return name
		}
	}
	return ""
}

// Decide judges a planned call.
func Decide(b *CompiledRules, s *Subject, t Tool, e *Effect) Decision {
	needs := b.needs(s, e)
	d := Admit(b, s, t, e.permissions(s, t)...)
	if d.Verdict != Deny {
		d = b.checkDenials(s, t, e, needs)
	}
	if d.Verdict != Deny {
		d = b.runOrAsk(s, t, e, needs)
	}
	for _, class := range Classes {
		if slices.ContainsFunc(needs, func(n need) bool { return n.class == class }) {
			d.Classes = append(d.Classes, class)
		}
	}
	return d
}

// need is one class of a call, with the path or the command that it is about.
type need struct {
	class   Class
	access  *Access
	command *Command
}

// writesSelfRunningFile reports whether a need is the writing of a file that runs by itself.
func (n need) writesSelfRunningFile() bool { return n.class == Execute && n.access != nil }

func (b *CompiledRules) needs(s *Subject, e *Effect) []need {
	needs := make([]need, 0, len(e.Classes)+len(e.Paths)+len(e.Commands))
	for _, class := range e.Classes {
		needs = append(needs, need{class: class})
	}
	for i := range e.Paths {
		a := &e.Paths[i]
		either := func(is func(*Subject, string) bool) bool {
			return is(s, a.Real) || a.Written != a.Real && is(s, a.Written)
		}
		needs = append(needs, need{class: a.Class, access: a})
		if either(b.IsSensitive) {
			needs = append(needs, need{class: Sensitive, access: a})
		}
		if Change.AlsoBlocks(a.Class) && either(b.RunsByItself) {
			needs = append(needs, need{class: Execute, access: a})
		}
	}
	for i := range e.Commands {
		needs = append(needs, need{class: Execute, command: &e.Commands[i]})
		if e.Commands[i].External {
			needs = append(needs, need{class: External, command: &e.Commands[i]})
		}
	}
	return needs
}

// places returns the one or two paths at which blocks and modes see a need.
func (n need) places(s *Subject) []string {
	first, second := s.Folder, ""
	if n.access != nil {
		first, second = n.access.Real, n.access.Written
	} else if n.command != nil {
		first, second = n.command.Dir, n.command.Program
		if !paths.Inside(s.Folder, first) {
			first = s.Folder // a shell that has left the workspace is still the workspace's
		}
	}
	if second == "" || second == first {
		return []string{first}
	}
	return []string{first, second}
}

// checkDenials holds the steps of the order that deny a planned call.
func (b *CompiledRules) checkDenials(s *Subject, t Tool, e *Effect, needs []need) Decision {
	for _, a := range e.Paths {
		if s.Protects(a.Real) || s.Protects(a.Written) {
			return deny(ByPlace, fault.PathDenied, "%s is one of Belay's own files, which no agent can reach",
				a.Written)
		}
		if !a.MayBeOutside && !paths.InsideAny(s.Roots, a.Real) {
			return deny(ByPlace, fault.PathDenied,
				"%s leads outside the granted workspaces; belay_project_open asks the owner for another folder",
				a.Written)
		}
	}
	if name := b.SwitchedOff(t); name != "" {
		return deny(BySwitch, fault.ToolOff, "the %s switch is off; the owner can turn it on under Tools & Security",
			name)
	}
	if len(needs) == 0 {
		needs = []need{{}}
	}
	for _, n := range needs {
		for _, path := range n.places(s) {
			if rule := b.Block(s, t.Name, n.class, path); rule != nil {
				d := deny(ByBlock, fault.Blocked,
					"the owner blocks %s, which covers %s; only the owner can remove a block",
					rule, s.name(path))
				d.Rule = rule.ID
				return d
			}
		}
	}
	return Decision{Verdict: Run}
}

// runOrAsk holds the steps of the order that choose between running and asking.
func (b *CompiledRules) runOrAsk(s *Subject, t Tool, e *Effect, needs []need) Decision {
	mode := b.strictestMode(s, needs)
	switch {
	case e.Licence:
		return Decision{Verdict: Ask, Precedence: ByOwnerOnly, Reason: "only the owner can accept a licence"}
	case e.TakesInput:
		return Decision{Verdict: Ask, Precedence: ByOwnerOnly, Reason: "you are controlling this panel"}
	case b.YOLO:
		return Decision{Verdict: Run, Precedence: ByYOLO, Reason: "YOLO is on"}
	case e.NeedsConsent:
		return Decision{Verdict: Ask, Precedence: ByAlwaysAsk, Reason: "it would give the session more than it has"}
	case e.NeverAsks:
		return Decision{Verdict: Run, Precedence: ByAlwaysAsk, Reason: "it concerns only the session's own things"}
	case mode == AlwaysAsk:
		return Decision{Verdict: Ask, Precedence: ByAlwaysAsk, Reason: "the folder is set to Always ask"}
	case e.Unisolated && b.Sandboxed(s.Folder) && !b.mayRunUnisolated(s, e):
		return Decision{
			Verdict: Ask, Precedence: ByUnisolated, Reason: "it would run outside the sandbox, not isolated",
		}
	case b.Sandboxed(s.Folder) && slices.ContainsFunc(needs, need.writesSelfRunningFile):
		return Decision{
			Verdict: Ask, Precedence: ByUnisolated, Reason: "it writes a file that runs by itself, outside the sandbox",
		}
	case mode == Auto:
		return Decision{Verdict: Run, Precedence: ByAuto, Reason: "the folder is set to Auto"}
	}
	return b.smart(s, t, e, needs)
}

// strictestMode keeps a workspace in Auto from reaching into a folder that asks.
func (b *CompiledRules) strictestMode(s *Subject, needs []need) Mode {
	mode := b.Mode(s.Folder)
	for _, n := range needs {
		if n.access != nil && mode != AlwaysAsk {
			if there := b.Mode(n.access.Real); mode.LooserThan(there) {
				mode = there
			}
		}
	}
	return mode
}

func (b *CompiledRules) mayRunUnisolated(s *Subject, e *Effect) bool {
	return len(e.Commands) > 0 && !slices.ContainsFunc(e.Commands, func(c Command) bool {
		return c.Opaque || !b.Program(s.Folder, c.Program).Unisolated
	})
}

func (s *Subject) name(path string) string {
	if rel, ok := paths.Below(s.Folder, path); ok && rel != "" && s.Folder != "" {
		return rel
	} else if path == s.Folder {
		return "this whole workspace"
	}
	return path
}
