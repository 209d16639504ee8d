package profiles

import _ "embed"

// Client is an agent CLI, and how its config names an MCP server.
type Client struct {
	Name     string   `json:"name"`
	Programs []string `json:"programs"` // the first is its id
	// Configs are tried in order, and the first whose variable is set applies. The last needs none.
	Configs []string `json:"configs"`
	// Also holds other file names that it reads in the same folder. One that exists is used in place of a new file.
	Also []string `json:"also"`
	// Unless holds NAME or NAME=VALUE for variables under which the config's place is not known.
	Unless []string `json:"unless"`
	Format string   `json:"format"`
	Key    []string `json:"key"`  // leads to the servers
	List   bool     `json:"list"` // the servers are a list of entries with a name, not a map
	// OneArray is set if command holds the program and its arguments, and there is no args.
	OneArray bool           `json:"oneArray"`
	Fields   map[string]any `json:"fields"`  // what else an entry needs
	OffList  []string       `json:"offList"` // leads to a list of the servers that are switched off
	ToolCap  int            `json:"toolCap"` // of all its servers together, where that is low

	OnlyList []string `json:"onlyList"` // leads to a list that, unless it is empty, names the only servers to start
	// OffFile is a JSON file beside the config, in which the client notes the servers that are switched off.
	OffFile string `json:"offFile"`
	// ProfileFile is a file beside the config. If it names a profile, the config is in profiles/NAME.
	ProfileFile string `json:"profileFile"`
	// SplitsCommand is set if the client splits command as a shell would, unless it is a list.
	SplitsCommand bool `json:"splitsCommand"`
	// Borrows holds the other clients whose entry it uses when it has none of its own, in order.
	Borrows []Borrowed `json:"borrows"`
}

// Borrowed is another client's config that a client reads too.
type Borrowed struct {
	Client   string   `json:"client"`
	Config   string   `json:"config"`   // below the home folder
	Setting  []string `json:"setting"`  // leads to the value in its own config that is false if it does not
	Variable string   `json:"variable"` // overrides that setting
}

//go:embed clients.json
var clientsJSON []byte

// Clients returns the agent CLIs that Belay can add itself to.
var Clients = parseOnce[[]Client](clientsJSON)
