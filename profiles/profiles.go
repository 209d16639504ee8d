// Package profiles embeds Belay's data: levels, agent profiles, path patterns, clients and sandbox paths.
package profiles

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"sync"
)

// All names the agent profile that holds every tool.
const All = "all"

// PathPatterns are built-in patterns that match at any depth. A final slash means a whole folder.
type PathPatterns struct {
	Sensitive []string `json:"sensitive"`
	// SourceExtensions are those of source code, which is no secret unless Git ignores it.
	SourceExtensions []string `json:"sourceExtensions"`
	// DependencyFolders are the names of folders that hold installed packages.
	DependencyFolders []string `json:"dependencyFolders"`
	// BuildFolders are the names of folders that a build fills. Checkpoints leave out those that Git ignores.
	BuildFolders []string `json:"buildFolders"`
	// DependencyMarkers are FOLDER/FILE: a folder of that name holds installed packages if it has that file.
	DependencyMarkers []string `json:"dependencyMarkers"`
	SelfRunning       []string `json:"selfRunning"` // files that something executes later without being asked
}

var (
	//go:embed agents.json
	agentsJSON []byte
	//go:embed paths.json
	pathsJSON []byte
)

// Agents returns the tools of each built-in agent profile other than All.
var Agents = parseOnce[map[string][]string](agentsJSON)

// Paths returns the built-in path patterns.
var Paths = parseOnce[PathPatterns](pathsJSON)

// parseOnce parses embedded data on first use, so that a process pays only for what it reads.
func parseOnce[T any](data []byte) func() T {
	return sync.OnceValue(func() (value T) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&value); err != nil {
			panic(err)
		}
		return value
	})
}
