package android

import (
	"context"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/integrations/android/sdk"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

func (t *tools) list() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "android_list", Permission: policy.Android, Classes: classes(policy.Read), ReadOnly: true,
		Description: "List granted Android devices and packages. Other tools default to the only one.",
	}, func(_ context.Context, call *tool.Call, _ struct{}) (*tool.Plan, error) {
		return readPlan("list Android devices", func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
			if _, err := t.devices.SDK().Program(sdk.ADB); err != nil {
				return tool.Result{}, err
			}
			devices, err := t.visible(ctx, call)
			fields := tool.Fields{
				"devices": devices, "packages": append([]string{}, call.Session.Current().Packages...),
			}
			if len(devices) == 0 {
				fields["hint"] = "ask the owner to connect or grant a device, " +
					"or create one with belay_android_device_manage"
			}
			return tool.Result{Fields: fields}, err
		}), nil
	})
}

func (t *tools) open() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "android_open", Permission: policy.Android, AtObserve: true,
		Description: "Show a device to the owner in a panel.",
	}, func(ctx context.Context, call *tool.Call, in target) (*tool.Plan, error) {
		device, err := t.pick(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		return tool.WithoutAsking("show "+device.Title(), func(context.Context, *tool.Run) (tool.Result, error) {
			t.control.Lock()
			defer t.control.Unlock()
			panel, err := t.panel(call, device)
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Result{Fields: tool.Fields{"panelId": panel.ID, "device": device}}, t.Layout.Focus(panel.ID)
		}), nil
	})
}

func (t *tools) start() *tool.Tool {
	type input struct {
		target
		Cold   bool `json:"cold,omitempty"`
		Window bool `json:"window,omitempty"`
	}
	return tool.New(tool.Spec{
		Name: "android_start", Permission: policy.Android, Classes: classes(policy.Read, policy.Execute),
		Description: "Boot a virtual device and wait until it, or a phone, is ready for apps.",
	}, func(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		device, err := t.pick(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		if device.State != android.Stopped {
			return readPlan("wait for "+device.Title(), func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
				ready, err := t.devices.Await(ctx, device.ID)
				return tool.Result{Fields: tool.Fields{"device": ready, "started": false}}, err
			}), nil
		}
		emulator, err := t.devices.SDK().Program(sdk.Emulator)
		if err != nil {
			return nil, err
		}
		return &tool.Plan{
			Effect:   policy.Effect{Classes: classes(policy.Execute), Scope: "starting " + device.Title()},
			Summary:  "start the virtual device " + device.Title(),
			Evidence: tool.FixedEvidence(detail("Program", emulator), detail("System image", device.Image)),
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				run.SetProgress(func() tool.Result {
					return tool.Result{Fields: tool.Fields{"progress": device.ID + " is booting"}}
				})
				ready, started, err := t.devices.Start(ctx, device.ID, android.Boot{
					Starter: call.Session.ID, Life: call.Session.Life, Cold: in.Cold, Window: in.Window,
				})
				if err != nil {
					return tool.Result{}, err
				}
				return tool.Result{Fields: tool.Fields{"device": ready, "started": started}}, nil
			},
		}, nil
	})
}

func (t *tools) stop() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "android_stop", Permission: policy.Android, Classes: classes(policy.Execute),
		Description: "Stop an emulator that this session started.",
	}, func(ctx context.Context, call *tool.Call, in target) (*tool.Plan, error) {
		device, err := t.pick(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		running := device.State != android.Stopped
		if running && device.Starter != call.Session.ID {
			return nil, fault.ScopeDenied.Errorf(
				"this session did not start %s, so it stays on; ask the owner to stop it", device.ID)
		}
		summary := "stop " + device.Title()
		plan := tool.WithoutAsking(summary, func(ctx context.Context, run *tool.Run) (_ tool.Result, err error) {
			if running {
				if err := t.mayControl(call, device); err != nil {
					return tool.Result{}, err
				}
				run.Effect(tool.Unknown)
				err = t.devices.Stop(ctx, device.ID)
			}
			return tool.Result{Fields: tool.Fields{"stopped": running && err == nil}}, err
		})
		plan.Classes = classes(policy.Execute)
		return plan, nil
	})
}

func (t *tools) deviceManage() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        "android_device_manage",
		Permission:  policy.AndroidManage,
		Classes:     classes(policy.Change, policy.Overwrite),
		Description: "Create a virtual device, or change, wipe or delete a stopped one.",
	}, func(ctx context.Context, call *tool.Call, in android.Edit) (*tool.Plan, error) {
		if in.Action != android.Create && !granted(call.Session.Current(), android.Device{ID: in.Name, Virtual: true}) {
			return nil, android.NoVirtual(in.Name)
		}
		edit, err := t.devices.Prepare(ctx, in)
		if err != nil {
			return nil, err
		}
		class := policy.Change
		if in.Action == android.Wipe || in.Action == android.Delete {
			class = policy.Overwrite
		}
		return &tool.Plan{
			Effect:   policy.Effect{Classes: classes(class)},
			Summary:  in.Action + " the virtual device " + in.Name,
			Evidence: tool.FixedEvidence(describeEdit(edit, class)...),
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				if err := t.devices.Apply(ctx, edit.Edit); err != nil {
					run.Effect(effectOf(err))
					return tool.Result{}, err
				}
				t.updateGrant(call, in)
				return tool.Result{Fields: tool.Fields{"device": in.Name}, Body: edit.Diff()}, nil
			},
		}, nil
	})
}

// updateGrant keeps a session's grant in line with the virtual devices that it creates and deletes.
func (t *tools) updateGrant(call *tool.Call, edit android.Edit) {
	if edit.Action != android.Create && edit.Action != android.Delete {
		return
	}
	t.Sessions.EditGrant(call.Session.ID, func(grant *hostproto.Grant) {
		grant.Devices = slices.DeleteFunc(slices.Clone(grant.Devices), func(entry string) bool {
			return entry == createdPrefix+edit.Name
		})
		if edit.Action == android.Create {
			grant.Devices = append(grant.Devices, createdPrefix+edit.Name)
		}
	})
}

func describeEdit(edit android.Prepared, class policy.Class) []hostproto.Detail {
	details := []hostproto.Detail{
		detail("System image", edit.Image), detail("Hardware profile", edit.Profile),
		detail("Folder", edit.Target.Dir), detail("Settings", edit.Diff()),
	}
	if class == policy.Overwrite {
		details = append(details, detail("Deleted permanently", "the device's apps, accounts, data and snapshots"))
	}
	return slices.DeleteFunc(details, func(d hostproto.Detail) bool { return d.Text == "" })
}

func detail(label, text string) hostproto.Detail { return hostproto.Detail{Label: label, Text: text} }

// effectOf tells a refusal, which changed nothing, from a failure part of the way.
func effectOf(err error) tool.EffectState {
	if code := fault.CodeOf(err); code == fault.Failed || code == fault.OutcomeUnknown {
		return tool.Unknown
	}
	return tool.None
}
