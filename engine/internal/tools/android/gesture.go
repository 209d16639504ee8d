package android

import (
	"cmp"
	"image"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android"
)

const (
	longPress  = 800 // milliseconds
	swipeTime  = 300
	maxGesture = 10_000
)

// gesture is one piece of input, from a session or from the owner.
type gesture struct {
	Action     string `json:"action" enum:"tap,long_press,swipe,type,key,rotate"`
	Ref        string `json:"ref,omitempty"`
	X          *int   `json:"x,omitempty"`
	Y          *int   `json:"y,omitempty"`
	ToX        *int   `json:"toX,omitempty"`
	ToY        *int   `json:"toY,omitempty"`
	Direction  string `json:"direction,omitempty" enum:"up,down,left,right" help:"of the finger"`
	DurationMs int    `json:"durationMs,omitempty"`
	Text       string `json:"text,omitempty"`
	Replace    bool   `json:"replace,omitempty"`
	Key        string `json:"key,omitempty" help:"back, home, enter…"`
	Degrees    *int   `json:"degrees,omitempty"`
}

func pointOf(x, y *int) (at image.Point, given bool) {
	if x == nil || y == nil {
		return at, false
	}
	return image.Pt(*x, *y), true
}

// check refuses a gesture that is incomplete, or has arguments that its action would ignore.
func (g gesture) check() error {
	from, hasPoint := pointOf(g.X, g.Y)
	to, hasEnd := pointOf(g.ToX, g.ToY)
	hasRef := g.Ref != ""
	rest := g // the arguments that the action does not take
	rest.Action = ""
	var complete bool
	var usage string
	switch g.Action {
	case "tap", "long_press":
		usage = "ref, or x and y"
		complete = hasRef != hasPoint
		rest.Ref, rest.X, rest.Y = "", nil, nil
		if g.Action == "long_press" {
			rest.DurationMs = 0
		}
	case "swipe":
		usage = "direction and perhaps ref, or x, y, toX and toY"
		rest.DurationMs = 0
		if g.Direction != "" {
			complete = true
			rest.Direction, rest.Ref = "", ""
		} else {
			complete = hasPoint && hasEnd
			rest.X = nil
			rest.Y = nil
			rest.ToX = nil
			rest.ToY = nil
		}
	case "type":
		usage = "text, with ref to tap a field first; replace needs ref"
		complete = g.Text != ""
		if g.Replace {
			complete = hasRef
		}
		rest.Ref = ""
		rest.Text = ""
		rest.Replace = false
	case "key":
		usage = "key"
		complete = g.Key != ""
		rest.Key = ""
	case "rotate":
		usage = "degrees"
		complete = g.Degrees != nil
		rest.Degrees = nil
	default:
		return fault.InvalidArgument.Errorf("action must be tap, long_press, swipe, type, key or rotate")
	}
	switch {
	case !complete || rest != gesture{}:
		return fault.InvalidArgument.Errorf("%s takes %s", g.Action, usage)
	case min(from.X, from.Y, to.X, to.Y) < 0:
		return fault.InvalidArgument.Errorf("a point cannot be negative")
	case g.DurationMs < 0 || g.DurationMs > maxGesture:
		return fault.InvalidArgument.Errorf("durationMs must be from 1 to %d", maxGesture)
	}
	_, err := g.inputCommands(gesturePoints{})
	return err
}

// gesturePoints is where a gesture lands, in the device's pixels.
type gesturePoints struct {
	from, to      image.Point
	length        int  // of the text in the field there
	underKeyboard bool // so the touch would press a key
}

// pointsInArea aims at the middle of an area, or for a swipe across three fifths of it, which keeps clear of
// the system's gestures at the edges.
func (g gesture) pointsInArea(area image.Rectangle) gesturePoints {
	middle := area.Min.Add(area.Max).Div(2)
	reach := area.Size().Mul(3).Div(10)
	half := map[string]image.Point{
		"up": {0, -reach.Y}, "down": {0, reach.Y}, "left": {-reach.X, 0}, "right": {reach.X, 0},
	}[g.Direction]
	return gesturePoints{from: middle.Sub(half), to: middle.Add(half)}
}

func (g gesture) inputCommands(at gesturePoints) (steps []android.InputCommand, err error) {
	taking := func(usual int) time.Duration { return time.Duration(cmp.Or(g.DurationMs, usual)) * time.Millisecond }
	switch g.Action {
	case "tap":
		return []android.InputCommand{android.Tap(at.from)}, nil
	case "long_press":
		return []android.InputCommand{android.Swipe(at.from, at.from, taking(longPress))}, nil
	case "swipe":
		return []android.InputCommand{android.Swipe(at.from, at.to, taking(swipeTime))}, nil
	case "key":
		step, err := android.Key(g.Key)
		return []android.InputCommand{step}, err
	case "rotate":
		return android.Rotate(*g.Degrees)
	}
	if g.Replace {
		steps, err = android.Erase(at.length)
		if err != nil {
			return nil, err
		}
	}
	if g.Ref != "" {
		steps = append([]android.InputCommand{android.Tap(at.from)}, steps...)
	}
	typing, err := android.Type(g.Text)
	return append(steps, typing...), err
}

// summary completes "wants to … Pixel". It leaves typed text out, since it is logged.
func (g gesture) summary() string {
	switch g.Action {
	case "type":
		return "type " + clip.Count(len([]rune(g.Text)), "character") + " on"
	case "key":
		return "press " + g.Key + " on"
	case "rotate":
		return "rotate"
	case "long_press":
		return "long-press on"
	}
	return g.Action + " on"
}

// reachesApp reports whether the app in front receives the gesture.
func (g gesture) reachesApp() bool { return g.Key != "home" && g.Key != "wake" && g.Action != "rotate" }
