package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/integrations/agentcli"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

const (
	maxHookSize  = 1 << 20
	maxHookPaths = 256
)

// answerHook takes what a CLI says of its own work. The sandbox applies, whatever it says or leaves out.
func (r *run) answerHook(ctx context.Context, params json.RawMessage) (any, error) {
	var hook agentcli.Hook
	if len(params) > maxHookSize || json.Unmarshal(params, &hook) != nil || len(hook.Paths) > maxHookPaths {
		return nil, fault.InvalidArgument.Errorf("that is not a hook's report")
	}
	select {
	case <-r.started:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	var answer agentcli.HookAnswer
	switch hook.Moment {
	case agentcli.Started:
		r.endStart()
	case agentcli.Prompted:
		return answer, r.beginTurn("prompt: " + hook.Prompt)
	case agentcli.Answered:
		r.process.EndCommand()
		r.endTurn()
	case agentcli.BeforeTool:
		r.hasCalledATool.Store(true)
		return r.beforeTool(ctx, hook)
	case agentcli.WouldAsk:
		answer.Allow = hook.Kind != "" // Belay has judged it just before
	case agentcli.AfterTool:
		if hook.Kind == agentcli.KindCommand || hook.Kind == agentcli.KindEdit {
			r.process.EndCommand()
			answer.Notice = r.noticeForModel(r.collect())
		}
	}
	return answer, nil
}

func (r *run) beforeTool(ctx context.Context, hook agentcli.Hook) (agentcli.HookAnswer, error) {
	if hook.Kind == agentcli.KindBelay {
		return agentcli.HookAnswer{Allow: true}, nil // the gate judges and logs it
	}
	if err := r.needTurn(); err != nil {
		return agentcli.HookAnswer{}, err
	}
	call := r.describe(hook)
	entry := r.entry(clip.Line(hook.Tool, 60), call.summary)
	if hook.Kind == "" {
		r.Activity.Note(entry) // the CLI's own prompt decides
		return agentcli.HookAnswer{}, nil
	}
	decision := r.decide(call)
	entry.Decision = string(decision.Verdict)
	entry.Rule = decision.Rule
	entry.Classes = policy.ClassNames(decision.Classes)
	err := decision.Err()
	if decision.Verdict == policy.Ask {
		err = r.askAbout(ctx, hook, call, decision, entry)
	} else {
		entry.Code = string(decision.Code)
		r.Activity.Note(entry)
	}
	if err != nil {
		r.refusals.note("its call to %s", call.summary)
		return agentcli.HookAnswer{Denial: "Belay: " + err.Error()}, nil
	}
	r.collect()
	return agentcli.HookAnswer{Allow: true}, r.process.NextCommand(redactedLine(call.text))
}

// ownCall is a call of one of the CLI's own tools, as policy sees it.
type ownCall struct {
	tool    policy.Tool
	effect  policy.Effect
	summary string
	text    string
}

func (r *run) describe(hook agentcli.Hook) (call ownCall) {
	class, verb := policy.Read, "read"
	switch hook.Kind {
	case agentcli.KindCommand:
		call.tool.Permission, call.text = policy.Exec, hook.Text
		call.effect.Commands = []policy.Command{{Argv: []string{hook.Text}, Dir: r.folder, Opaque: true}}
		call.summary = "run `" + redactedLine(hook.Text) + "`"
		return call
	case agentcli.KindEdit:
		class, verb = policy.Change, "edit"
		call.tool.Permission = policy.FilesWrite
	case agentcli.KindRead:
		call.tool.Permission = policy.FilesRead
	default:
		call.summary = "use its tool " + clip.Line(hook.Tool, 60)
		return call
	}
	base := r.dir
	if filepath.IsAbs(hook.Dir) {
		base = hook.Dir
	}
	var names []string
	for _, written := range hook.Paths {
		// Beyond the workspace the program has other files than the engine has, and the sandbox alone decides.
		path, err := paths.Resolve(base, written, true, nil)
		if rel, inside := paths.Below(r.folder, path.Real); err == nil && inside {
			call.effect.Paths = append(call.effect.Paths, tool.Access(class, path))
			written = filepath.Clean(rel)
		}
		names = append(names, written)
	}
	if len(call.effect.Paths) == 0 {
		call.effect.Paths = []policy.Access{{Class: class, Written: r.folder, Real: r.folder}}
	}
	if len(names) == 0 {
		names = []string{"the workspace"}
	}
	call.summary = redactedLine(verb + " " + strings.Join(names, ", "))
	call.text = call.summary
	return call
}

func (r *run) decide(call ownCall) policy.Decision {
	call.tool.Level = policy.Develop
	if call.tool.Permission != policy.FilesRead && r.turnProblem() != "" {
		call.effect.Classes = []policy.Class{policy.Overwrite}
	}
	decision := policy.Decide(r.Rules.Current(), r.subject(), call.tool, &call.effect)
	// No answer could let the CLI's own tool past the sandbox, so the model is sent to the tool that can ask.
	switch {
	case decision.Verdict == policy.Deny, call.tool.Permission == policy.Exec:
		return decision
	case slices.Contains(decision.Classes, policy.Sensitive):
		decision.Reason = "that is a secret, which the sandbox hides; belay_files_read and belay_files_edit ask for it"
	case slices.Contains(decision.Classes, policy.Execute):
		decision.Reason = "that file would run by itself later, outside the sandbox; belay_files_write asks for it"
	default:
		return decision
	}
	decision.Verdict, decision.Code = policy.Deny, fault.PathDenied
	return decision
}

func (r *run) askAbout(
	ctx context.Context, hook agentcli.Hook, call ownCall, decision policy.Decision, entry hostproto.Entry,
) error {
	s := r.session
	_, err := r.Approver.Ask(ctx, approval.Question{
		Card: hostproto.Request{
			Kind: hostproto.KindCall, Summary: fmt.Sprintf("%s wants to %s", s.Name(), call.summary),
			Choices:   []string{hostproto.Deny, hostproto.Once},
			SessionID: s.ID, Label: s.Registration.Label, Number: s.Number, Level: s.Registration.Level, Chain: s.Chain,
			Tool: entry.Tool, Classes: entry.Classes, WorkspaceID: r.workspace.ID, Reason: decision.Reason,
			Details: []hostproto.Detail{{Label: "As its own tool reports it", Text: hook.Text}},
		},
		Entry:   &entry,
		Decide:  func(context.Context) (policy.Decision, error) { return r.decide(call), nil },
		Changed: s.Changed,
	})
	return err
}
