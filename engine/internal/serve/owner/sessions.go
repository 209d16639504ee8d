package owner

import (
	"context"
	"fmt"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/policy"
)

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
