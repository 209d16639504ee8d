// Package owner serves the host methods that belong to no area: state, requests, sessions,
// registrations, rules and activity.
package owner

import (
	"context"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/policy"
)

type owner struct{ *area.Parts }

type oneOrAll struct {
	ID string `json:"id,omitempty" help:"without it, all"`
}

type inWorkspace struct {
	WorkspaceID string `json:"workspaceId,omitempty"`
}

type byPath struct {
	Path string `json:"path"`
}

// namedResult is an empty result that gives the log the name of what was changed.
type namedResult struct{ name string }

type byID struct {
	ID string `json:"id"`
}

// New returns the methods as an area without tools.
func New(p *area.Parts) (area.Area, error) {
	o := owner{p}
	p.Rules.Observe(o.rulesChanged)
	p.Activity.UndoState = p.Undo.Status
	return area.Area{Name: "Sessions, rules and activity", Methods: o.methods()}, nil
}

// serverSettings is stored as the document "server".
type serverSettings struct {
	AutoStart *bool `json:"autoStart"`
}

// AutoStart returns the owner's choice of whether agents are served from the launch, or nil.
func AutoStart(p *area.Parts) (*bool, error) {
	var settings serverSettings
	err := store.Load(p.DB, "server", &settings)
	return settings.AutoStart, err
}

func (o owner) listWorkspaces() []hostproto.Workspace {
	current := o.Rules.Current()
	listed := []hostproto.Workspace{}
	for _, space := range o.Layout.Workspaces() {
		listed = append(listed, hostproto.Workspace{
			ID: space.ID, Name: space.Name, Path: space.Path, Mode: string(current.Mode(space.Path)),
			Containable: o.Containable(space.Path),
		})
	}
	return listed
}

func (o owner) findWorkspace(_ context.Context, in byPath) (inWorkspace, error) {
	folder, err := paths.Canonical(in.Path)
	var found hostproto.Space
	for _, space := range o.Layout.Workspaces() {
		if paths.Inside(space.Path, folder) && len(space.Path) > len(found.Path) {
			found = space
		}
	}
	return inWorkspace{found.ID}, err
}

func (o owner) state(context.Context, area.None) (hostproto.State, error) {
	autoStart, err := AutoStart(o.Parts)
	state := hostproto.State{
		Version:   hostproto.Version,
		AutoStart: autoStart,
		UserHome:  o.UserHome,
		Sandbox:   "isolated",
		Notices:   o.Notices.All(),
	}
	if !o.Launcher.Isolated() {
		state.Sandbox, state.Notices = "none", append(state.Notices, o.Launcher.Notice())
	}
	current := o.Rules.Current()
	state.Running, state.YOLO, state.Shell = o.Sessions.Serving(), current.YOLO, current.On(policy.ShellSwitch)
	state.Workspaces, state.Sessions, state.Requests = o.listWorkspaces(), o.Sessions.Paired(), o.Requests.Waiting()
	state.Ended, state.DefaultShell = o.Requests.Ended(), o.Sessions.DefaultShell()
	return state, err
}

type answerResult struct {
	Void    bool `json:"void,omitempty" help:"The approval was not used, because what it was for had changed"`
	request hostproto.Request
}

func (o owner) answer(ctx context.Context, answer hostproto.Answer) (answerResult, error) {
	request, void, err := o.Requests.Answer(ctx, answer)
	return answerResult{void, request}, err
}

type oneRequest struct {
	ID string `json:"id"`
}

func (o owner) request(_ context.Context, in oneRequest) (hostproto.Request, error) {
	return o.Requests.Get(in.ID)
}

type serverChange struct {
	Running *bool `json:"running"`
	serverSettings
}

func (c serverChange) sentence() string {
	var done []string
	if c.Running != nil {
		done = append(done, "turned serving agents "+rules.OnOrOff(*c.Running))
	}
	if c.AutoStart != nil {
		done = append(done, "turned automatic start "+rules.OnOrOff(*c.AutoStart))
	}
	return strings.Join(done, " and ")
}

func (o owner) setServer(_ context.Context, in serverChange) (area.None, error) {
	if in.Running != nil {
		o.Sessions.Serve(*in.Running)
	}
	if in.AutoStart == nil {
		return area.None{}, nil
	}
	defer o.Host.Changed("state")
	return area.None{}, store.Save(o.DB, "server", in.serverSettings)
}

func (o owner) dismissNotices(context.Context, area.None) (area.None, error) {
	o.Notices.Dismiss()
	return area.None{}, nil
}
