// Package launch starts every program that Belay runs: on the owner's login PATH, in the sandbox where the
// rules call for it, and in such a way that its whole process tree ends with its context, its session,
// the Launcher or the engine, however that dies.
//
// Programs are started through the running binary, so main, and the TestMain of any test that starts one
// in its own process, must call Main first.
package launch

import (
	"context"
	"io"
	"os"
	"sync"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/guard"
	"belay/engine/internal/run/levels"
	"belay/engine/internal/run/sandbox"
)

// Place is where a program runs.
type Place int

// The places. Where Unisolated holds, the first two mean Outside.
const (
	Sandbox  Place = iota // writes to the workspace, temporary folders and private caches
	ReadOnly              // writes nothing, has no network, and sees no sensitive file
	Outside               // as the owner would run it
)

// Spec says what to start.
type Spec struct {
	// Scope gives the workspace, the rules and the session, with which the tree ends. It may be nil for Outside.
	Scope *Scope
	Place Place

	Argv    []string
	Program string   // the file to run; by default LookPath(Argv[0]), or Argv[0] itself if it holds a slash
	Dir     string   // by default the workspace, or else the engine's working folder
	Env     []string // NAME=value entries that override Environ; a bare NAME removes that variable
	OnlyEnv bool     // Env is the whole environment
	// CallerEnv, if set, is used in place of Environ. In a sandbox it loses its credentials like Environ, and the
	// toolchains on its PATH can be read.
	CallerEnv []string
	// Text is the command as the cards for its connections show it. By default it is Argv.
	Text string

	// A nil stream is /dev/null. An *os.File is handed over as it is, and the caller closes its own copy
	// after Start. One writer given as both Stdout and Stderr gets them in order.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, the slave of a PTY, replaces the three streams. The program leads a session with it as the
	// controlling terminal, so job control works.
	Terminal *os.File
	Files    []*os.File // the program's descriptors from 3 up

	// Linger lets what the program leaves running live until End, the context's end or the session's.
	// Without it the tree ends when the program does.
	Linger bool

	// Read and Write are real paths that the gate has let through for this one program.
	Read, Write []string
	// Readable and Writable name files, folders or sockets that Belay itself gives the program, at their own paths.
	// They may be in Belay's home.
	Readable, Writable []string
	// Home is a folder of Belay's own that the program gets as a writable home, with the toolchains on top.
	Home string
	// Searched are the folders in which a ReadOnly sandbox hides sensitive files. nil means the workspace;
	// an empty list suits a program that opens only what the gate has judged.
	Searched []string
	// SeeProcesses lets a ReadOnly program list the machine's processes.
	SeeProcesses bool

	// Git is set when Belay itself runs Git, or a program that Git starts.
	Git sandbox.Git
	// NoAllowance keeps the owner's allowances for the program from applying.
	NoAllowance bool
}

// Launcher starts programs. Its methods may be called concurrently.
type Launcher struct {
	// NewLink gives a sandboxed program its way to the network. It is set before the first program starts.
	NewLink LinkMaker
	// KeepRemoved keeps a file for the owner's review, and calls remove. It is given each file that a command has
	// made and that would run by itself. It is set before the first program starts.
	KeepRemoved func(root, session, path string, remove func() error) error

	home      string
	environ   func() []string
	sandboxes *sandbox.Sandboxes
	notice    func() string
	system    system
	indexes   guard.Indexes

	mu     sync.Mutex
	live   map[*Process]struct{}
	rules  *policy.CompiledRules // the latest that RulesChanged was given
	shared map[sharedKey]*shared
	closed bool
}

// New returns a Launcher for the engine whose home is given. It probes nothing until it is asked.
func New(home string) *Launcher {
	l := &Launcher{
		home: home, environ: sync.OnceValue(loginEnviron),
		live: map[*Process]struct{}{}, shared: map[sharedKey]*shared{},
	}
	l.sandboxes = sandbox.New(home, sandbox.Owner{
		Environ: func() []string { return l.environ() }, LookPath: l.LookPath,
	})
	l.notice = sync.OnceValue(l.selfTest)
	return l
}

// Isolated reports whether this machine has a sandbox that passed its self-test.
func (l *Launcher) Isolated() bool { return l.Notice() == "" }

// Notice says why there is no sandbox and how to get one, or is empty.
func (l *Launcher) Notice() string { return l.notice() }

// Commands returns the programs that exec_run may start at a level, the owner's additions included.
func (l *Launcher) Commands(level policy.Level, rules *policy.Rules) []string {
	return levels.ForThisSystem().Commands(level, rules)
}

// Run starts a program and waits for it.
func (l *Launcher) Run(ctx context.Context, spec Spec) (Exit, error) {
	p, err := l.Start(ctx, spec)
	if err != nil {
		return Exit{}, err
	}
	return p.Wait(), nil
}

// Close ends every tree and waits for them. Nothing starts afterwards.
func (l *Launcher) Close() {
	l.mu.Lock()
	l.closed = true
	var ending []*Process
	for p := range l.live {
		p.End()
		ending = append(ending, p)
	}
	l.mu.Unlock()
	for _, p := range ending {
		<-p.Done()
	}
	l.closeIdle(0)
}
