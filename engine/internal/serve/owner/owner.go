// Package owner serves the host methods that belong to no area: state, requests, sessions,
// registrations, rules and activity.
package owner

import (
	"context"
	"fmt"
	"slices"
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
	inForce, listed := o.Rules.Current(), []hostproto.Workspace{}
	for _, space := range o.Layout.Workspaces() {
		listed = append(listed, hostproto.Workspace{
			ID: space.ID, Name: space.Name, Path: space.Path, Mode: string(inForce.Mode(space.Path)),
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
	inForce := o.Rules.Current()
	state.Running, state.YOLO, state.Shell = o.Sessions.Serving(), inForce.YOLO, inForce.On(policy.ShellSwitch)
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

func (o owner) sessionName(id string) string {
	if s, err := o.Sessions.Get(id); err == nil {
		return s.Name()
	}
	return "a session that was not paired"
}

type stopResult struct {
	Stopped int `json:"stopped"`
	name    string
}

func (o owner) stopSessions(_ context.Context, in oneOrAll) (stopResult, error) {
	name := "all sessions"
	if in.ID != "" {
		name = o.sessionName(in.ID)
	}
	stopped, err := o.Sessions.Stop(in.ID)
	return stopResult{stopped, name}, err
}

type sessionUpdate struct {
	byID
	hostproto.Grant
}

func (o owner) updateSession(ctx context.Context, in sessionUpdate) (namedResult, error) {
	return namedResult{o.sessionName(in.ID)}, o.Sessions.Update(ctx, in.ID, in.Grant)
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

func registrationOf(in hostproto.NewRegistration) hostproto.Registration {
	return hostproto.Registration{
		Label: in.Label, Level: in.Level, Profile: in.Profile, Roots: in.Roots, Automation: in.Automation,
	}
}

func (o owner) register(_ context.Context, in hostproto.NewRegistration) (hostproto.Registration, error) {
	defer o.Host.Changed("state")
	return o.Registrations.Create(registrationOf(in))
}

func (o owner) askToRegister(in hostproto.NewRegistration) (string, []hostproto.Detail, error) {
	r, err := o.Registrations.Check(registrationOf(in))
	details := []hostproto.Detail{{Label: "Profile", Text: r.Profile}}
	if len(r.Roots) > 0 {
		details = append(details, hostproto.Detail{Label: "Also reaches", Text: strings.Join(r.Roots, "\n")})
	}
	if r.Automation {
		details = append(details, hostproto.Detail{
			Label: "Automation", Text: "One pairing serves every script until Belay quits.",
		})
	}
	return fmt.Sprintf("register %s at the %s level", r.Label, r.Level), details, err
}

type registrationList struct {
	Registrations []hostproto.Registration `json:"registrations"`
}

func (o owner) registrations(context.Context, area.None) (registrationList, error) {
	return registrationList{o.Registrations.All()}, nil
}

func (o owner) revoke(_ context.Context, in byID) (namedResult, error) {
	defer o.Host.Changed("registrations")
	r, _ := o.Registrations.Get(in.ID) // Revoke refuses an unknown id
	return namedResult{r.Label}, o.Sessions.Revoke(in.ID)
}

type grantChoice struct {
	ID          string `json:"id,omitempty"`
	WorkspaceID string `json:"workspaceId,omitempty" help:"only those in this workspace's folder"`
}

// revokedGrants is an empty result that tells the log what went.
type revokedGrants struct{ grants []hostproto.SessionGrant }

func (o owner) revokeGrants(_ context.Context, in grantChoice) (revokedGrants, error) {
	folder, err := o.folder(in.WorkspaceID)
	if err != nil {
		return revokedGrants{}, err
	}
	chosen := o.Sessions.Grants(folder)
	if in.ID != "" {
		chosen = slices.DeleteFunc(chosen, func(g hostproto.SessionGrant) bool { return g.ID != in.ID })
		if len(chosen) == 0 {
			return revokedGrants{}, fmt.Errorf("there is no session grant %q", in.ID)
		}
	}
	ids := map[string]bool{}
	for _, g := range chosen {
		ids[g.ID] = true
	}
	o.Sessions.DropGrants(func(g policy.SessionGrant) bool { return ids[g.ID] })
	return revokedGrants{chosen}, nil
}
