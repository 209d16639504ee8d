package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"belay/engine/internal/policy"
)

var errNeedsOn = errors.New("on must be true or false")

// OnOrOff names the state of a switch.
func OnOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// cloneMap returns a copy that can be written to, even of nil.
func cloneMap[V any](m map[string]V) map[string]V {
	c := make(map[string]V, len(m))
	maps.Copy(c, m)
	return c
}

// keysOfBoth returns the keys that are in either map, sorted.
func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func editFolder(r *policy.Rules, path string, edit func(*policy.Folder)) {
	folder := r.Folders[path]
	edit(&folder)
	r.Folders[path] = folder
}

// folderSwitch declares a setting that is on or off in a folder and in those below it.
type folderSwitch struct {
	op        string
	of        func(*policy.Folder) **bool
	isOn      func(r *policy.Rules, folder string) bool
	name      string // for the activity log, as in "turned NAME off"
	strict    bool   // the value that allows less
	loosening string // for the confirmation; %s is the folder
}

func (s folderSwitch) ops() []op { return []op{{name: s.op, params: "workspaceId on", edit: s.set}} }

func (s folderSwitch) set(o *Op, r *policy.Rules) error {
	if err := o.needFolder(); err != nil {
		return err
	}
	if o.On == nil {
		return errNeedsOn
	}
	editFolder(r, o.Folder, func(f *policy.Folder) { *s.of(f) = o.On })
	o.Done = fmt.Sprintf("turned %s %s in %s", s.name, OnOrOff(*o.On), o.Folder)
	return nil
}

func (s folderSwitch) loosens(before, after *policy.Rules) (lines []string) {
	for _, folder := range keysOfBoth(before.Folders, after.Folders) {
		if s.isOn(before, folder) == s.strict && s.isOn(after, folder) != s.strict {
			lines = append(lines, fmt.Sprintf(s.loosening, folder))
		}
	}
	return lines
}

func (s folderSwitch) keepRestrictions(from, to *policy.Rules) {
	for path, folder := range from.Folders {
		if value := *s.of(&folder); value != nil && *value == s.strict {
			editFolder(to, path, func(f *policy.Folder) { *s.of(f) = value })
		}
	}
}

// resetFolder keeps what a folder above restricts, and overrides what one allows.
func (s folderSwitch) resetFolder(r *policy.Rules, folder string) {
	var value *bool
	if s.isOn(&policy.Rules{}, folder) == s.strict {
		value = new(s.strict)
	}
	editFolder(r, folder, func(f *policy.Folder) { *s.of(f) = value })
}

// folderModes is the kind of Folder.Mode.
type folderModes struct{}

func (m folderModes) ops() []op {
	return []op{{name: "mode.set", params: "workspaceId mode", edit: m.set}}
}

func (folderModes) set(o *Op, r *policy.Rules) error {
	if err := o.needFolder(); err != nil {
		return err
	}
	mode := policy.Mode(o.Mode)
	if !slices.Contains(policy.Modes, mode) {
		return fmt.Errorf("mode must be smart, ask or auto, not %q", o.Mode)
	}
	editFolder(r, o.Folder, func(f *policy.Folder) { f.Mode = mode })
	o.Done = fmt.Sprintf("set the mode to %s in %s", mode.Title(), o.Folder)
	return nil
}

func (folderModes) loosens(before, after *policy.Rules) (lines []string) {
	for _, folder := range keysOfBoth(before.Folders, after.Folders) {
		was := before.Mode(folder)
		is := after.Mode(folder)
		if is.LooserThan(was) {
			lines = append(lines, fmt.Sprintf("Set %s from %s to %s", folder, was.Title(), is.Title()))
		}
	}
	return lines
}

func (folderModes) keepRestrictions(from, to *policy.Rules) {
	for path, folder := range from.Folders {
		if folder.Mode == policy.AlwaysAsk {
			editFolder(to, path, func(f *policy.Folder) { f.Mode = policy.AlwaysAsk })
		}
	}
}

func (folderModes) resetFolder(r *policy.Rules, folder string) {
	editFolder(r, folder, func(f *policy.Folder) { f.Mode = policy.Smart })
}

// yolo is the kind of Rules.YOLO.
type yolo struct{}

func (y yolo) ops() []op { return []op{{name: "yolo.set", params: "on", edit: y.set}} }

func (yolo) set(o *Op, r *policy.Rules) error {
	if o.On == nil {
		return errNeedsOn
	}
	r.YOLO = *o.On
	o.Done = "turned YOLO " + OnOrOff(*o.On)
	return nil
}

func (yolo) loosens(before, after *policy.Rules) []string {
	if after.YOLO && !before.YOLO {
		return []string{"Turn on YOLO: every registered agent pairs by itself and runs without asking"}
	}
	return nil
}

func (yolo) keepRestrictions(_, _ *policy.Rules) {}

func (yolo) resetFolder(*policy.Rules, string) {}

// switches is the kind of Rules.Switches.
type switches struct{}

func (s switches) ops() []op { return []op{{name: "switch.set", params: "name on", edit: s.set}} }

func (switches) set(o *Op, r *policy.Rules) (err error) {
	if o.On == nil {
		return errNeedsOn
	}
	name := o.Name
	if name != policy.ShellSwitch && name != policy.PythonSwitch {
		name, err = o.tool(name)
		if err != nil {
			return fmt.Errorf("name must be shell, python or a tool's name: %w", err)
		}
	}
	setSwitch(r, name, *o.On)
	o.Done = fmt.Sprintf("switched %s %s", policy.SwitchTitle(name), OnOrOff(*o.On))
	return nil
}

// SwitchOn returns the change that turns a switch on.
func SwitchOn(name string) Change {
	return Change{Edit: func(r *policy.Rules) error {
		setSwitch(r, name, true)
		return nil
	}}
}

// setSwitch stores only what differs from the default.
func setSwitch(r *policy.Rules, name string, on bool) {
	delete(r.Switches, name)
	if r.On(name) != on {
		r.Switches[name] = on
	}
}

func (switches) loosens(before, after *policy.Rules) (lines []string) {
	for _, name := range keysOfBoth(before.Switches, after.Switches) {
		if after.On(name) && !before.On(name) {
			lines = append(lines, "Switch on "+policy.SwitchTitle(name))
		}
	}
	return lines
}

func (switches) keepRestrictions(from, to *policy.Rules) {
	for name, on := range from.Switches {
		if !on {
			to.Switches[name] = false
		}
	}
}

func (switches) resetFolder(*policy.Rules, string) {}
