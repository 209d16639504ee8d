package android

import (
	"bytes"
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"sync"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/picture"
	"belay/engine/internal/integrations/android/screen"
)

var activeDisplay = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`displayId=0, uniqueId='local:(\d+)'`)
})

// Screen dumps the screen. A device makes one dump at a time, so the caller holds its screen lock.
func (d Device) Screen(ctx context.Context, maySee func(pkg string) bool) (*screen.Screen, error) {
	dump, err := d.dump(ctx)
	if err != nil {
		return nil, err
	}
	front, err := d.Front(ctx)
	if err != nil {
		return nil, err
	}
	parsed, err := screen.Parse(dump, front.ID, func(pkg string) bool {
		return maySee(pkg) || pkg == "android" && maySee(front.Package) // the system draws an app's crash dialog
	})
	if err != nil {
		return nil, fault.Failed.Errorf(
			"the device's description of its screen is damaged; try again, or use belay_android_screenshot")
	}
	parsed.Keyboard = front.Keyboard
	return parsed, nil
}

func (d Device) dump(ctx context.Context) (string, error) {
	const attempts = 3 // it fails now and then just after a boot or a change of activity
	output := ""
	for range attempts {
		// uiautomator exits with 0 when it fails, so only a new name keeps an earlier screen from being read.
		file := "/data/local/tmp/belay-" + rand.Text() + ".xml"
		out, err := d.link.Try(ctx, "sh", "-c", `uiautomator dump "$1" >&2; cat "$1" 2>/dev/null; rm -f "$1"`, "sh",
			file)
		if err != nil {
			return "", err
		}
		if bytes.Contains(out.Stdout, []byte("</hierarchy>")) {
			return string(out.Stdout), nil
		}
		output = strings.TrimSpace(string(out.Stderr))
		if strings.Contains(output, "idle state") {
			return "", fault.TargetBusy.Errorf(
				"the screen keeps changing, so it cannot be described; use belay_android_screenshot and points")
		}
	}
	return "", fault.Failed.Errorf(
		"the device could not describe its screen (%q); use belay_android_screenshot and points",
		clip.Line(output, 200))
}

// Screenshot returns a bounded picture of the screen, and its display's id on a device with several.
func (d Device) Screenshot(ctx context.Context) (shot picture.Picture, display string, err error) {
	data, warned, err := d.screencap(ctx)
	if err == nil && warned {
		// screencap has picked a display by itself, and that may be a foldable's dark one.
		report, _ := d.link.Run(ctx, "dumpsys", "display")
		if match := activeDisplay().FindStringSubmatch(report); match != nil {
			display = match[1]
			data, _, err = d.screencap(ctx, "-d", display)
		}
	}
	if err == nil {
		shot, err = picture.Fit(data)
	}
	return shot, display, err
}

func (d Device) screencap(ctx context.Context, options ...string) (data []byte, warned bool, err error) {
	out, err := d.link.Try(ctx, append([]string{"screencap", "-p"}, options...)...)
	if err != nil {
		return nil, false, err
	}
	at := bytes.Index(out.Stdout, []byte("\x89PNG\r\n\x1a\n"))
	if at < 0 {
		return nil, false, fault.Failed.Errorf(
			"the device gave no picture (%q); a secure window cannot be captured, so try belay_android_snapshot",
			clip.Line(out.Text(), 200))
	}
	return out.Stdout[at:], at > 0 || len(out.Stderr) > 0, nil
}
