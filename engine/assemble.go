package engine

import (
	"context"
	"os"
	"path/filepath"

	"belay/engine/hostproto"
	"belay/engine/internal/base/discovery"
	"belay/engine/internal/control/activity"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/gate"
	"belay/engine/internal/control/host"
	"belay/engine/internal/control/network"
	"belay/engine/internal/control/registration"
	"belay/engine/internal/control/request"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/project/editor"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/run/launch"
)

// assemble opens every part, but not the agents' door.
func assemble(homePath string) (*Engine, error) {
	home, err := discovery.FindHome(homePath)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.Background())
	e := &Engine{
		home: home, methods: hostproto.Methods{}, commands: map[string]area.Command{},
		declared: map[string][]area.Bound{},
		parts:    &area.Parts{Life: life, Home: home.Path, Host: host.New(), Started: func(string) {}},
	}
	for _, open := range []func() error{e.openHome, e.openRules, e.openServices, e.openGate, e.openAreas} {
		if err == nil {
			err = open()
		}
	}
	e.atClose(func() {
		end()
		if e.parts.Gate != nil {
			e.parts.Gate.Wait()
		}
	})
	if err != nil {
		e.Close()
		return nil, e.explain(err)
	}
	return e, nil
}

func (e *Engine) changed(topics ...string) func() { return func() { e.parts.Host.Changed(topics...) } }

func (e *Engine) openServices() (err error) {
	p := e.parts
	p.Launcher = launch.New(p.Home)
	e.atClose(p.Launcher.Close)
	p.Layout, err = workspace.Open(p.DB, e.changed("state", "layout"))
	if err != nil {
		return err
	}
	p.Undo, err = checkpoint.Open(checkpoint.Options{
		DB: p.DB, Database: e.databasePath(), Home: p.Home, Skipped: e.home.Folders(), Known: p.Layout.Known(),
		Changed: e.changed("changes"),
	})
	if err != nil {
		return err
	}
	e.atClose(p.Undo.Close)
	p.Launcher.KeepRemoved = p.Undo.KeepRemoved
	p.Artifacts, err = artifact.Open(p.DB, filepath.Join(p.Home, "artifacts"))
	if err != nil {
		return err
	}
	p.Buffers, err = editor.Open(p.DB, e.changed("editor"))
	if err == nil {
		p.Buffers.OnWatchError(p.Notices.Add)
		e.atClose(p.Buffers.Close)
	}
	return err
}

func (e *Engine) openRules() (err error) {
	p := e.parts
	p.Rules, err = rules.Open(rules.Options{
		Dir: p.Home, Key: e.keys.integrity, FreshKey: !e.usedBefore, Confirm: p.Host.Confirm, Notice: p.Notices.Add,
	})
	if err != nil {
		return err
	}
	e.atClose(p.Rules.Close)
	p.Activity, err = activity.Open(p.Life, p.DB, e.keys.integrity, e.changed("activity"))
	if err == nil {
		e.atClose(func() { _ = p.Activity.Flush() })
	}
	return err
}

func (e *Engine) openGate() (err error) {
	p := e.parts
	p.Registrations, err = registration.Open(p.DB, e.keys.discovery, e.home.Socket(), p.Rules.Current)
	if err != nil {
		return err
	}
	p.Requests = request.New(e.changed("state"))
	p.Approver = approval.New(p.Requests, p.Activity)
	p.Sessions = session.NewRegistry(session.Options{
		Layout: p.Layout, Approver: p.Approver, Registrations: p.Registrations, Rules: p.Rules.Current,
		ChangeRules: p.Rules.Apply, Containable: p.Containable,
		Commands:   func(level policy.Level) []string { return p.Launcher.Commands(level, &p.Rules.Current().Rules) },
		LoginShell: os.Getenv("SHELL"), Changed: e.changed("state", "rules"),
		OnPaired: func(s *session.Session) { p.Gate.PrepareCheckpoints(s) },
	})
	deciders := &network.Deciders{Rules: p.Rules, Sessions: p.Sessions, Approver: p.Approver, Activity: p.Activity}
	p.Network, p.Launcher.NewLink = deciders, deciders.NewLink
	p.Gate = &gate.Gate{
		Rules: p.Rules, Approver: p.Approver, Activity: p.Activity, Known: p.Layout.Known, Protected: e.home.Folders(),
		Checkpoints: p.Undo,
	}
	return nil
}

func (e *Engine) openAreas() error {
	for _, open := range areas {
		a, err := open(e.parts)
		if err != nil {
			return err
		}
		if err := e.add(a); err != nil {
			return err
		}
	}
	return nil
}
