package android

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/integrations/android/sdk"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// wanted is what to plan for.
type wanted struct {
	Packages []string `json:"packages,omitempty" help:"sdkmanager names"`
	API      int      `json:"api,omitempty"`
}

// program is one of the SDK's programs: where it is, or how to get it.
type program struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func programsOf(kit sdk.SDK) (programs []program) {
	for _, name := range []string{sdk.ADB, sdk.Emulator, sdk.SDKManager, sdk.AVDManager} {
		path, err := kit.Program(name)
		programs = append(programs, program{Name: name, Path: path})
		if err != nil {
			programs[len(programs)-1].Problem = err.Error()
		}
	}
	return programs
}

func inventory(kit sdk.SDK) tool.Fields {
	return tool.Fields{"root": kit.Root, "programs": programsOf(kit), "installed": kit.Installed()}
}

func (t *tools) setupPlan() *tool.Tool {
	type input struct {
		wanted
		FullText bool `json:"fullText,omitempty"`
	}
	return tool.New(tool.Spec{
		Name:        "android_setup_plan",
		Permission:  policy.AndroidManage,
		Classes:     classes(policy.Read, policy.External),
		ReadOnly:    true,
		Description: "Show the SDK and plan an install with sizes and licences; by default, what an emulator lacks.",
	}, func(_ context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		kit := t.devices.SDK()
		missing, err := kit.Missing(in.Packages, in.API)
		if err != nil {
			return nil, err
		}
		if len(missing) == 0 {
			return readPlan("look at the Android SDK", func(context.Context, *tool.Run) (tool.Result, error) {
				return tool.Result{Fields: inventory(kit), Body: "Nothing needs installing.\n"}, nil
			}), nil
		}
		return &tool.Plan{
			Effect: policy.Effect{
				Classes: classes(policy.Read, policy.External), Scope: "reading the Android SDK's package lists",
			},
			Summary:  "download the Android SDK's package lists",
			Evidence: tool.FixedEvidence(detail("From", kit.Repository())),
			Act: func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
				result := tool.Result{Fields: inventory(kit)}
				plan, err := kit.Plan(ctx, missing)
				if err != nil {
					return result, err
				}
				toAccept := []string{}
				for _, licence := range kit.Unaccepted(plan) {
					toAccept = append(toAccept, licence.ID)
				}
				maps.Copy(result.Fields, tool.Fields{
					"planId": t.setup.Keep(call.Session.ID, plan), "bytes": plan.Bytes, "licencesToAccept": toAccept,
				})
				result.Body = plan.Table()
				for _, licence := range plan.Licences {
					result.Body += "\nLicence " + licence.ID + ":\n" + licence.Text + "\n"
				}
				if head, cut := clip.Lines(result.Body, clip.Body); cut && !in.FullText {
					result.Body = head
					result.Fields["truncated"] = true
					result.Fields["hint"] = "fullText:true gives the whole licences; the owner is shown them anyway"
				}
				return result, nil
			},
		}, nil
	})
}

func (t *tools) setupApply() *tool.Tool {
	type input struct {
		PlanID string `json:"planId"`
	}
	return tool.New(tool.Spec{
		Name:        "android_setup_apply",
		Permission:  policy.AndroidManage,
		Classes:     classes(policy.Execute, policy.External),
		Description: "Install a plan's SDK packages. Only the owner accepts licences.",
	}, func(_ context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		plan, err := t.setup.Plan(call.Session.ID, in.PlanID)
		if err != nil {
			return nil, err
		}
		kit := t.devices.SDK()
		installer, err := kit.Program(sdk.SDKManager)
		if err != nil {
			return nil, err
		}
		licences := kit.Unaccepted(plan)
		summary := fmt.Sprintf("install %s of Android SDK packages", sdk.Megabytes(plan.Bytes))
		details := []hostproto.Detail{
			detail("Packages", strings.TrimSpace(plan.Table())), detail("From", kit.Repository()),
			detail("Into", kit.Root), detail("Program", installer),
		}
		for _, licence := range licences {
			details = append(details, licenceDetail(licence))
		}
		if len(licences) > 0 {
			summary += ", for which you would accept their licences"
		}
		return &tool.Plan{
			Effect:   policy.Effect{Classes: classes(policy.Execute, policy.External), Licence: len(licences) > 0},
			Summary:  summary,
			Evidence: tool.FixedEvidence(details...),
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				accepted := slices.DeleteFunc(licences, func(l sdk.Licence) bool {
					return run.Approved == nil || !slices.Contains(run.Approved.Details, licenceDetail(l))
				})
				run.SetProgress(func() tool.Result {
					progress, _ := t.setup.Progress()
					return tool.Result{Fields: tool.Fields{"progress": progress}}
				})
				installed, err := t.install(ctx, kit, plan, accepted)
				run.Effect(effectOf(err))
				if len(installed) > 0 {
					run.Effect(tool.Partial)
				}
				return tool.Result{Fields: tool.Fields{"installed": append([]string{}, installed...)}}, err
			},
		}, nil
	})
}

func licenceDetail(l sdk.Licence) hostproto.Detail { return detail("Licence "+l.ID, l.Text) }

func (t *tools) install(ctx context.Context, kit sdk.SDK, plan sdk.Plan, accepted []sdk.Licence) ([]string, error) {
	return t.setup.Install(ctx, kit, plan, accepted, func() { t.Host.Changed("android") })
}
