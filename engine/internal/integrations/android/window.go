package android

import (
	"context"
	"fmt"
	"image"
	"regexp"
	"strings"
	"sync"
)

// systemUI stands for a window that names no app.
const systemUI = "com.android.systemui"

// Window is the window that takes input.
type Window struct {
	ID       string // differs for each activity and dialog that opens
	Package  string
	Keyboard []image.Rectangle // where the on-screen keyboard covers it
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Parts of the report of dumpsys window.
var (
	focusedWindow   = lazyPattern(`(?m)^\s*mCurrentFocus=Window\{(\w+) u\d+ (.*)\}`)
	windowHeading   = lazyPattern(`(?m)^\s*Window #\d+ Window\{(\w+) `)
	windowOwner     = lazyPattern(`(?m)^\s*mOwnerUid=\d+ .*\bpackage=([\w.]+)`)
	keyboardType    = lazyPattern(`\bty=(INPUT_METHOD|2011)\b`)
	touchableRegion = lazyPattern(`touchable region=SkRegion\((.*)\)`)
	keyboardInset   = lazyPattern(`type=(?:ime|ITYPE_IME) frame=(\S+) .*\bvisible=true`)
)

// Front returns the window that takes input.
func (d Device) Front(ctx context.Context) (Window, error) {
	report, err := d.link.Run(ctx, "dumpsys", "window")
	return parseFront(report), err
}

func parseFront(report string) Window {
	// After an app has hung, the report starts with a copy of the state at that moment.
	if _, now, found := strings.Cut(report, "WINDOW MANAGER POLICY STATE"); found {
		report = now
	}
	focused := focusedWindow().FindStringSubmatch(report)
	if focused == nil {
		return Window{}
	}
	id, title := focused[1], focused[2]
	blocks := windowBlocks(report)
	return Window{ID: id, Package: packageOf(title, blocks[id]), Keyboard: keyboardIn(report, blocks)}
}

// windowBlocks returns what the report says about each window, by its id.
func windowBlocks(report string) map[string]string {
	blocks := map[string]string{}
	headings := windowHeading().FindAllStringSubmatchIndex(report, -1)
	for i, heading := range headings {
		end := len(report)
		if i+1 < len(headings) {
			end = headings[i+1][0]
		}
		id := report[heading[2]:heading[3]]
		blocks[id] = report[heading[1]:end]
	}
	return blocks
}

// packageOf returns the app that a window belongs to. An app chooses its windows' titles, so a title counts
// only if the system itself owns the window, or the report names no owner.
func packageOf(title, block string) string {
	owner := ""
	if match := windowOwner().FindStringSubmatch(block); match != nil {
		owner = match[1]
	}
	kind, app, _ := strings.Cut(title, ":")
	isErrorDialog := kind == "Application Error" || kind == "Application Not Responding"
	switch {
	case isErrorDialog && (owner == "android" || owner == ""):
		return strings.TrimSpace(app)
	case owner != "":
		return owner
	}
	if pkg, _, isActivity := strings.Cut(title, "/"); isActivity {
		return pkg
	}
	return systemUI
}

// keyboardIn returns the areas in which a touch goes to the keyboard. The inset exists from Android 11 on, and
// leaves out a floating keyboard.
func keyboardIn(report string, blocks map[string]string) (areas []image.Rectangle) {
	add := func(text, format string) {
		var r image.Rectangle
		if _, err := fmt.Sscanf(text, format, &r.Min.X, &r.Min.Y, &r.Max.X, &r.Max.Y); err == nil && !r.Empty() {
			areas = append(areas, r)
		}
	}
	if inset := keyboardInset().FindStringSubmatch(report); inset != nil {
		add(inset[1], "[%d,%d][%d,%d]")
	}
	for _, block := range blocks {
		shown := strings.Contains(block, "mViewVisibility=0x0") && strings.Contains(block, "mHasSurface=true") &&
			!strings.Contains(block, "isVisible=false")
		region := touchableRegion().FindStringSubmatch(block)
		if shown && region != nil && keyboardType().MatchString(block) {
			for part := range strings.SplitAfterSeq(region[1], ")") {
				add(part, "(%d,%d,%d,%d)")
			}
		}
	}
	return areas
}
