package hostproto

import "time"

// RuleChange is the params of rules.change. Op says which other fields are read:
//
//	mode.set                      workspaceId, mode
//	yolo.set                      on
//	switch.set                    name, on
//	sandbox.set, network.set      workspaceId, on
//	network.open                  workspaceId, on
//	network.allow, network.block  workspaceId?, pattern
//	network.remove                id
//	block.add, allowance.add      workspaceId?, class or tool, pattern
//	sensitive.add                 pattern
//	program.add                   workspaceId?, program, and writable or unisolated
//	level.add                     level, name
//	profile.set, profile.remove   name; tools for the first
//	block.remove, allowance.remove, sensitive.remove, program.remove, level.remove, command.forget   id
//	reset.workspace               workspaceId
//	reset.all
type RuleChange struct {
	Op          string   `json:"op"`
	ID          string   `json:"id,omitempty"`
	WorkspaceID string   `json:"workspaceId,omitempty"`
	Mode        string   `json:"mode,omitempty"`
	On          *bool    `json:"on,omitempty"`
	Name        string   `json:"name,omitempty"`
	Class       string   `json:"class,omitempty"`
	Tool        string   `json:"tool,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Path        string   `json:"path,omitempty"`
	Write       bool     `json:"write,omitempty"`
	Program     string   `json:"program,omitempty"`
	Writable    []string `json:"writable,omitempty"`
	Unisolated  bool     `json:"unisolated,omitempty"`
	Level       string   `json:"level,omitempty"`
	Tools       []string `json:"tools,omitempty"`
	NewName     string   `json:"newName,omitempty"`
}

// RulesPage is the result of rules.page.
type RulesPage struct {
	Folder      string          `json:"folder"` // "" on the page for everywhere
	Mode        string          `json:"mode" enum:"Mode"`
	Summary     string          `json:"summary"`
	YOLO        bool            `json:"yolo"`
	Sandbox     bool            `json:"sandbox"`
	Network     bool            `json:"network"`
	NetworkOpen bool            `json:"networkOpen" help:"commands bypass the proxy while network is true"`
	Switches    map[string]bool `json:"switches" help:"shell and python"`
	Rows        []Row           `json:"rows"`
	Tools       []ToolSwitch    `json:"tools" help:"every tool"`

	Blocks           []Rule         `json:"blocks"`
	Allowances       []Rule         `json:"allowances"`
	BuiltinSensitive []string       `json:"builtinSensitive"`
	Sensitive        []Rule         `json:"sensitive"`
	Commands         []Rule         `json:"commands"`
	Pairings         []Rule         `json:"pairings"`
	Programs         []Rule         `json:"programs"`
	Paths            []Rule         `json:"paths" help:"what commands may read or write beyond the workspace"`
	Added            []Rule         `json:"added"`
	Profiles         []Profile      `json:"profiles"`
	Grants           []SessionGrant `json:"grants"`

	AllowedDestinations []Rule `json:"allowedDestinations"`
	BlockedDestinations []Rule `json:"blockedDestinations"`
}

// Row is what holds for one risk class.
type Row struct {
	Class     string       `json:"class"`
	Title     string       `json:"title"`
	State     string       `json:"state" enum:"runs,asks,off"`
	Why       string       `json:"why"`
	ToolCount int          `json:"toolCount"`
	Tools     []ToolSwitch `json:"tools"`
	May       string       `json:"may" help:"may it?"`
	Asks      string       `json:"asks" help:"does it ask?"`
	Where     []string     `json:"where" help:"where exactly?"`
}

// ToolSwitch is a tool and its own switch.
type ToolSwitch struct {
	Name        string `json:"name"`
	Area        string `json:"area"`
	Description string `json:"description"`
	On          bool   `json:"on"`
	Behind      string `json:"behind,omitempty"` // "shell" or "python", which must be on too
}

// Rule is a stored rule. Text says it in a sentence.
type Rule struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	Folder  string `json:"folder,omitempty"`
	Class   string `json:"class,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	Path    string `json:"path,omitempty"`
	Write   bool   `json:"write,omitempty"`
}

// Profile is a named tool list.
type Profile struct {
	Name    string   `json:"name"`
	Tools   []string `json:"tools"`
	Builtin bool     `json:"builtin"`
}

// SessionGrant is something that one session may repeat without asking.
type SessionGrant struct {
	ID        string    `json:"id"`
	SessionID string    `json:"sessionId"`
	Label     string    `json:"label"`
	Class     string    `json:"class"`
	Number    int       `json:"number" help:"as in Session"`
	Covers    string    `json:"covers"`
	Given     time.Time `json:"given"`
}

// Trial is the params of rules.explain: a call to judge without making it. Without SessionID it is judged
// for a session that has every permission of Level (develop if empty).
type Trial struct {
	WorkspaceID string         `json:"workspaceId,omitempty"`
	SessionID   string         `json:"sessionId,omitempty"`
	Level       string         `json:"level,omitempty" enum:"Level"`
	Tool        string         `json:"tool,omitempty"`
	Arguments   map[string]any `json:"arguments,omitempty"`
	Destination string         `json:"destination,omitempty" help:"in place of a tool: a name or name:port"`
}

// Explanation is the result of rules.explain.
type Explanation struct {
	Decision    string   `json:"decision" enum:"Decision"`
	Reason      string   `json:"reason"`
	Code        string   `json:"code,omitempty"`
	Rule        string   `json:"rule,omitempty"`
	Classes     []string `json:"classes,omitempty"`
	Summary     string   `json:"summary,omitempty"`
	OwnerReason string   `json:"ownerReason" help:"the reason without advice for the agent"`
}
