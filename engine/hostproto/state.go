package hostproto

import "time"

// State is the result of state.
type State struct {
	Version    string      `json:"version"`
	Running    bool        `json:"running" help:"whether agents are served"`
	AutoStart  *bool       `json:"autoStart" help:"null until the owner has chosen"`
	YOLO       bool        `json:"yolo"`
	Sandbox    string      `json:"sandbox" enum:"isolated,none"`
	Shell      bool        `json:"shell" help:"the shell switch"`
	UserHome   string      `json:"userHome" help:"what a host may write as ~"`
	Workspaces []Workspace `json:"workspaces"`
	Sessions   []Session   `json:"sessions"`
	Requests   []Request   `json:"requests" help:"oldest first"`
	Notices    []string    `json:"notices"`

	DefaultShell string         `json:"defaultShell"` // what a session's terminals run unless the owner chooses
	Ended        []EndedRequest `json:"ended,omitempty" help:"oldest first"`
}

// EndedRequest is a recent request that ended in a way that the owner did not choose.
type EndedRequest struct {
	ID  string `json:"id"`
	How string `json:"how"`
}

// How a request can end without an answer that counts.
const (
	EndedWithdrawn = "withdrawn" // its agent left, was stopped or cancelled the call, or a rule now refuses it
	EndedExpired   = "expired"
	EndedVoid      = "void" // a file or rule changed while it waited, so nothing was done
)

// Workspace is a workspace as State lists it.
type Workspace struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
	Mode string `json:"mode" enum:"Mode"`

	Containable bool `json:"containable" help:"contained work can be granted: it has a sandbox and a checkpoint"`
}

// Session is a paired connection.
type Session struct {
	ID             string    `json:"id"`
	Label          string    `json:"label"`
	Level          string    `json:"level" enum:"Level"`
	Number         int       `json:"number" help:"counts the sessions with this label since Belay started"`
	Commands       []string  `json:"commands" help:"what exec_run may start"`
	RegistrationID string    `json:"registrationId"`
	Chain          []Process `json:"chain"`
	Since          time.Time `json:"since"`
	Grant
}

// Grant is what the owner gives a session at pairing. In Origins, Devices and Packages, "*" stands for
// any; only YOLO and the owner's own typing put it there.
type Grant struct {
	WorkspaceIDs  []string `json:"workspaceIds"`
	Permissions   []string `json:"permissions"`
	Contained     bool     `json:"contained,omitempty" help:"sandboxed work that can be undone runs without asking"`
	Shell         string   `json:"shell,omitempty"` // "bash", "zsh", or "" for no terminal
	Origins       []string `json:"origins,omitempty"`
	Devices       []string `json:"devices,omitempty"`
	Packages      []string `json:"packages,omitempty"`
	Conversations []string `json:"conversations,omitempty"`
}

// Process is one link of the chain from a relay up through its parents, as the system reports it.
type Process struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
}

// Kinds of request.
const (
	KindPairing = "pairing"
	KindCall    = "call"
	KindAccess  = "access"  // for what a refused call lacked
	KindNetwork = "network" // a running command waits to connect
	KindRun     = "run"     // belay run waits to start a program
	KindCommand = "command" // raised by the belay command line, or by the engine as an offer
)

// Answers to a request. A pairing is approved with Session.
const (
	Deny       = "deny"
	Once       = "once"
	ForSession = "session"
	Remember   = "remember"
)

// Request is a question to the owner. Its texts may come from an agent.
type Request struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Summary string    `json:"summary" help:"who asks for what, in one sentence"`
	Choices []string  `json:"choices" enum:"Choice"`
	Expires time.Time `json:"expires"`

	SessionID string    `json:"sessionId,omitempty"`
	Label     string    `json:"label,omitempty"`
	Number    int       `json:"number,omitempty" help:"as in Session"`
	Level     string    `json:"level,omitempty" enum:"Level"`
	Chain     []Process `json:"chain,omitempty"`
	Details   []Detail  `json:"details,omitempty"`

	EvidenceLeftOut bool `json:"evidenceLeftOut,omitempty" help:"Details and diff are left out; request.get has them"`

	// For a call.
	Tool        string   `json:"tool,omitempty"`
	Classes     []string `json:"classes,omitempty"`
	WorkspaceID string   `json:"workspaceId,omitempty"`
	Reason      string   `json:"reason,omitempty" help:"the rule that made it ask"`
	Diff        string   `json:"diff,omitempty"`
	Unisolated  bool     `json:"unisolated,omitempty"`
	Grants      string   `json:"grants,omitempty" help:"what the choice session would cover"`
	Remembers   string   `json:"remembers,omitempty" help:"what the choice remember would store"`

	// For a connection, beside classes, workspaceId, reason, grants and remembers.
	Destination string `json:"destination,omitempty" help:"name:port"`

	Destructive     string `json:"destructive,omitempty" help:"what its commands are known to destroy"`
	OffersContained bool   `json:"offersContained,omitempty" help:"it also takes session with contained: true"`

	// For a pairing.
	Commands    []string `json:"commands,omitempty" help:"the level's command list"`
	Permissions []string `json:"permissions,omitempty" help:"those that the level allows"`
	Suggested   *Grant   `json:"suggested,omitempty" help:"the registration's last answer, or a default"`
}

// Detail is one labelled piece of a card's evidence. Text may have many lines.
type Detail struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Answer is the params of request.answer. Grant is read for a pairing.
type Answer struct {
	ID     string `json:"id"`
	Choice string `json:"choice" enum:"Choice"`
	Reason string `json:"reason,omitempty" help:"With deny: what the agent is told"`
	Grant
}

// Registration is an agent's permission to ask for a pairing.
type Registration struct {
	ID      string   `json:"id"`
	Label   string   `json:"label"`
	Level   string   `json:"level" enum:"Level"`
	Profile string   `json:"profile"`
	Roots   []string `json:"roots,omitempty"`
	// Automation marks one for scripts: its pairing lasts until the engine ends, across connections.
	Automation bool      `json:"automation,omitempty"`
	Client     string    `json:"client,omitempty" help:"the agent CLI whose config Belay wrote it into"`
	Created    time.Time `json:"created"`
	// Command and Args are what an agent's config holds. The token is the last argument.
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
}

// NewRegistration is the params of registration.create.
type NewRegistration struct {
	Label      string   `json:"label"`
	Level      string   `json:"level,omitempty" enum:"Level"`
	Profile    string   `json:"profile,omitempty"`
	Roots      []string `json:"roots,omitempty" help:"folders that it may reach besides its workspaces"`
	Automation bool     `json:"automation,omitempty" help:"one pairing serves every script until Belay quits"`
}

// Check is one line of the result of doctor.
type Check struct {
	Name     string `json:"name"`
	OK       bool   `json:"ok"`
	Optional bool   `json:"optional,omitempty" help:"Belay works without it"`
	Text     string `json:"text"`
}
