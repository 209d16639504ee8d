package android

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/integrations/android/apk"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/tool"
)

func (t *tools) installAPK() *tool.Tool {
	type input struct {
		target
		ArtifactID       string `json:"artifactId"`
		GrantPermissions bool   `json:"grantPermissions,omitempty"`
	}
	return tool.New(tool.Spec{
		Name:        "android_install_apk",
		Permission:  policy.Android,
		Classes:     classes(policy.Read, policy.Sensitive, policy.Execute),
		Description: "Install or update a granted package from an APK artifact.",
	}, func(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		device, err := t.controllable(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		file, err := t.Artifacts.Get(ctx, call.Session.ID, in.ArtifactID)
		if err != nil {
			return nil, err
		}
		// A refusal depends on the file's content, so it waits until the gate has judged the file.
		manifest, refusal := apk.Read(file.Path)
		if refusal == nil {
			refusal = checkPackage(call, manifest.Package)
		}
		plan := &tool.Plan{
			Effect:  policy.Effect{Classes: classes(policy.Execute)},
			Summary: "install " + file.Name + " on " + device.Title(),
			Evidence: func(context.Context) (tool.Evidence, error) {
				return tool.Evidence{Details: describeAPK(file, manifest, in.GrantPermissions)}, refusal
			},
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				if refusal != nil {
					return tool.Result{}, refusal
				}
				if err := t.claim(call, device); err != nil {
					return tool.Result{}, err
				}
				if err := installFile(ctx, run, device, file, in.GrantPermissions); err != nil {
					return tool.Result{}, err
				}
				return tool.Result{Fields: tool.Fields{
					"device":      device.ID,
					"package":     manifest.Package,
					"versionName": manifest.VersionName,
					"versionCode": manifest.VersionCode,
				}}, nil
			},
		}
		file.ReadBy(&plan.Effect)
		if refusal == nil {
			// A build that wants more than the owner saw asks again.
			wants := sha256.Sum256(
				fmt.Appendf(nil, "%q %q %t", manifest.Permissions, manifest.SharedUserID, in.GrantPermissions))
			plan.Summary = "install " + manifest.Package + " on " + device.Title()
			plan.Scope = fmt.Sprintf("installing %s on %s with the same permissions (%x)",
				manifest.Package, device.Title(), wants[:8])
		}
		return plan, nil
	})
}

func describeAPK(file artifact.Artifact, m apk.Manifest, grantPermissions bool) []hostproto.Detail {
	permissions := "Permissions"
	if grantPermissions {
		permissions += ", all granted without a prompt"
	}
	details := []hostproto.Detail{
		detail("Package", m.Package),
		detail("Version", strings.TrimSpace(m.VersionName+" (code "+cmp.Or(m.VersionCode, "0")+")")),
		detail(permissions, cmp.Or(strings.Join(m.Permissions, "\n"), "none")),
		detail("Shares the user", m.SharedUserID),
		detail("Targets API", m.TargetSDK),
		detail("File", fmt.Sprintf("%s, %d bytes, SHA-256 %s", file.Name, file.Size, file.SHA256)),
	}
	return slices.DeleteFunc(details, func(d hostproto.Detail) bool { return d.Text == "" })
}

func (t *tools) launch() *tool.Tool {
	type input struct {
		target
		Package  string `json:"package,omitempty"`
		Activity string `json:"activity,omitempty"`
		URL      string `json:"url,omitempty"`
		Restart  bool   `json:"restart,omitempty"`
	}
	return tool.New(tool.Spec{
		Name: "android_launch", Permission: policy.Android, Classes: classes(policy.Read, policy.Execute),
		Description: "Launch a granted app, or its activity or deep link; returns the screen.",
	}, func(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		pkg, err := onlyPackage(call, in.Package)
		if err != nil {
			return nil, err
		}
		intent := android.Intent{
			Package: pkg, Activity: strings.TrimPrefix(in.Activity, pkg+"/"), URL: in.URL, Restart: in.Restart,
		}
		if err := checkIntent(&intent); err != nil {
			return nil, err
		}
		device, err := t.controllable(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		return &tool.Plan{
			Effect:  inputEffect(device),
			Summary: "launch " + pkg + " on " + device.Title(),
			Evidence: tool.FixedEvidence(
				detail("Opens", cmp.Or(strings.TrimSpace(intent.Activity+" "+intent.URL), "its launcher activity"))),
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				return t.withView(ctx, call, device, func(v *view) (tool.Result, error) {
					if err := t.claim(call, device); err != nil {
						return tool.Result{}, err
					}
					if err := device.Launch(ctx, intent); err != nil {
						run.Effect(effectOf(err))
						return tool.Result{}, err
					}
					run.Effect(tool.Complete)
					return v.screenAfterAction(ctx), nil
				})
			},
		}, nil
	})
}

func checkIntent(intent *android.Intent) error {
	const maxLength = 2000
	if len(intent.Activity) > maxLength || len(intent.URL) > maxLength {
		return fault.LimitExceeded.Errorf("an activity or a link has at most %d bytes", maxLength)
	}
	if strings.ContainsFunc(intent.Activity, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._$", r)
	}) {
		return fault.InvalidArgument.Errorf("activity must be a class of %s, such as .MainActivity", intent.Package)
	}
	if intent.Activity != "" && !strings.Contains(intent.Activity, ".") {
		intent.Activity = "." + intent.Activity // as a manifest reads it
	}
	if link, err := url.Parse(intent.URL); intent.URL != "" && (err != nil || link.Scheme == "") {
		return fault.InvalidArgument.Errorf("url must be a whole link, such as myapp://notes/1")
	}
	return nil
}

func installFile(ctx context.Context, run *tool.Run, device android.Device, file artifact.Artifact, grant bool) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	run.Effect(tool.Unknown)
	err = device.Install(ctx, content, file.Size, grant)
	if err != nil && ctx.Err() == nil && fault.CodeOf(err) == fault.Failed {
		run.Effect(tool.None) // Android installs all of an app or nothing
	}
	return err
}
