package policy

import "time"

// Rules is all that the owner has decided permanently. It is stored in this form.
// Each field here and in Folder is declared in control/rules/kinds.go.
type Rules struct {
	YOLO       bool               `json:"yolo,omitempty"`
	Switches   map[string]bool    `json:"switches,omitempty"`
	Folders    map[string]Folder  `json:"folders,omitempty"` // by canonical path
	Blocks     []PathRule         `json:"blocks,omitempty"`
	Allowances []PathRule         `json:"allowances,omitempty"`
	Sensitive  []SensitivePattern `json:"sensitive,omitempty"`
	Commands   []Remembered       `json:"commands,omitempty"`
	Programs   []ProgramAllowance `json:"programs,omitempty"`
	Paths      []AllowedPath      `json:"paths,omitempty"`
	Added      []AddedProgram     `json:"added,omitempty"`
	Pairings   []Pairing          `json:"pairings,omitempty"`
	Profiles   []Profile          `json:"profiles,omitempty"`

	AllowedDestinations []DestinationRule `json:"allowedDestinations,omitempty"`
	BlockedDestinations []DestinationRule `json:"blockedDestinations,omitempty"`
}

// Folder is a folder's settings. One that is unset comes from the nearest ancestor that sets it.
type Folder struct {
	Mode    Mode  `json:"mode,omitempty"`
	Sandbox *bool `json:"sandbox,omitempty"`
	Network *bool `json:"network,omitempty"`
	// NetworkOpen lets sandboxed commands bypass the proxy.
	NetworkOpen *bool `json:"networkOpen,omitempty"`
}

// PathRule is a block or an allowance, for one class or one tool.
type PathRule struct {
	ID      string `json:"id"`
	Folder  string `json:"folder,omitempty"` // "" for all folders
	Class   Class  `json:"class,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Pattern string `json:"pattern"`
}

// SensitivePattern is one of the owner's additions to the built-in patterns.
type SensitivePattern struct {
	ID      string `json:"id"`
	Pattern string `json:"pattern"`
}

// Remembered is an exact command that runs without asking in one working folder.
type Remembered struct {
	ID     string   `json:"id"`
	Folder string   `json:"folder"`
	Dir    string   `json:"dir"`
	Argv   []string `json:"argv"`
}

// ProgramAllowance lets one program write to more folders, or run outside the sandbox.
type ProgramAllowance struct {
	ID         string   `json:"id"`
	Folder     string   `json:"folder,omitempty"` // "" for all folders
	Program    string   `json:"program"`          // a real path
	Writable   []string `json:"writable,omitempty"`
	Unisolated bool     `json:"unisolated,omitempty"`
}

// AddedProgram is a name that the owner put on a level's command list.
type AddedProgram struct {
	ID    string `json:"id"`
	Level Level  `json:"level"`
	Name  string `json:"name"`
}

// Profile is one of the owner's own tool lists.
type Profile struct {
	Name  string   `json:"name"`
	Tools []string `json:"tools"`
}

// SessionGrant lets one session repeat something without asking. One of Path, Prefix and Scope narrows it;
// with none it covers Class on every path in Folder.
type SessionGrant struct {
	ID     string
	Folder string
	Class  Class
	Path   string
	Prefix []string
	Exact  bool   // Prefix is the whole command
	Dir    string // where an Exact command runs
	Scope  string
	// Contained makes it the grant of contained work in Folder.
	Contained bool
	// Destination makes it a grant for commands' connections to that place, and for nothing else.
	Destination Destination
	Given       time.Time
}

// Glob is a doublestar pattern anchored at a folder.
type Glob struct {
	Base    string
	Pattern string
}
