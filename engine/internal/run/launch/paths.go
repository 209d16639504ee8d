package launch

import (
	"os"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

const maxGiven = 32

// Paths are what one command gets beyond what the sandbox gives. They are real paths.
type Paths struct{ Read, Write []string }

// Any reports whether there are any.
func (p Paths) Any() bool { return len(p.Read)+len(p.Write) > 0 }

// PlanPaths puts a call's read and write arguments before the gate. A path in the workspace is judged by its class.
// One outside asks, unless a rule has allowed it.
func (l *Launcher) PlanPaths(call *tool.Call, plan *tool.Plan, read, write []string) (given Paths, err error) {
	if len(read)+len(write) > maxGiven {
		return given, fault.LimitExceeded.Errorf("read and write name at most %d paths; name a folder", maxGiven)
	}
	var details []hostproto.Detail
	for _, each := range []struct {
		class       policy.Class
		written     []string
		to          *[]string
		label, verb string
	}{
		{policy.Read, read, &given.Read, "It may also read", "reading"},
		{policy.Overwrite, write, &given.Write, "It may also write", "writing"},
	} {
		var names []string
		for _, written := range each.written {
			p, err := l.planPath(call, plan, each.class, written)
			if err != nil {
				return given, err
			}
			*each.to, names = append(*each.to, p.Real), append(names, call.Name(p.Real))
		}
		if len(names) > 0 {
			plan.Summary += ", also " + each.verb + " " + clip.Join(names, maxShownNames)
			details = append(details, hostproto.Detail{Label: each.label, Text: strings.Join(names, "\n")})
		}
	}
	plan.AddDetails(details...)
	return given, nil
}

func (l *Launcher) planPath(
	call *tool.Call, plan *tool.Plan, class policy.Class, written string,
) (p paths.Path, err error) {
	if strings.TrimSpace(written) == "" {
		return p, fault.InvalidArgument.Errorf("read or write holds an empty path")
	}
	p, err = call.Resolve(written)
	if err != nil {
		return p, err
	}
	home := l.sandboxes.UserHome()
	if paths.Inside(p.Real, home) {
		return p, fault.PathDenied.Errorf("%s holds the owner's whole home, which no command gets; name a folder in it",
			written)
	}
	allowedRead, allowedWrite := call.Rules.AllowedPaths(call.Workspace.Path)
	open := slices.Concat([]string{call.Workspace.Path}, allowedWrite)
	if class == policy.Read {
		open = slices.Concat(open, allowedRead, call.Subject.Roots)
	}
	isOpen := slices.ContainsFunc(open, func(folder string) bool {
		return paths.Inside(folder, p.Real) && !paths.Inside(folder, home)
	})
	// An allowed folder does not bring the credentials in it.
	plan.NeedsConsent = plan.NeedsConsent || !isOpen || l.sandboxes.IsConcealed(p.Real)
	access := tool.Access(class, p)
	access.MayBeOutside = true
	plan.Paths = append(plan.Paths, access)
	return p, nil
}

// Approved adds what the gate has let through by name, so that the sandbox does not withhold it after all: the files
// that run by themselves, and the secrets that the owner saw on the card or has granted to the session. It fails for a
// path that cannot be given.
func (p Paths) Approved(call *tool.Call, plan *tool.Plan, run *tool.Run) (Paths, error) {
	for _, path := range slices.Concat(p.Read, p.Write) {
		if _, err := os.Stat(path); err != nil && !paths.Inside(call.Workspace.Path, path) {
			return p, fault.TargetNotFound.Errorf("%s does not exist; to make a file, name its folder in write", path)
		}
	}
	all := Paths{slices.Clone(p.Read), slices.Clone(p.Write)}
	for _, a := range plan.Paths {
		allowed := run.Approved != nil || holdsGrantForSecret(call.Subject, a.Real)
		secret := allowed && run.Sensitive && call.Rules.IsSensitive(call.Subject, a.Real)
		switch {
		case a.MayBeOutside:
		case policy.Change.AlsoBlocks(a.Class) && (secret || call.Rules.RunsByItself(call.Subject, a.Real)):
			all.Write = append(all.Write, a.Real)
		case secret:
			all.Read = append(all.Read, a.Real)
		}
	}
	return all, nil
}

func holdsGrantForSecret(s *policy.Subject, path string) bool {
	return slices.ContainsFunc(s.Grants, func(g policy.SessionGrant) bool {
		return g.Folder == s.Folder && g.Class == policy.Sensitive && g.Path == path
	})
}

// ResolveToRead is Call.Resolve for a tool that only reads. Beyond the granted folders it finds what commands can read
// of toolchains, of allowed paths and of their own temporary folder.
func (l *Launcher) ResolveToRead(call *tool.Call, written string) (paths.Path, error) {
	p, err := call.Resolve(written)
	if err != nil || p.Root != "" || call.Workspace.Path == "" || call.Subject.Protects(p.Real) {
		return p, err
	}
	// A link in a granted folder leads no further than before: an agent can make one.
	if paths.InsideAny(call.Subject.Roots, p.Written) {
		return p, nil
	}
	d, undescribed := l.sandboxes.Describe(requestFor(&Spec{Scope: ScopeOf(call), Dir: call.Workspace.Path}))
	if undescribed == nil {
		if readable, found := d.Readable(p.Written); found {
			p = readable
		}
	}
	return p, nil
}
