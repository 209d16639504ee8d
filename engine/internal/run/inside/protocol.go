// Package inside is the first process of a sandbox on Linux, and the engine's line to it.
//
// That process is the belay binary, started once by bubblewrap. It builds views (mount namespaces), and forks each
// command from the view that the command needs, so a command costs no more than a fork. The commands share their
// process ids and their loopback. Calls that make files or connections stop until this process has seen them.
// It holds no rules and asks nobody: it reports to the engine. If the engine is killed, it ends all commands and
// takes out what they have just made that would run by itself.
package inside

import (
	"net/netip"
	"syscall"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/guard"
)

// ProxyPort is the loopback port at which a command finds the proxy. It is above the ports that the system hands out.
const ProxyPort = 61080

// Access is what a program finds at a path.
type Access int

// The kinds of access.
const (
	Readable Access = iota
	Writable
	Hidden // an empty folder, or a file that cannot be opened
	Blank  // an empty folder or an empty file
)

// Mount sets the access to a path and to all that is below it.
type Mount struct {
	Path   string
	Source string // what appears there, if that is not Path itself
	Access Access
	Make   bool // a Hidden folder is made if it is not there
}

// Link is a symbolic link to be made again in a hidden folder.
type Link struct{ Path, Target string }

// Masks are the paths that are Hidden, Blank or only Readable, though the folder around them is not.
// Unlike mounts, they can change while commands run.
type Masks map[string]Access

// What the engine asks of the process inside.
type (
	// OpenView builds a view. With no mounts, all is readable.
	OpenView struct {
		View     int
		Mounts   []Mount // parents first
		Links    []Link
		Sockets  []string      // readable places whose unix sockets can be reached
		Refused  []policy.Glob // nothing that matches can be made
		Guarded  []string      // writable folders in which each file that a command writes must be known
		Handover guard.Handover
		Terminal string // the device of the view's terminal, if it has one
		Offline  bool   // it has a network of its own, with not even a loopback
	}
	// CloseView frees a view that has no commands.
	CloseView struct{ View int }
	// SetMasks replaces a view's masks. With Same it puts back those that were lost: a mask goes when the owner's
	// editor replaces the file.
	SetMasks struct {
		View  int
		Masks Masks
		Same  bool
	}
	// Start puts lost masks back and starts a command. The files sent with it are its descriptors from 0 up.
	// The reply is its process id.
	Start struct {
		View, Command    int
		Path, Dir        string
		Argv, Env        []string
		Terminal, Linger bool
	}
	// Signal signals a command's process group.
	Signal struct {
		Command int
		Signal  syscall.Signal
	}
	// End ends all that a command started.
	End struct{ Command int }
	// Flush has Wrote sent for all that has happened so far.
	// If it names a view, the reply is true when all masks of that view are in place.
	Flush struct{ View int }
	// Swept says that the engine has acted on a view's reports, up to the one with this number.
	Swept struct {
		View, Number    int
		NewRepositories []string // it is still watching these
	}
	// Dial connects to a listener inside. The reply carries the socket.
	Dial struct{ Address netip.AddrPort }
)

// What the process inside tells the engine.
type (
	// Exited says that a command's program has ended. Unless Left, Done has happened too.
	Exited struct {
		Command int
		Status  syscall.WaitStatus
		Left    bool
	}
	// Done says that nothing is left of a command that exited with Left.
	Done struct{ Command int }
	// Wrote names real paths. A call in a guarded folder has taken effect by then. Any other may be about to, or
	// may have failed. Without Landlock that is true of all calls.
	Wrote struct {
		Command, Number int
		Made            []string // opened for writing, or made
		Moved           []string // the targets of renames, and new links
		Stopped         []string // where the command has no right to write
	}
	// Unproxied says that a command tried to reach another machine without the proxy.
	Unproxied struct {
		Command int
		Address netip.AddrPort
	}
	// Connection carries a connection that a command made to the proxy's port, or to one that was Reachable.
	Connection struct{ Command, Port int }
	// Unlisten says that a listening socket has closed.
	Unlisten struct{ Listener int }
)

// What the process inside asks the engine.
type (
	// Reachable asks whether anything listens on a loopback port outside. The reply is a bool.
	Reachable struct{ Port int }
	// Taken asks whether one of some loopback addresses is in use outside. The reply is a bool.
	Taken struct{ Addresses []netip.AddrPort }
	// Listen says that a socket is about to listen at some loopback addresses.
	Listen struct {
		Listener  int
		Addresses []netip.AddrPort
	}
)

// Network is how a sandbox is connected. It is the argument of the process inside.
type Network string

// The networks.
const (
	Off      Network = "off"      // its own loopback, and a proxy that refuses
	Filtered Network = "filtered" // its own loopback, and whatever the engine passes on
	Open     Network = "open"     // the machine's
)
