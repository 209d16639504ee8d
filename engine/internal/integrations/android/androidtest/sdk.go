package androidtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/integrations/android/sdk"
)

// The repository's licence as it is served, and as sdkmanager shows and hashes it.
const (
	servedLicence = "Terms\n\n  1. Be   kind to\n  devices.\n\n2. The end.\n"
	Licence       = "Terms\n\n1. Be kind to devices.\n\n2. The end."
)

// Image is the newest stable system image on offer.
var Image = "system-images;android-37.1;google_apis_ps16k;" + sdk.ABI()

// SDK is an SDK with platform-tools and the command-line tools, and a repository for the rest.
type SDK struct {
	Root, AVDs string
	Env        []string
}

// NewSDK makes an SDK whose programs, except adb, are the test binary; see Main.
func NewSDK(t testing.TB) *SDK {
	t.Helper()
	repository := httptest.NewServer(http.HandlerFunc(serveList))
	t.Cleanup(repository.Close)
	s := &SDK{Root: filepath.Join(t.TempDir(), "An SDK"), AVDs: filepath.Join(t.TempDir(), "avd")}
	s.Env = []string{
		"ANDROID_HOME=" + s.Root, "ANDROID_AVD_HOME=" + s.AVDs, "SDK_TEST_BASE_URL=" + repository.URL + "/",
	}
	s.Add(t, "platform-tools", "cmdline-tools;latest")
	if err := os.Symlink(rig.Need(t, "adb"), filepath.Join(s.Root, "platform-tools/adb")); err != nil {
		t.Fatal(err)
	}
	return s
}

// Add installs packages.
func (s *SDK) Add(t testing.TB, packages ...string) {
	t.Helper()
	for _, pkg := range packages {
		if err := unpack(s.Root, pkg); err != nil {
			t.Fatal(err)
		}
	}
}

// AddAndroidCLI turns the command-line tools into those whose sdkmanager passes its work on to the Android CLI.
func (s *SDK) AddAndroidCLI(t testing.TB) {
	t.Helper()
	bin := filepath.Join(s.Root, "cmdline-tools/latest/bin")
	rig.Must(t, os.Symlink("sdkmanager", filepath.Join(bin, "android")))
}

// AddVirtual makes a virtual device, as Android Studio might have, and returns its folder.
func (s *SDK) AddVirtual(t testing.TB, name string) string {
	t.Helper()
	if err := makeVirtual(s.AVDs, name, Image); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(s.AVDs, name+".avd")
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func unpack(root, pkg string) error {
	dir := filepath.Join(root, strings.ReplaceAll(pkg, ";", "/"))
	self, err := os.Executable()
	if err == nil {
		err = write(filepath.Join(dir, "source.properties"), "Pkg.Revision=36.1.9\n")
	}
	for _, program := range map[string][]string{
		"emulator": {"emulator"}, "cmdline-tools;latest": {"bin/sdkmanager", "bin/avdmanager"},
	}[pkg] {
		if err == nil {
			_ = os.Mkdir(filepath.Dir(filepath.Join(dir, program)), 0o755)
			err = os.Symlink(self, filepath.Join(dir, program))
		}
	}
	return err
}

func makeVirtual(home, name, image string) error {
	dir := filepath.Join(home, name+".avd")
	if err := write(filepath.Join(dir, "config.ini"),
		"hw.ramSize = 2048\nimage.sysdir.1 = "+strings.ReplaceAll(image, ";", "/")+"/\n"); err != nil {
		return err
	}
	return write(filepath.Join(home, name+".ini"), "avd.ini.encoding=UTF-8\npath="+dir+"\n")
}

func serveList(w http.ResponseWriter, r *http.Request) {
	offer := func(path string, major, channel, megabytes int, more string) string {
		return fmt.Sprintf(
			`<remotePackage path="%s"><revision><major>%d</major></revision><display-name>The %[1]s</display-name>
<uses-license ref="android-sdk-license"/>%[5]s<channelRef ref="channel-%[3]d"/><archives>
<archive><complete><size>1</size></complete><host-os>windows</host-os></archive>
<archive><complete><size>%[4]d000000</size></complete></archive></archives></remotePackage>`,
			path, major, channel, megabytes, more)
	}
	var offers string
	switch r.URL.Path {
	case "/repository2-3.xml":
		offers = offer("emulator", 37, 2, 999, "") + offer("emulator", 36, 0, 300, "") +
			offer("platform-tools", 36, 0, 7, "") +
			offer("platforms;android-35", 2, 0, 60, "") + offer("platforms;broken", 1, 0, 1, "") +
			offer("platforms;slow", 1, 0, 1, "")
	case "/sys-img/google_apis/sys-img2-3.xml":
		needs := `<dependencies><dependency path="emulator"><min-revision><major>35</major></min-revision>` +
			`</dependency></dependencies>`
		plain := func(api string) string { return "system-images;android-" + api + ";google_apis;" + sdk.ABI() }
		offers = offer(plain("9"), 1, 0, 100, needs) + offer(plain("35"), 1, 0, 100, needs) +
			offer(plain("36"), 1, 2, 1, needs) + offer(Image, 9, 0, 1700, needs) + offer(plain("38.0"), 1, 2, 1, needs)
	default:
		http.NotFound(w, r)
		return
	}
	fmt.Fprintf(w,
		`<?xml version="1.0"?><sdk:sdk-repository xmlns:sdk="urn:sdk">`+
			`<license id="android-sdk-license" type="text">%s</license>
<license id="unused" type="text">Other terms</license>%s</sdk:sdk-repository>`, servedLicence, offers)
}
