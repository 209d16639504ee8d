// Package sdk finds the user's Android SDK, installs its packages and keeps its virtual devices.
package sdk

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/launch"
)

// The SDK's programs.
const (
	ADB        = "adb"
	Emulator   = "emulator"
	SDKManager = "sdkmanager"
	AVDManager = "avdmanager"
)

// SDK is where the user's SDK is, or would be.
type SDK struct {
	Root     string
	avdHome  string
	home     string
	launcher *launch.Launcher
}

// Find looks for the SDK. It only reads the file system, so it sees one installed a moment ago.
func Find(launcher *launch.Launcher, home string) SDK {
	env := launcher.Getenv
	s := SDK{Root: cmp.Or(env("ANDROID_HOME"), env("ANDROID_SDK_ROOT")), home: home, launcher: launcher}
	s.avdHome = cmp.Or(env("ANDROID_AVD_HOME"),
		filepath.Join(cmp.Or(env("ANDROID_USER_HOME"), filepath.Join(home, ".android")), "avd"))
	if s.Root != "" {
		return s
	}
	s.Root = filepath.Join(home, "Android/Sdk")
	if runtime.GOOS == "darwin" {
		s.Root = filepath.Join(home, "Library/Android/sdk")
	}
	if exists(s.Root) {
		return s
	}
	for _, program := range []string{SDKManager, Emulator, ADB} {
		path, _ := launcher.LookPath(program)
		path, _ = filepath.EvalSymlinks(path)
		if at := strings.LastIndex(path, "/"+packageOf(program)+"/"); at > 0 {
			s.Root = path[:at]
			break
		}
	}
	return s
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// packageOf returns the SDK package that holds a program.
func packageOf(program string) string {
	switch program {
	case ADB:
		return "platform-tools"
	case Emulator:
		return "emulator"
	}
	return "cmdline-tools"
}

// Program returns the path of one of the SDK's programs, or says how to get it.
func (s SDK) Program(name string) (string, error) {
	pkg := packageOf(name)
	places := []string{filepath.Join(s.Root, pkg, name)}
	if pkg == "cmdline-tools" {
		versions, _ := os.ReadDir(filepath.Join(s.Root, pkg))
		for _, version := range slices.Backward(versions) { // "latest" sorts after the numbers
			places = append(places, filepath.Join(s.Root, pkg, version.Name(), "bin", name))
		}
	}
	if at := slices.IndexFunc(places, exists); at >= 0 {
		return places[at], nil
	}
	if path, err := s.launcher.LookPath(name); err == nil {
		return path, nil
	}
	how := "install the SDK package " + pkg +
		" with belay_android_setup_plan, in Belay's Android settings or in Android Studio"
	if pkg == "cmdline-tools" {
		how = "the owner can install Android SDK Command-line Tools in Android Studio's SDK Manager, " +
			"or unpack them from developer.android.com/studio into " +
			filepath.Join(s.Root, pkg, "latest")
	}
	return "", fault.Unsupported.Errorf(
		"%s is neither in %s nor on the PATH; %s. For an SDK elsewhere, set ANDROID_HOME and restart Belay",
		name, s.Root, how)
}

// Command returns how to start one of the SDK's programs. None of them could work in the sandbox, and none
// runs in a workspace, whose files an agent can write.
func (s SDK) Command(name string, args ...string) (launch.Spec, error) {
	path, err := s.Program(name)
	// avdmanager and the emulator choose different folders for virtual devices unless both are told.
	env := []string{"ANDROID_HOME=" + s.Root, "ANDROID_SDK_ROOT=" + s.Root, "ANDROID_AVD_HOME=" + s.avdHome}
	const studioJava = "/Applications/Android Studio.app/Contents/jbr/Contents/Home"
	if s.launcher.Getenv("JAVA_HOME") == "" && exists(studioJava) {
		env = append(env, "JAVA_HOME="+studioJava)
	}
	return launch.Spec{Place: launch.Outside, Argv: append([]string{path}, args...), Dir: s.home, Env: env}, err
}

// run runs a program to its end. Their exit codes say little, so callers check the disk.
func (s SDK) run(ctx context.Context, input io.Reader, log *Log, name string, args ...string) error {
	spec, err := s.Command(name, args...)
	if err != nil {
		return err
	}
	spec.Stdin = input
	return s.runSpec(ctx, spec, log)
}

func (s SDK) runSpec(ctx context.Context, spec launch.Spec, log *Log) error {
	spec.Stdout, spec.Stderr = log, log
	_, err := s.launcher.Run(ctx, spec)
	return cmp.Or(context.Cause(ctx), err)
}

// Installed returns the revision of each installed package, by its name in sdkmanager.
func (s SDK) Installed() map[string]string {
	installed := map[string]string{}
	var visit func(names ...string)
	visit = func(names ...string) {
		dir := filepath.Join(s.Root, filepath.Join(names...))
		if values, err := readProperties(filepath.Join(dir, "source.properties")); err == nil && len(names) > 0 {
			installed[strings.Join(names, ";")] = values["Pkg.Revision"]
		} else if len(names) < 4 { // a system image is nested deepest
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if !strings.HasPrefix(entry.Name(), ".") {
					visit(append(names, entry.Name())...)
				}
			}
		}
	}
	visit()
	return installed
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

// readProperties reads a file of key=value lines.
func readProperties(path string) (map[string]string, error) {
	text, err := readText(path)
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, found := strings.Cut(line, "="); found {
			values[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return values, err
}
