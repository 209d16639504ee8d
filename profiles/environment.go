package profiles

import _ "embed"

// Variables are patterns for the names, in capitals, of environment variables that are not passed on.
type Variables struct {
	Own         []string `json:"own"`         // they describe the engine's own process; no program gets them
	Credentials []string `json:"credentials"` // secrets; no sandboxed program gets them
	Desktop     []string `json:"desktop"`     // the ways to the desktop and to key agents; the same holds
	// CredentialSettings are further names under which config files and HTTP headers hold a secret.
	CredentialSettings []string `json:"credentialSettings"`
}

//go:embed environment.json
var environmentJSON []byte

// Environment returns the variables that are held back.
var Environment = parseOnce[Variables](environmentJSON)
