package profiles

import _ "embed"

// LevelData says which programs exec_run may start. Lists of names and of options are separated by spaces.
type LevelData struct {
	Never    []Never       `json:"never,omitempty"`
	Readings []Reading     `json:"readings,omitempty"`
	Programs []ProgramRule `json:"programs,omitempty"`
	// Harmless are the variables that a call may set without changing what it runs.
	Harmless string `json:"harmless,omitempty"`
}

// Examples are command lines that a rule must and must not cover. A test checks them.
type Examples struct {
	Reason  string   `json:"reason"`
	Must    []string `json:"must"`
	MustNot []string `json:"mustNot"`
}

// Never is programs that no level starts, under any name.
type Never struct {
	Examples
	Names   string `json:"names"`
	Instead string `json:"instead"`
}

// Reading is a form of a command that only reads. Together they are the observe level.
type Reading struct {
	Examples
	Names string `json:"names"`
	Verbs string `json:"verbs,omitempty"` // subcommands

	// The permitted options. -# stands for a number, as in head -5.
	Flags    string `json:"flags,omitempty"`
	Values   string `json:"values,omitempty"`   // they take a value
	Optional string `json:"optional,omitempty"` // they take one only if it is attached
	Files    string `json:"files,omitempty"`    // they take a file to read

	// Syntax is "" for getopt's, "exact" for that without abbreviations, "find", or "text" for no options at all.
	Syntax string `json:"syntax,omitempty"`
	// Words, a regular expression, matches every operand of a program whose operands are not files.
	Words string `json:"words,omitempty"`
	// Script, a regular expression, matches a first operand that is no file, unless an option of ScriptFrom is given.
	Script     string `json:"script,omitempty"`
	ScriptFrom string `json:"scriptFrom,omitempty"`
	MaxFiles   int    `json:"maxFiles,omitempty"`
	// Folders is what it does with a folder: "" for no more than list it, "searches", or "refused".
	Folders      string `json:"folders,omitempty"`
	Always       string `json:"always,omitempty"` // options that are added
	SeeProcesses bool   `json:"seeProcesses,omitempty"`
}

// ProgramRule puts programs on the develop or the full level. In a list of verbs, * stands for every use.
type ProgramRule struct {
	Examples
	Names    string `json:"names"`
	Level    string `json:"level"`
	Values   string `json:"values,omitempty"`   // options before the verb that take a value
	External string `json:"external,omitempty"` // verbs that talk to another machine
	Outside  string `json:"outside,omitempty"`  // verbs that cannot work in the sandbox
	Runs     string `json:"runs,omitempty"`     // verbs followed by another command
	Shell    string `json:"shell,omitempty"`    // a regular expression for an argument that would start a shell
	Changes  bool   `json:"changes,omitempty"`  // it changes or removes the files that it is given
}

var (
	//go:embed levels.json
	levelsJSON []byte
	//go:embed levels.linux.json
	linuxLevelsJSON []byte
	//go:embed levels.darwin.json
	darwinLevelsJSON []byte
)

// Levels returns the rules for every OS.
var Levels = parseOnce[LevelData](levelsJSON)

// LevelsOn returns the further rules for one OS.
func LevelsOn(goos string) LevelData {
	if goos == "darwin" {
		return parseOnce[LevelData](darwinLevelsJSON)()
	}
	return parseOnce[LevelData](linuxLevelsJSON)()
}
