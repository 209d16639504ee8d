package profiles

import _ "embed"

// SandboxData is what the sandbox hides and redirects on every machine. A path starts with /, with ~ or
// with a variable, and is left out if that variable is unset.
type SandboxData struct {
	// Closed are the homes, and the places for volumes. So is any top folder on another disk that is not in System.
	Closed []string `json:"closed"`
	System []string `json:"system"`
	// Setup and Toolchains can be read, though they are in a closed folder.
	Setup      []string `json:"setup"`
	Toolchains []string `json:"toolchains"`
	// Hidden stay hidden even in a folder that is open.
	Hidden []HiddenPaths `json:"hidden"`
	// Revealed are below /run, which Linux hides whole, and are needed for ordinary work.
	Revealed []string `json:"revealed"`
	// Resolvers look names up, which sends them out. They are revealed only where the network is open.
	Resolvers []string `json:"resolvers"`
	Caches    []Cache  `json:"caches"`
	// FirstFiles are the files that a new private cache starts with, by their paths in it.
	FirstFiles map[string]string `json:"firstFiles"`
	// NoUpdateChecks are variables that turn off tools' update checks and telemetry. Those would
	// raise a card for a command that needs no network.
	NoUpdateChecks []string `json:"noUpdateChecks"`
	// Services are the Mach services that a sandboxed program may look up on macOS.
	Services            []string `json:"services"`
	NetworkServices     []string `json:"networkServices"` // only where the network is open
	CertificateServices []string `json:"certificateServices"`
	// Sysctls are how the names of those that it may read begin. None gives another process's arguments.
	Sysctls []string `json:"sysctls"`
}

// HiddenPaths are files and folders that no sandboxed program can read.
type HiddenPaths struct {
	Reason string   `json:"reason"`
	Paths  []string `json:"paths"`
}

// Cache points a variable to a workspace's private folder, in place of one that the owner's own builds trust.
type Cache struct {
	Variable string   `json:"variable"`         // "" for a tool that has none
	Option   string   `json:"option,omitempty"` // the variable holds options, and this one names the folder
	Folder   string   `json:"folder"`
	Usual    []string `json:"usual,omitempty"` // where the owner's is, unless the variable says otherwise
	Links    []string `json:"links,omitempty"` // settings and downloads in the owner's that stay in use
	// InPlace names the parts that are private, of a cache that has no variable or whose path the project records.
	// On Linux the private folder then appears at the owner's path, with the rest of the owner's in it.
	InPlace []string `json:"inPlace,omitempty"`
}

//go:embed sandbox.json
var sandboxJSON []byte

// Sandbox returns the sandbox's data.
var Sandbox = parseOnce[SandboxData](sandboxJSON)
