package policy

// Tool is what policy knows of a tool before it is called.
type Tool struct {
	Name       string // without the belay_ prefix
	Permission Permission
	Level      Level
	Switch     string // ShellSwitch, PythonSwitch or ""
}

// Effect is everything that one call would do.
//
// Decide adds two classes by itself: sensitive for any access to a sensitive path, and execute for a
// write to a file that runs by itself later.
type Effect struct {
	// Classes are the risks that belong to no path or command. Blocks see them at the workspace's root.
	Classes []Class
	// Paths names every file or folder read or written. A folder stands for itself, not for its content.
	Paths []Access
	// Commands names every program started; each is class execute.
	Commands []Command
	// Scope, if set, lets the card offer a session grant for the Classes of calls with the same
	// Scope. It completes "For this session, allow …", as in "input to pages on localhost:3000".
	Scope string
	// Permissions are needed beside the tool's own, as git.network is for a push.
	Permissions []Permission
	// Unisolated says that a command would run outside the sandbox.
	Unisolated bool
	// OwnSandbox says that the call acts only on a server in the session's own sandbox.
	OwnSandbox bool
	// Licence says that an SDK licence would be accepted, which only the owner can do.
	Licence bool
	// TakesInput says that the call takes input away from the owner, and only the owner can give it.
	TakesInput bool
	// NeedsConsent says that the call widens the session, so it asks in every mode but YOLO.
	NeedsConsent bool
	// NeverAsks is for calls that report on or arrange the session's own things, or an earlier approval
	// covers them. They can still be denied.
	NeverAsks bool
}

// Access is one use of a path.
type Access struct {
	Class   Class  // Read, Change or Overwrite
	Written string // absolute and clean, as the caller spelled it
	Real    string // with links resolved
	// MayBeOutside says that it may be outside the granted folders: commands can read it, or the plan asks for it.
	MayBeOutside bool
}

// Command is one program that a call starts: all of an exec_run, or one part of a shell line.
type Command struct {
	Argv     []string
	Dir      string // the real working folder
	Program  string // the real path of Argv[0], where it is known
	Opaque   bool   // Argv does not say all that would run, so it is neither granted nor remembered
	External bool   // it also sends something off the machine
}

// Subject is who calls, and where.
type Subject struct {
	Paired      bool
	Level       Level
	Profile     string
	Permissions []Permission
	Folder      string   // the root of the call's workspace; "" for a tool that needs none
	Roots       []string // the granted workspaces' roots and the registration's roots
	Known       []string // every folder ever opened; a block for all folders is anchored at each
	Protected   []string // Belay's own home and socket folder
	Disk        Disk     // without it, IsSensitive goes by names alone and takes all source code for ignored
	Grants      []SessionGrant
}
