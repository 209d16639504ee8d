package rules

import (
	"fmt"
	"path/filepath"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

var allowedPaths = list[policy.AllowedPath]{
	of:       func(r *policy.Rules) *[]policy.AllowedPath { return &r.Paths },
	onPage:   func(p *hostproto.RulesPage) *[]hostproto.Rule { return &p.Paths },
	id:       func(r *policy.AllowedPath) *string { return &r.ID },
	idPrefix: "pth",
	key:      func(r policy.AllowedPath) string { return key(r.Folder, r.Path, OnOrOff(r.Write)) },
	show: func(r policy.AllowedPath) hostproto.Rule {
		return hostproto.Rule{Folder: r.Folder, Path: r.Path, Write: r.Write}
	},
	name:      "the allowance for commands to %s",
	loosening: "Let every agent's commands %s",
	addOp:     "path.allow",
	addParams: "workspaceId path write",
	parse:     (*Op).allowedPath,
	removeOp:  "path.remove",
}

func (o *Op) allowedPath() (allowed policy.AllowedPath, err error) {
	written := o.expand(strings.TrimSpace(o.Path))
	if written == "~" {
		written = o.UserHome
	}
	if !filepath.IsAbs(written) {
		return allowed, fmt.Errorf("path must start with / or ~, and %q does not", o.Path)
	}
	real, err := filepath.EvalSymlinks(written)
	switch {
	case err != nil:
		return allowed, fmt.Errorf("there is no file or folder %s", written)
	case paths.InsideAny(o.Protected, real):
		return allowed, fmt.Errorf("%s is one of Belay's own files, which no command can reach", real)
	case paths.Inside(real, o.UserHome):
		return allowed, fmt.Errorf("%s is too wide: it holds your whole home folder; name a folder in it", real)
	}
	return policy.AllowedPath{Folder: o.Folder, Path: real, Write: o.Write}, nil
}
