package android

import (
	"context"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/integrations/android/sdk"
)

type deviceStatus struct {
	android.Device
	Stoppable bool `json:"stoppable" help:"Belay started it"`
}

type sdkStatus struct {
	Root       string            `json:"root"`
	Programs   []program         `json:"programs"`
	Installed  map[string]string `json:"installed" help:"revisions by package"`
	Images     []string          `json:"images"`
	Devices    []deviceStatus    `json:"devices"`
	Problem    string            `json:"problem,omitempty"`
	Installing bool              `json:"installing"`
	Progress   string            `json:"progress"`
}

func (t *tools) hostStatus(ctx context.Context, _ area.None) (sdkStatus, error) {
	kit := t.devices.SDK()
	status := sdkStatus{Root: kit.Root, Programs: programsOf(kit), Installed: kit.Installed(), Images: kit.Images()}
	devices, err := t.devices.List(ctx)
	if err != nil && fault.CodeOf(err) != fault.Unsupported { // Programs tells of a missing adb
		status.Problem = err.Error()
	}
	for _, d := range devices {
		status.Devices = append(status.Devices, deviceStatus{d, d.Starter != ""})
	}
	status.Progress, status.Installing = t.setup.Progress()
	return status, nil
}

type installPlan struct {
	PlanID   string        `json:"planId"`
	Packages []sdk.Package `json:"packages"`
	Bytes    int64         `json:"bytes"`
	Licences []sdk.Licence `json:"licences" help:"those not yet accepted"`
}

func (t *tools) hostPlan(ctx context.Context, in wanted) (installPlan, error) {
	kit := t.devices.SDK()
	missing, err := kit.Missing(in.Packages, in.API)
	if err != nil {
		return installPlan{}, err
	}
	plan, err := kit.Plan(ctx, missing)
	if err != nil {
		return installPlan{}, err
	}
	return installPlan{t.setup.Keep(ownerName, plan), plan.Packages, plan.Bytes, kit.Unaccepted(plan)}, nil
}

type acceptedPlan struct {
	PlanID string   `json:"planId"`
	Accept []string `json:"accept" help:"the ids of the accepted licences"`
}

type installResult struct{ packages []string }

func (t *tools) hostApply(_ context.Context, in acceptedPlan) (installResult, error) {
	plan, err := t.setup.Plan(ownerName, in.PlanID)
	if err != nil {
		return installResult{}, err
	}
	accepted := slices.DeleteFunc(slices.Clone(plan.Licences), func(l sdk.Licence) bool {
		return !slices.Contains(in.Accept, l.ID)
	})
	installed, err := t.install(t.Life, t.devices.SDK(), plan, accepted) // it goes on if the window closes
	return installResult{installed}, err
}
