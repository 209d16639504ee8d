package hostproto

// States of an agent CLI's entry.
const (
	ClientAbsent   = "absent"   // Belay has not been added
	ClientBorrowed = "borrowed" // it has no entry, and uses that of another client
	ClientReady    = "ready"    // the entry starts this Belay with a valid token
	ClientMissing  = "missing"  // it was added, and is gone
	ClientOutdated = "outdated" // it names another program or token, or lacks a field
	ClientOff      = "off"      // it is switched off in the client's config
	ClientRevoked  = "revoked"  // its token or its profile is no longer valid
	ClientBlocked  = "blocked"  // the config cannot be found, read or changed
)

// Client is an agent CLI, and the state of its config. It never holds a token.
type Client struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Program string `json:"program,omitempty"` // on the login PATH; "" if it is not installed
	Config  string `json:"config,omitempty"`
	State   string `json:"state" enum:"absent,borrowed,ready,missing,outdated,off,revoked,blocked"`
	Problem string `json:"problem,omitempty"`
	// Level and Profile are its registration's, or else the defaults.
	Level      string `json:"level" enum:"Level"`
	Profile    string `json:"profile"`
	ToolCap    int    `json:"toolCap,omitempty"`
	Eligible   bool   `json:"eligible,omitempty" help:"clients.setup would add it"`
	Repairable bool   `json:"repairable,omitempty" help:"clients.repair would repair it"`
	Pasted     bool   `json:"pasted,omitempty" help:"Belay did not write its token, which stays valid"`
	Backup     string `json:"backup,omitempty" help:"made by the call that returns this"`
}

// Clients is the result of clients.status, clients.setup and clients.repair.
type Clients struct {
	Clients []Client `json:"clients"`
}

// ClientChange is the params of the methods that change a config.
type ClientChange struct {
	Client  string `json:"client,omitempty"`
	Level   string `json:"level,omitempty"`
	Profile string `json:"profile,omitempty"`
}
