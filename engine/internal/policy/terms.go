// Package policy decides whether a call runs, asks or is denied. It is pure: it reads no file and no clock.
package policy

import "slices"

// Class is a kind of risk.
type Class string

// The six classes.
const (
	Read      Class = "read"
	Sensitive Class = "sensitive" // reads sensitive data
	Change    Class = "change"
	Overwrite Class = "overwrite" // a change with no way back
	Execute   Class = "execute"
	External  Class = "external" // leaves the machine
)

// Classes lists every class in the order that the security page shows.
var Classes = []Class{Read, Sensitive, Change, Overwrite, Execute, External}

// AlsoBlocks reports whether a block on c also stops other.
func (c Class) AlsoBlocks(other Class) bool {
	switch c {
	case Read:
		return other == Read || other == Sensitive
	case Change:
		return other == Change || other == Overwrite
	}
	return other == c
}

// Level is how much a registration may do at most.
type Level string

// The three levels.
const (
	Observe Level = "observe"
	Develop Level = "develop"
	Full    Level = "full"
)

// Levels lists the levels from the lowest.
var Levels = []Level{Observe, Develop, Full}

// AtLeast reports whether l is at least needed. An unknown level reaches nothing.
func (l Level) AtLeast(needed Level) bool {
	at := slices.Index(Levels, l)
	return at >= 0 && at >= slices.Index(Levels, needed)
}

// Mode is how readily a folder asks.
type Mode string

// The three modes.
const (
	AlwaysAsk Mode = "ask"
	Smart     Mode = "smart"
	Auto      Mode = "auto"
)

// Modes lists the modes from the strictest.
var Modes = []Mode{AlwaysAsk, Smart, Auto}

// LooserThan reports whether m asks less than other.
func (m Mode) LooserThan(other Mode) bool {
	return slices.Index(Modes, m) > slices.Index(Modes, other)
}

// Permission is a family of tools that the owner grants at pairing.
type Permission string

// The permissions.
const (
	Workspace       Permission = "workspace"
	FilesRead       Permission = "files.read"
	FilesWrite      Permission = "files.write"
	Exec            Permission = "exec"
	Terminal        Permission = "terminal"
	GitRead         Permission = "git.read"
	GitWrite        Permission = "git.write"
	GitNetwork      Permission = "git.network"
	Browser         Permission = "browser"
	BrowserTransfer Permission = "browser.transfer"
	Android         Permission = "android"
	AndroidManage   Permission = "android.manage"
	Chat            Permission = "chat"
	ChatSend        Permission = "chat.send"
	Settings        Permission = "settings"
)

// Permissions returns what a connection at this level can be granted.
func (l Level) Permissions() []Permission {
	if l.AtLeast(Develop) {
		return []Permission{
			Workspace, FilesRead, FilesWrite, Exec, Terminal, GitRead, GitWrite, GitNetwork,
			Browser, BrowserTransfer, Android, AndroidManage, Chat, ChatSend, Settings,
		}
	}
	return []Permission{Workspace, FilesRead, Exec, GitRead, Browser, Android, Chat, Settings}
}

// The two switches that are off until the owner turns them on. Every tool's name is a switch too.
const (
	ShellSwitch  = "shell"
	PythonSwitch = "python"
)

// ClassNames returns classes as hosts and the log take them.
func ClassNames(classes []Class) (names []string) {
	for _, class := range classes {
		names = append(names, string(class))
	}
	return names
}
