// Package settings declares the settings tools.
package settings

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/settings"
	"belay/engine/internal/tool"
)

type tools struct {
	*area.Parts
	store *settings.Store
}

// New returns the settings area.
func New(p *area.Parts) (area.Area, error) {
	t := tools{p, &settings.Store{DB: p.DB, Changed: func() { p.Host.Changed("settings") }}}
	return area.Area{
		Name: "Settings",
		Tools: []*tool.Tool{
			tool.New(tool.Spec{
				Name:        "settings_read",
				Permission:  policy.Settings,
				Needs:       tool.NeedsPairing,
				ReadOnly:    true,
				Classes:     []policy.Class{policy.Read},
				Description: "The owner's theme, editor and terminal preferences and key bindings.",
			}, t.read),
			tool.New(tool.Spec{
				Name:        "settings_open",
				Permission:  policy.Settings,
				Needs:       tool.NeedsPairing,
				ReadOnly:    true,
				Classes:     []policy.Class{policy.Read},
				Description: "Show the owner a section of Belay's settings.",
			}, t.open),
			tool.New(tool.Spec{
				Name:        "settings_update",
				Permission:  policy.Settings,
				Needs:       tool.NeedsPairing,
				Classes:     []policy.Class{policy.Change},
				Description: "Change preferences. Rules and programs are not among them.",
			}, t.update),
		},
		Methods: t.methods(),
	}, nil
}

func (t tools) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[area.None, settings.Settings]{
			Name:        "settings.get",
			Description: "The preferences. The topic `settings` says that they have changed.",
			Serve:       func(context.Context, area.None) (settings.Settings, error) { return t.store.Get() },
			Unlogged:    true,
		},
		area.Method[area.Partial[settings.Settings], settings.Settings]{
			Name:        "settings.set",
			Description: "Changes the preferences that it is given.",
			Serve:       t.set,
			Unlogged:    true,
		},
		area.Method[area.None, settings.Settings]{
			Name:        "settings.resetKeys",
			Description: "Gives every key binding its default.",
			Serve:       t.resetKeys,
			Unlogged:    true,
		},
	}
}

func (t tools) set(_ context.Context, in area.Partial[settings.Settings]) (settings.Settings, error) {
	now, err := t.store.Update(func(s settings.Settings) (settings.Settings, error) { return s.With(in.JSON) })
	if taken, ok := errors.AsType[*settings.KeysTakenError](err); ok {
		return now, errors.New(taken.ForOwner())
	}
	return now, err
}

func (t tools) resetKeys(context.Context, area.None) (settings.Settings, error) {
	return t.store.Update(func(s settings.Settings) (settings.Settings, error) {
		s.Keys = settings.Default().Keys
		return s, nil
	})
}

func (t tools) read(context.Context, *tool.Call, struct{}) (*tool.Plan, error) {
	return &tool.Plan{
		Effect:  policy.Effect{Classes: []policy.Class{policy.Read}},
		Summary: "read your preferences",
		Act: func(context.Context, *tool.Run) (tool.Result, error) {
			s, err := t.store.Get()
			return tool.Result{Fields: tool.Fields{"settings": s}}, err
		},
	}, nil
}

type openArguments struct {
	Section string `json:"section" enum:"agents,security,activity,editor,terminal,keys,appearance,android,chat"`
}

func (t tools) open(_ context.Context, _ *tool.Call, in openArguments) (*tool.Plan, error) {
	return &tool.Plan{
		Effect:  policy.Effect{Classes: []policy.Class{policy.Read}},
		Summary: "show you the " + in.Section + " settings",
		Act: func(context.Context, *tool.Run) (tool.Result, error) {
			t.Host.Show(hostproto.Show{View: "settings", Section: in.Section})
			return tool.Result{Fields: tool.Fields{"section": in.Section}}, nil
		},
	}, nil
}

type updateArguments struct {
	Settings map[string]any `json:"settings" help:"the members to change, shaped as in settings_read"`
}

func (t tools) update(_ context.Context, _ *tool.Call, in updateArguments) (*tool.Plan, error) {
	partial, _ := json.Marshal(in.Settings) // it came from JSON
	before, err := t.store.Get()
	if err != nil {
		return nil, err
	}
	after, err := before.With(partial)
	if err != nil {
		return nil, err
	}
	differences := before.Differences(after)
	result := tool.Result{Fields: tool.Fields{"changed": differences}}
	if len(differences) == 0 {
		return tool.WithoutAsking("leave your preferences as they are",
			func(context.Context, *tool.Run) (tool.Result, error) { return result, nil }), nil
	}
	var names []string
	var details []hostproto.Detail
	for _, d := range differences {
		names = append(names, d.Title())
		label := strings.ToUpper(d.Title()[:1]) + d.Title()[1:]
		details = append(details, hostproto.Detail{Label: label, Text: d.String()})
	}
	return &tool.Plan{
		Effect:   policy.Effect{Classes: []policy.Class{policy.Change}, Scope: "changes to preferences"},
		Summary:  "change " + strings.Join(names, ", ") + " in your preferences",
		Evidence: tool.FixedEvidence(details...),
		Act: func(context.Context, *tool.Run) (tool.Result, error) {
			_, err := t.store.Update(func(now settings.Settings) (settings.Settings, error) {
				next, err := now.With(partial)
				if err == nil && !slices.Equal(now.Differences(next), differences) {
					err = fault.RevisionConflict.Errorf("those settings have just been changed; read them again")
				}
				return next, err
			})
			if err != nil {
				return tool.Result{}, err
			}
			return result, nil
		},
	}, nil
}
