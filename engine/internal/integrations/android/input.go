package android

import (
	"context"
	"errors"
	"image"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android/adb"
)

// MaxText is the most characters that one call types or deletes.
const MaxText = 4000

// A long argument makes `input text` drop characters.
const textChunk = 100

// InputCommand is one command that sends input.
type InputCommand []string

// Tap touches a point.
func Tap(at image.Point) InputCommand {
	return InputCommand{"input", "tap", strconv.Itoa(at.X), strconv.Itoa(at.Y)}
}

// Swipe drags between two points. With one point twice, it is a long press.
func Swipe(from, to image.Point, taking time.Duration) InputCommand {
	step := InputCommand{"input", "swipe"}
	for _, n := range []int{from.X, from.Y, to.X, to.Y, int(taking.Milliseconds())} {
		step = append(step, strconv.Itoa(n))
	}
	return step
}

var keyCodes = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"back": "BACK", "home": "HOME", "recents": "APP_SWITCH", "menu": "MENU", "search": "SEARCH",
		"enter": "ENTER", "tab": "TAB", "escape": "ESCAPE", "backspace": "DEL", "delete": "FORWARD_DEL",
		"up": "DPAD_UP", "down": "DPAD_DOWN", "left": "DPAD_LEFT", "right": "DPAD_RIGHT",
		"volume_up": "VOLUME_UP", "volume_down": "VOLUME_DOWN", "wake": "WAKEUP",
	}
})

// Key presses a named key.
func Key(name string) (InputCommand, error) {
	code, known := keyCodes()[name]
	if !known {
		return nil, fault.InvalidArgument.Errorf("there is no key %q; the keys are %s",
			clip.Line(name, 40), strings.Join(slices.Sorted(maps.Keys(keyCodes())), ", "))
	}
	return keyPresses(code, 1), nil
}

func keyPresses(code string, times int) InputCommand {
	return append(InputCommand{"input", "keyevent"}, slices.Repeat([]string{"KEYCODE_" + code}, times)...)
}

// Erase empties a field of this many characters, wherever its cursor is.
func Erase(length int) (steps []InputCommand, err error) {
	if length > MaxText {
		return nil, fault.LimitExceeded.Errorf("the field holds %d characters, and at most %d can be replaced",
			length, MaxText)
	}
	for ; length > 0; length -= textChunk {
		steps = append(steps, keyPresses("DEL", min(length, textChunk)),
			keyPresses("FORWARD_DEL", min(length, textChunk)))
	}
	return steps, nil
}

// Type returns the commands that type text exactly, or refuses all of it.
func Type(text string) (steps []InputCommand, err error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	cannotBeTyped := func(r rune) bool {
		printable := r >= ' ' && r <= '~'
		return !printable && r != '\n' && r != '\t'
	}
	if at := strings.IndexFunc(text, cannotBeTyped); at >= 0 {
		return nil, fault.Unsupported.Errorf("Android types only printable ASCII, tabs and newlines over adb, "+
			"and character %d is none of these; nothing was typed", at+1)
	}
	if len(text) > MaxText {
		return nil, fault.LimitExceeded.Errorf("the text has %d characters; type at most %d a call", len(text), MaxText)
	}
	for text != "" {
		n := min(len(text), textChunk)
		if at := strings.IndexAny(text[:n], "\n\t"); at >= 0 {
			n = max(at, 1)
		}
		// Android turns %s into a space and has no escape for it, so the two go separately.
		if at := strings.Index(text[:n], "%s"); at >= 0 {
			n = at + 1
		}
		switch text[:n] {
		case "\n":
			steps = append(steps, keyPresses("ENTER", 1))
		case "\t":
			steps = append(steps, keyPresses("TAB", 1))
		default:
			steps = append(steps, InputCommand{"input", "text", text[:n]})
		}
		text = text[n:]
	}
	return steps, nil
}

// Rotate fixes the screen at 0, 90, 180 or 270 degrees.
func Rotate(degrees int) ([]InputCommand, error) {
	if degrees < 0 || degrees > 270 || degrees%90 != 0 {
		return nil, fault.InvalidArgument.Errorf("degrees must be 0, 90, 180 or 270")
	}
	return []InputCommand{
		{"settings", "put", "system", "accelerometer_rotation", "0"},
		{"settings", "put", "system", "user_rotation", strconv.Itoa(degrees / 90)},
	}, nil
}

// Send carries out a step.
func (d Device) Send(ctx context.Context, step InputCommand) error {
	out, err := d.link.Try(ctx, step...)
	switch {
	case err != nil:
		return unknownIfLost(err)
	case strings.Contains(out.Text(), "SecurityException"):
		return fault.Failed.Errorf("%s does not let adb send input; the owner can allow it in its developer options",
			d.ID)
	case out.Exit != 0 || strings.Contains(out.Text(), "Exception"):
		// The device's message may repeat what was typed.
		return fault.Failed.Errorf("%s %s failed on %s; take a snapshot to see what arrived", step[0], step[1], d.ID)
	}
	return nil
}

// unknownIfLost is the error of a command that changes something.
func unknownIfLost(err error) error {
	if errors.Is(err, adb.ErrLost) {
		return fault.OutcomeUnknown.Errorf("the device went away before it answered; " +
			"once belay_android_list shows it again, look before you repeat this")
	}
	return err
}
