package android_test

import (
	"fmt"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
)

func TestEachGestureReachesThePhoneAndReturnsTheScreen(t *testing.T) {
	b := newBench(t)
	a := b.agent("auto")
	a.Call("android_snapshot", nil).OK()
	for want, gesture := range map[string]args{
		"tap 720 900":                 {"action": "tap", "ref": "e4"},
		"swipe 720 900 720 900 800":   {"action": "long_press", "ref": "e4"},
		"swipe 1 2 3 4 50":            {"action": "swipe", "x": 1, "y": 2, "toX": 3, "toY": 4, "durationMs": 50},
		"swipe 720 2496 720 624 300":  {"action": "swipe", "direction": "up"},
		"swipe 912 900 528 900 300":   {"action": "swipe", "direction": "left", "ref": "e4"},
		"keyevent KEYCODE_BACK":       {"action": "key", "key": "back"},
		"text it's $(a) `b` & #c ~ *": {"action": "type", "text": "it's $(a) `b` & #c ~ *"},
	} {
		holds(t, a.Call("android_input", gesture).OK("effectState", "complete").Body, `[e4] button "Sign in"`)
		b.sent(want)
	}
	b.phone.With(func(in *inside) { in.Typed = "old" })
	a.Call("android_input", args{"action": "type", "ref": "e2", "text": "100%s\n", "replace": true}).OK()
	b.phone.With(func(in *inside) {
		if in.Typed != "100%s\n" {
			t.Errorf("typed %q", in.Typed)
		}
	})
	lacks(t, fmt.Sprint(b.Host("activity.list", args{"limit": 50})), "100%s", "it's")
}

func TestBadInputIsRefusedBeforeAnyIsSent(t *testing.T) {
	b := newBench(t)
	a := b.agent("auto")
	a.Call("android_snapshot", nil).OK()
	a.Call("android_input", args{"action": "type", "ref": "e2", "text": "café 東京"}).Refused("UNSUPPORTED")
	a.Call("android_input", args{"action": "type", "text": strings.Repeat("a", 4001)}).Refused("LIMIT_EXCEEDED")
	for _, gesture := range []args{
		{"action": "tap"}, {"action": "tap", "x": 1}, {"action": "tap", "x": -1, "y": 1},
		{"action": "tap", "ref": "e4", "text": "a"},
		{"action": "swipe", "x": 1, "y": 1}, {"action": "key", "key": "back; reboot"},
		{"action": "rotate", "degrees": 45},
		{"action": "type", "text": "a", "replace": true}, {"action": "type", "ref": "e4", "text": "a"},
	} {
		a.Call("android_input", gesture).Refused("INVALID_ARGUMENT")
	}
	b.phone.With(func(in *inside) { in.Views = strings.Replace(in.Views, "Sign in", "Delete all", 1) })
	holds(t, a.Call("android_input", args{"action": "tap", "ref": "e4"}).Refused("STALE_SNAPSHOT").Body,
		`[e5] button "Delete all"`)
	b.sent()
}

func TestOneCardCoversInputToOneDevice(t *testing.T) {
	b := newBench(t)
	a := b.agent("smart")
	a.Call("android_snapshot", nil).OK()
	reply := a.Start("android_input", args{"action": "type", "ref": "e3", "text": "hunter3"})
	lacks(t, evidence(b.Answer("deny")), "hunter3")
	reply().Refused("USER_DENIED")
	reply = a.Start("android_input", args{"action": "tap", "ref": "e4"})
	card := b.Answer("session")
	holds(t, evidence(card)+card.Grants, `button "Sign in"`, "input to Fake Phone ("+b.phone.Serial+")")
	reply().OK()
	a.Call("android_input", args{"action": "key", "key": "back"}).OK()
	a.Call("android_launch", nil).OK()
	b.sent("tap 720 900", "keyevent KEYCODE_BACK")
}

func TestDeviceHasOneHolderAndTheOwnersTapTakesIt(t *testing.T) {
	b := newBench(t)
	b.phone.With(func(in *inside) { in.PNG = noisyScreen(t, 8, 16) })
	first, second, back, id := b.agent("auto"), b.agent("auto"), args{"action": "key", "key": "back"}, b.phone.Serial
	first.Call("android_input", back).OK()
	second.Call("android_input", back).Refused("TARGET_BUSY")

	frame := b.Host("android.frame", args{"id": id})
	if same := b.Host("android.frame", args{"id": id, "digest": frame["digest"]}); frame["png"] == nil ||
		frame["height"] != 16.0 || same["png"] != nil {
		t.Fatal(frame, same)
	}
	b.Host("android.input", args{"id": id, "action": "tap", "x": 3, "y": 4})
	second.Call("android_open", nil).OK()
	for _, a := range []*rig.Agent{first, second} {
		a.Call("android_input", back).Refused("CONTROL_REVOKED")
		a.Call("android_launch", nil).Refused("CONTROL_REVOKED")
		a.Call("android_snapshot", nil).OK()
	}
	b.Host("android.control", args{"id": id, "take": false})
	second.Call("android_input", back).OK()
	b.sent("keyevent KEYCODE_BACK", "tap 3 4", "keyevent KEYCODE_BACK")
	second.Close()
	rig.Until(t, "the input to be free", func() bool { return !first.Call("android_input", back).IsError })
}

func TestTypingStopsWhenItsAppLeavesOrTheOwnerTakesOver(t *testing.T) {
	b := newBench(t)
	a := b.agent("auto")
	for code, interrupt := range map[string]func(*inside){
		"SCOPE_DENIED": func(in *inside) { in.Front = "com.example.bank/.Main" },
		"CONTROL_REVOKED": func(*inside) {
			_ = b.Try("android.control", args{"id": b.phone.Serial, "take": true}, nil)
		},
	} {
		b.Host("android.control", args{"id": b.phone.Serial})
		b.phone.With(func(in *inside) {
			in.Front = app + "/.Main"
			in.Before = func(in *inside, argv []string) {
				if argv[0] == "input" {
					interrupt(in)
				}
			}
		})
		a.Call("android_input", args{"action": "type", "text": "one\ntwo"}).Refused(code).Has("effectState", "partial")
		b.sent("text one")
	}
}
