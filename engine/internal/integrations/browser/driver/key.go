package driver

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

// Key is one press of a key, in the terms of a DOM KeyboardEvent.
type Key struct {
	Key     string `json:"key"`
	Code    string `json:"code"`
	KeyCode int    `json:"keyCode"`
	Text    string `json:"text,omitempty"`    // what it types
	Command string `json:"command,omitempty"` // the editing command that it stands for
	Alt     bool   `json:"altKey"`
	Control bool   `json:"ctrlKey"`
	Meta    bool   `json:"metaKey"`
	Shift   bool   `json:"shiftKey"`
}

var namedKeys = []struct {
	name, short string
	keyCode     int
}{
	{"Backspace", "", 8}, {"Tab", "", 9}, {"Enter", "return", 13}, {"Escape", "esc", 27}, {"Space", " ", 32},
	{"PageUp", "", 33}, {"PageDown", "", 34}, {"End", "", 35}, {"Home", "", 36},
	{"ArrowLeft", "left", 37}, {"ArrowUp", "up", 38}, {"ArrowRight", "right", 39}, {"ArrowDown", "down", 40},
	{"Delete", "del", 46},
}

// ParseKey reads a name such as Enter, a, Shift+Tab or, as the terminal tools spell it, ctrl_a.
func ParseKey(written string) (Key, error) {
	var key Key
	name := key.readModifiers(written)
	if !key.readName(name) && !key.readCharacter(name) {
		return Key{}, fault.InvalidArgument.Errorf(
			"%q is not a key; write one character or a name such as Enter, Tab, Escape, ArrowDown or Control+a, "+
				"and enter text with belay_browser_fill",
			clip.Line(written, 40))
	}
	if !key.Control && !key.Meta && !key.Alt {
		return key, nil
	}
	key.Text = ""
	switch letter := strings.ToLower(key.Key); {
	case key.Alt:
	case letter == "a":
		key.Command = "selectAll"
	case letter == "z" && key.Shift:
		key.Command = "redo"
	case letter == "z":
		key.Command = "undo"
	}
	return key, nil
}

func (k *Key) readModifiers(written string) (rest string) {
	for {
		end := strings.IndexAny(written, "+_")
		if end < 0 {
			return written
		}
		switch strings.ToLower(written[:end]) {
		case "alt", "option":
			k.Alt = true
		case "ctrl", "control":
			k.Control = true
		case "meta", "cmd", "command":
			k.Meta = true
		case "shift":
			k.Shift = true
		default:
			return written
		}
		written = written[end+1:]
	}
}

func (k *Key) readName(name string) bool {
	name = strings.ToLower(strings.ReplaceAll(name, "_", ""))
	if digits, ok := strings.CutPrefix(name, "f"); ok {
		n, err := strconv.Atoi(digits)
		k.Key = "F" + strconv.Itoa(n)
		k.Code = "F" + strconv.Itoa(n)
		k.KeyCode = 111 + n
		return err == nil && n >= 1 && n <= 12
	}
	for _, named := range namedKeys {
		if name == "" || name != strings.ToLower(named.name) && name != named.short {
			continue
		}
		k.Key = named.name
		k.Code = named.name
		k.KeyCode = named.keyCode
		switch named.name {
		case "Enter":
			k.Text = "\r"
		case "Space":
			k.Key, k.Text = " ", " "
		}
		return true
	}
	return false
}

func (k *Key) readCharacter(name string) bool {
	r, size := utf8.DecodeRuneInString(name)
	if size != len(name) || r == utf8.RuneError || !unicode.IsGraphic(r) {
		return false
	}
	upper := unicode.ToUpper(r)
	if k.Shift {
		r = upper
	}
	k.Key = string(r)
	k.Text = string(r)
	k.Code = ""
	k.KeyCode = 0
	switch {
	case upper >= 'A' && upper <= 'Z':
		k.Code = "Key" + string(upper)
		k.KeyCode = int(upper)
	case r >= '0' && r <= '9':
		k.Code, k.KeyCode = "Digit"+name, int(r)
	}
	return true
}

// MaxKeys is how many keys one call may press.
const MaxKeys = 100

// ParseKeys is ParseKey for a list.
func ParseKeys(names []string) ([]Key, error) {
	if len(names) == 0 || len(names) > MaxKeys {
		return nil, fault.InvalidArgument.Errorf("keys takes 1 to %d names; enter text with belay_browser_fill",
			MaxKeys)
	}
	keys := make([]Key, len(names))
	for i, name := range names {
		var err error
		keys[i], err = ParseKey(name)
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}
