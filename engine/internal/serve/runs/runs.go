// Package runs serves belay run: a whole program in the sandbox, as a session like any other.
package runs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"belay/engine/hostproto"
	"belay/engine/internal/base/discovery"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/session"
	"belay/engine/internal/integrations/agentcli"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/keeper"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
	"belay/profiles"
)

// streamCount is the program's three streams, and its parent's line for signals.
const streamCount = 4

// Server starts runs.
type Server struct {
	*area.Parts
	sockets     string // the folder in which each run gets a socket of its own
	socketStart string
	lastSocket  atomic.Int64
}

// socketSuffix ends the name of a run's own socket.
const socketSuffix = ".run"

// Open returns the server for a home. The caller holds its lock, so the sockets of runs there were left by an engine
// that has ended.
func Open(parts *area.Parts, home discovery.Home) *Server {
	s := &Server{Parts: parts, sockets: filepath.Dir(home.Socket())}
	s.socketStart = fmt.Sprintf("%.2x", sha256.Sum256([]byte(home.Path))) // several homes may share the folder
	entries, _ := os.ReadDir(s.sockets)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, s.socketStart) && strings.HasSuffix(name, socketSuffix) {
			_ = os.Remove(filepath.Join(s.sockets, name)) // it only takes up a name
		}
	}
	return s
}

// run is one belay run, from its request to its report.
type run struct {
	*Server
	conn    *wire.Conn
	argv    []string
	env     []string
	program string // a real path
	needs   []string
	dir     string // where it starts
	folder  string // its workspace: dir, or a folder above
	belay   string
	launch  *agentcli.Launch

	session        *session.Session
	workspace      tool.Workspace
	turns          turns
	hasCalledATool atomic.Bool
	refusals       refusals
	process        *launch.Process
	// approvedWithoutCheckpoint says that the owner knew that there is no checkpoint, or that YOLO is on.
	approvedWithoutCheckpoint bool
	started                   chan struct{} // closed once process is set
}

// Serve carries out the request in the first frame of a connection. The run ends with the connection.
func (s *Server) Serve(ctx context.Context, conn *wire.Conn, first wire.Frame) {
	r := &run{Server: s, conn: conn, started: make(chan struct{})}
	if err := r.serve(ctx, first.Part(0)); err != nil {
		_ = conn.Send(wire.Frame{Kind: wire.Failure, Parts: [][]byte{[]byte(err.Error())}}) // it may have gone
	}
}

func (r *run) serve(ctx context.Context, encoded []byte) error {
	var request hostproto.RunRequest
	if err := json.Unmarshal(encoded, &request); err != nil {
		return err
	}
	if err := r.plan(request); err != nil {
		return err
	}
	if err := r.conn.Send(wire.Frame{Kind: wire.Ready}); err != nil {
		return err
	}
	streams, err := r.conn.ReceiveFiles(streamCount)
	if err != nil {
		return err
	}
	defer closeAll(streams)

	r.session, err = r.Sessions.Open(ctx, r.registration(), r.conn.PID)
	if err != nil {
		return err
	}
	defer r.session.End()
	go func() { // the door closes the connection, which ends this
		_, _ = r.conn.Receive() // whatever comes now, or its end, says that belay run is leaving
		r.session.End()
	}()
	if err := r.approve(); err != nil {
		return err
	}
	return r.runToEnd(streams)
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // the engine writes through none of them
	}
}

func (r *run) tell(event hostproto.RunEvent) {
	encoded, _ := json.Marshal(event)                                       // only text and numbers
	_ = r.conn.Send(wire.Frame{Kind: wire.Event, Parts: [][]byte{encoded}}) // a failure ends the run
}

// plan checks a request, and works out all that its card shows.
func (r *run) plan(request hostproto.RunRequest) (err error) {
	r.argv = keeper.Texts(request.Argv)
	r.env = keeper.Texts(request.Env)
	if len(r.argv) == 0 || !filepath.IsAbs(request.Program) || !filepath.IsAbs(request.Folder) {
		return errors.New("a run needs a program and a folder")
	}
	if notice := r.Launcher.Notice(); notice != "" {
		return fmt.Errorf("nothing was started, because belay run needs the sandbox. %s", notice)
	}
	r.dir, err = paths.Canonical(request.Folder)
	if err != nil {
		return err
	}
	r.folder = r.workspaceFor(r.dir)
	r.program, r.needs, err = agentcli.ProgramFiles(request.Program)
	if err != nil {
		return err
	}
	if err := r.check(); err != nil {
		return err
	}
	r.belay, err = os.Executable()
	if err == nil {
		r.belay, err = filepath.EvalSymlinks(r.belay)
	}
	if err != nil {
		return fmt.Errorf("the belay program has moved since the engine started; start the engine again: %w", err)
	}
	rules, subject := r.Rules.Current(), r.subject()
	r.launch, err = agentcli.Plan(agentcli.Options{
		Argv: r.argv, Env: r.env, PassEnv: request.PassEnv, Folder: r.folder, UserHome: r.UserHome,
		Store: filepath.Join(r.Home, "agents"), Belay: r.belay,
		IsSecret: func(path string) bool { return subject.Protects(path) || rules.IsSensitive(subject, path) },
	})
	return err
}

// workspaceFor returns the nearest folder at or above dir that is open in Belay or holds a repository, so that Git
// works in a subfolder too. It never goes up to the home folder.
func (r *run) workspaceFor(dir string) string {
	open := map[string]bool{}
	for _, space := range r.Layout.Workspaces() {
		open[space.Path] = true
	}
	for folder := dir; folder != "/" && !paths.Inside(folder, r.UserHome); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil || open[folder] {
			return folder
		}
	}
	return dir
}

// check refuses what the rules or the place do not allow.
func (r *run) check() error {
	rules, subject := r.Rules.Current(), r.subject()
	switch {
	case r.folder == "/" || paths.Inside(r.folder, r.UserHome):
		return fmt.Errorf("%s holds your whole home folder; change to a project's folder, and run it there", r.folder)
	case subject.Protects(r.dir), subject.Protects(r.program):
		return errors.New("nothing can be run in or from Belay's own folder")
	case !rules.Sandboxed(r.folder):
		return fmt.Errorf("the sandbox is off for %s, and belay run needs it; turn it on under Tools & Security",
			r.folder)
	}
	for _, path := range []string{r.dir, r.program} {
		if block := rules.Block(subject, "", policy.Execute, path); block != nil {
			return fmt.Errorf("nothing was started, because you block %s", block)
		}
	}
	return nil
}

// subject says who runs, and where. Before the run is approved it holds no permission.
func (r *run) subject() *policy.Subject {
	var subject *policy.Subject
	if r.session == nil {
		subject = r.Gate.NewSubject(policy.Develop, profiles.All)
	} else {
		subject = r.Gate.SubjectOf(r.session, r.session.Grant())
	}
	subject.Folder = r.folder
	subject.Roots = []string{r.folder}
	return subject
}
