package profiles

import _ "embed"

// AgentCLI is what belay run knows of one agent CLI. Paths are relative to a home folder.
//
// In Args, Env, Files and a Settings' Add, {belay} stands for the belay program, {folder} for the workspace, {signIn}
// for the folder that holds the sign-in, and {hooks} for a table with a hook for each of Events.
type AgentCLI struct {
	Name    string `json:"name"`
	Program string `json:"program"`

	// Moved are the variables with which the owner may have moved the CLI's files. They are not passed on.
	Moved []MovedFolder `json:"moved"`
	// Copy names the owner's instructions and skills: files or folders that are copied as they are.
	Copy     []string       `json:"copy"`
	Settings []SettingsFile `json:"settings"`
	Files    map[string]any `json:"files"`  // Belay's own, written as JSON
	SignIn   []string       `json:"signIn"` // files that all workspaces share

	// Args go before the person's own. A table is written as JSON, and joined to an argument that ends in "=".
	Args []any             `json:"args"`
	Env  map[string]string `json:"env"`
	// Keys are patterns for the variables that hold its API keys. With none, it gets those of every provider.
	Keys []string `json:"keys"`
	// Destinations are those that it cannot work without.
	Destinations []string `json:"destinations"`
	// Unwanted destinations get its telemetry. They are refused without a card, unless the owner allows them.
	Unwanted []string `json:"unwanted"`
	// UnwantedAtStart are unwanted until its first tool call, after which its commands may need them.
	UnwantedAtStart []string `json:"unwantedAtStart"`

	// Plugin is where OpenCode, which has no hooks, finds OpenCodePlugin. Its Files keep it from installing a package
	// at each start, which that plugin does not need.
	Plugin      string         `json:"plugin"`
	Events      []string       `json:"events"`
	HookOptions map[string]any `json:"hookOptions"` // what a hook's entry holds beside its type and command
}

// MovedFolder is a variable whose value takes the place of the first of Prefixes with which a path begins.
type MovedFolder struct {
	Variable string   `json:"variable"`
	Prefixes []string `json:"prefixes"`
}

// SettingsFile is a JSON or TOML file that is copied without its secrets.
type SettingsFile struct {
	Path string         `json:"path"`
	Only []string       `json:"only"` // if set, only these keys are copied, and all others are kept
	Keep []string       `json:"keep"` // keys that were set inside and last, unless the owner's file has them
	Add  map[string]any `json:"add"`
}

// Provider is a model provider, as programs find it in the environment.
type Provider struct {
	Key         string `json:"key"`
	BaseURL     string `json:"baseURL"` // the variable that names another server for it, if there is one
	Destination string `json:"destination"`
}

// RunData is the data of belay run.
type RunData struct {
	CLIs      []AgentCLI `json:"clis"`
	Providers []Provider `json:"providers"`
	// Tools gives the names of CLIs' own tools by what they do: "command", "edit" or "read".
	Tools map[string][]string `json:"tools"`
}

//go:embed run.json
var runJSON []byte

// OpenCodePlugin does for OpenCode what hooks do for the others.
//
//go:embed opencode-plugin.js
var OpenCodePlugin string

// Run returns the data of belay run.
var Run = parseOnce[RunData](runJSON)
