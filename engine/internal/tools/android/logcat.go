package android

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

const maxLogLine = 1000

func (t *tools) logcat() *tool.Tool {
	type input struct {
		target
		Package string `json:"package,omitempty"`
		Level   string `json:"level,omitempty" enum:"V,D,I,W,E,F"`
		Find    string `json:"find,omitempty"`
		Cursor  *int64 `json:"cursor,omitempty"`
	}
	return tool.New(tool.Spec{
		Name: "android_logcat", Permission: policy.Android, Classes: classes(policy.Read), ReadOnly: true,
		Description: "Read a granted app's newest log lines, crashes included, or those after cursor.",
	}, func(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		pkg, err := onlyPackage(call, in.Package)
		if err != nil {
			return nil, err
		}
		after := *cmp.Or(in.Cursor, new(int64))
		if after < 0 {
			return nil, fault.InvalidArgument.Errorf(
				"cursor must come from an earlier call, or be 0 for the oldest lines")
		}
		device, err := t.online(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		return readPlan("read the log of "+pkg+" on "+device.Title(),
			func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
				entries, newest, err := device.Log(ctx, pkg, after)
				if err != nil {
					return tool.Result{}, err
				}
				levels := android.Priorities[max(0, strings.Index(android.Priorities, in.Level)):]
				entries = slices.DeleteFunc(entries, func(e android.Entry) bool {
					return !strings.Contains(levels, e.Priority) ||
						!strings.Contains(strings.ToLower(e.String()), strings.ToLower(in.Find))
				})
				return pageOfLog(entries, newest, in.Cursor == nil), nil
			}), nil
	})
}

// pageOfLog returns the entries that fit a body, from the end or from the start. The lines of one message
// share a time, which is the cursor, so a page does not end among them unless they fill it several times.
func pageOfLog(entries []android.Entry, newest int64, fromEnd bool) tool.Result {
	if fromEnd {
		slices.Reverse(entries)
	}
	var lines []string
	size := 0
	for i, e := range entries {
		line := clip.Line(e.String(), maxLogLine) + "\n"
		size += len(line)
		if size > clip.Body && (e.Time != entries[i-1].Time || size > 3*clip.Body) {
			break
		}
		lines = append(lines, line)
	}
	fields := tool.Fields{"cursor": newest}
	if left := len(entries) - len(lines); left > 0 && fromEnd {
		fields["truncated"] = true
		fields["earlier"] = left
		fields["hint"] = "cursor 0 reads from the oldest line; " +
			"level and find narrow it"
	} else if left > 0 {
		fields["truncated"] = true
		fields["later"] = left
		fields["cursor"] = entries[len(lines)-1].Time
	}
	if fromEnd {
		slices.Reverse(lines)
	}
	return tool.Result{Fields: fields, Body: strings.Join(lines, "")}
}
