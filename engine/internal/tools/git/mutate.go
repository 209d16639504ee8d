package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
)

const (
	maxPaths    = 1000
	maxCardDiff = 64 << 10
)

type mutateArguments struct {
	Action  string   `json:"action" enum:"stage,unstage,commit,branch,switch,fetch,pull,push,discard"`
	Paths   []string `json:"paths,omitempty" help:"for commit: stage and commit only these"`
	Message string   `json:"message,omitempty"`
	Amend   bool     `json:"amend,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	Create  bool     `json:"create,omitempty" help:"switch to a new branch"`
	Ref     string   `json:"ref,omitempty" help:"start of a new branch, or commit to detach at"`
	Remote  string   `json:"remote,omitempty"`
	Repo    string   `json:"repo,omitempty" help:"folder of a nested repository"`
}

// change is one git_mutate call while it is planned and made.
type change struct {
	*tools
	call  *tool.Call
	in    mutateArguments
	repo  *git.Repo
	named []paths.Path // the paths argument

	effect        policy.Effect
	summary       string
	uses          git.Uses
	fields        tool.Fields
	failureFields tool.Fields // sent instead of fields if act fails
	// agentAddresses are those of the remote, if an agent set one and the owner has not approved it yet.
	agentAddresses []string
	// card, which may be nil, gives the evidence beyond details.
	card    func(context.Context, *tool.Evidence) error
	details []hostproto.Detail
	state   string // what the plan depends on
	// act is nil if there is nothing to do. It may return a body.
	act func(context.Context, *git.Writer, *tool.Run) (string, error)
}

// action is how one action is planned, and which arguments it takes.
type action struct {
	plan  func(*change, context.Context) error
	takes []string
}

var actions = map[string]action{
	"stage":   {(*change).stage, []string{"paths"}},
	"unstage": {(*change).unstage, []string{"paths"}},
	"discard": {(*change).discard, []string{"paths"}},
	"commit":  {(*change).commit, []string{"message", "paths", "amend"}},
	"branch":  {(*change).branch, []string{"branch", "ref", "create"}},
	"switch":  {(*change).switchBranch, []string{"branch", "ref", "create"}},
	"fetch":   {(*change).fetch, []string{"remote"}},
	"pull":    {(*change).pull, []string{"remote", "branch"}},
	"push":    {(*change).push, []string{"remote", "branch"}},
}

func (in mutateArguments) check() error {
	takes := actions[in.Action].takes
	for name, given := range map[string]bool{
		"paths": len(in.Paths) > 0, "message": in.Message != "", "branch": in.Branch != "", "create": in.Create,
		"ref": in.Ref != "", "remote": in.Remote != "", "amend": in.Amend,
	} {
		if given && !slices.Contains(takes, name) {
			return fault.InvalidArgument.Errorf("%s does not take %s; it takes %s",
				in.Action, name, strings.Join(takes, ", "))
		}
	}
	switch {
	case takes[0] == "paths" && len(in.Paths) == 0, slices.Contains(in.Paths, ""):
		return fault.InvalidArgument.Errorf(`%s needs paths, none of them empty; ["."] is the whole workspace`,
			in.Action)
	case len(in.Paths) > maxPaths:
		return fault.LimitExceeded.Errorf("there are more than %d paths; name their folders", maxPaths)
	}
	return nil
}

func (t *tools) mutate(ctx context.Context, call *tool.Call, in mutateArguments) (*tool.Plan, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	c := &change{tools: t, call: call, in: in, fields: tool.Fields{}, failureFields: tool.Fields{}}
	at, err := c.resolve()
	if err != nil {
		return nil, err
	}
	// Planning reads the repository, and its errors tell of it. So the gate first gets what it would deny anyway.
	if c.decide(c.effect).Verdict == policy.Deny {
		return &tool.Plan{Effect: c.effect,
			Summary: in.Action + " with Git",
			Act: func(context.Context, *tool.Run) (tool.Result, error) {
				return tool.Result{}, fault.RevisionConflict.Errorf("the rules have just changed; call again")
			}}, nil
	}
	c.repo, err = t.open(ctx, call, at)
	if fault.CodeOf(err) == fault.TargetNotFound && len(c.named) > 0 {
		c.repo, err = t.open(ctx, call, c.named[0])
	}
	if err != nil {
		return nil, err
	}
	if err := actions[in.Action].plan(c, ctx); err != nil {
		return nil, err
	}
	if c.act == nil {
		c.effect.NeverAsks = true
	} else {
		c.addPrograms()
	}
	if !paths.Inside(c.repo.Top, call.Workspace.Path) {
		c.summary += " in " + call.Name(c.repo.Top)
	}
	return &tool.Plan{Effect: c.effect, Summary: c.summary, Evidence: c.evidence, Act: c.perform}, nil
}

// resolve notes what the arguments alone say of the effect, and returns where to look for the repository:
// in the folder of the first path, so that a submodule's own path means its entry in the parent.
func (c *change) resolve() (at paths.Path, err error) {
	at, err = c.call.Resolve(c.in.Repo)
	if err != nil {
		return at, err
	}
	c.effect.Classes = []policy.Class{policy.Change}
	if slices.Contains(actions[c.in.Action].takes, "remote") {
		c.effect.Permissions = []policy.Permission{policy.GitNetwork}
		c.effect.Classes = append(c.effect.Classes, policy.External)
	}
	if c.in.Repo != "" {
		c.effect.Paths = append(c.effect.Paths, tool.Access(policy.Read, at))
	}
	for _, written := range c.in.Paths {
		p, err := c.call.ResolveLink(written)
		if err != nil {
			return at, err
		}
		c.named = append(c.named, p)
		c.effect.Paths = append(c.effect.Paths, tool.Access(policy.Read, p))
	}
	if c.in.Repo == "" && len(c.named) > 0 {
		at = c.named[0]
		if at.Real != at.Root {
			at.Real = filepath.Dir(at.Real)
		}
	}
	return at, nil
}

func (c *change) decide(effect policy.Effect) policy.Decision {
	return policy.Decide(c.call.Rules, c.call.Subject, policy.Tool{
		Name: c.call.Tool, Permission: policy.GitWrite, Level: policy.Develop,
	}, &effect)
}

// accesses names uses of paths as Git lists them. Git follows no link in them.
func (c *change) accesses(class policy.Class, listed ...string) (all []policy.Access) {
	for _, name := range listed {
		path := c.repo.Abs(name)
		all = append(all, policy.Access{Class: class, Written: path, Real: path})
	}
	return all
}

// addToEffect adds paths to the effect, except those that the arguments named already.
func (c *change) addToEffect(class policy.Class, listed ...string) {
	named := map[policy.Access]bool{}
	for _, access := range c.effect.Paths {
		named[access] = true
	}
	added := slices.DeleteFunc(c.accesses(class, listed...), func(a policy.Access) bool { return named[a] })
	c.effect.Paths = append(c.effect.Paths, added...)
}

func (c *change) detail(label, text string) {
	c.details = append(c.details, hostproto.Detail{Label: label, Text: text})
}

func (c *change) addPrograms() {
	c.uses.MayDownload = c.mayDownload
	for _, p := range c.repo.Programs(c.uses, c.writable) {
		c.effect.Commands = append(c.effect.Commands, policy.Command{Argv: p.Argv, Dir: c.repo.Top, Program: p.Path})
		c.effect.Unisolated = c.effect.Unisolated || p.Outside
	}
	if c.effect.Unisolated {
		c.fields["isolated"] = false
	}
}

// writable reports whether a path is where an agent's commands can write.
func (c *change) writable(path string) bool {
	s := c.call.Subject
	folders := slices.Concat(s.Known, s.Roots, s.Protected)
	if runtime.GOOS == "darwin" { // only on Linux has the sandbox temporary folders of its own
		folders = append(folders, "/private/tmp", "/private/var")
	}
	return paths.InsideAny(folders, path)
}

func (c *change) evidence(ctx context.Context) (tool.Evidence, error) {
	evidence := tool.Evidence{
		Details: slices.Clone(c.details), Revision: fmt.Sprintf("%x", sha256.Sum256([]byte(c.state))),
	}
	if c.card == nil {
		return evidence, nil
	}
	return evidence, c.card(ctx, &evidence)
}

// showPatch puts a patch on the card. The owner sees hidden files too.
func (c *change) showPatch(d git.Diff) {
	c.card = func(ctx context.Context, evidence *tool.Evidence) error {
		whole := *c.repo
		whole.Hides = nil
		patch, err := whole.Patch(ctx, d, maxCardDiff)
		evidence.Diff = patch.Text
		if patch.Cut {
			evidence.Diff += "\n… the rest is not shown\n"
		}
		return err
	}
}

func (c *change) perform(ctx context.Context, run *tool.Run) (tool.Result, error) {
	if c.act == nil {
		return tool.Result{Fields: c.fields}, nil
	}
	// Changes to one repository take turns, since Git fails at once on its own lock.
	shared, _ := c.repoLocks.LoadOrStore(c.repo.Common, make(chan struct{}, 1))
	turn := shared.(chan struct{})
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return tool.Result{}, ctx.Err()
	}
	writer, err := c.repo.Writer(c.uses)
	if err != nil {
		return tool.Result{}, err
	}
	defer writer.Close()
	if len(c.agentAddresses) > 0 && run.Approved != nil {
		_ = c.repo.Addresses.Approve(c.agentAddresses...) // if it fails, the owner is asked again
	}
	body, err := c.act(ctx, writer, run)
	if err == nil {
		return tool.Result{Fields: c.fields, Body: body + writer.Output()}, nil
	}
	if ctx.Err() != nil {
		run.Effect(tool.Unknown)
	} else if writer.ChangedIndex() && c.in.Action != "commit" {
		run.Effect(tool.Partial)
	}
	result := tool.Result{Fields: c.failureFields}
	if printed := writer.Output(); !strings.Contains(err.Error(), strings.TrimSpace(printed)) {
		result.Body = printed
	}
	hint := advice(writer.Output())
	if len(c.effect.Commands) > 0 && !c.effect.Unisolated {
		hint = cmp.Or(hint, c.Launcher.Hint(launch.ScopeOf(c.call), writer.Output()))
	}
	if result.Fields["hint"] == nil {
		addIfSet(result.Fields, "hint", hint)
	}
	return result, err
}

// advice names the next step where Git's own words assume a person at a terminal.
func advice(printed string) string {
	for _, known := range [][2]string{
		{
			"terminal prompts disabled",
			"Belay cannot ask for a password; the owner signs in once with a credential helper, or uses SSH",
		},
		{"Permission denied (", "Belay cannot ask for a password or passphrase; the owner adds a key to ssh-agent"},
		{"Host key verification failed", "the owner connects to that host once from a terminal, to accept its key"},
		{"[rejected]", "the remote has commits that this branch lacks; pull first, since Belay never forces a push"},
		{"would be overwritten", "commit or discard those changes, or move those files, first"},
		{"Please tell me who you are", "set user.name and user.email with git config, through exec_run"},
	} {
		if strings.Contains(printed, known[0]) {
			return known[1]
		}
	}
	return ""
}
