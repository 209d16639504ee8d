package sdk

import (
	"path/filepath"
	"strings"

	"belay/engine/internal/run/launch"
)

// From this version of the command-line tools on, sdkmanager only passes its work on to the Android CLI.
const firstWithAndroidCLI = 23

// androidCLINotice is accepted like a licence, because the Android CLI asks for nothing itself.
var androidCLINotice = Licence{
	ID: "belay-android-cli-notice",
	Text: "This notice is Belay's. Your command-line tools install packages with Google's Android CLI.\n\n" +
		"That program downloads its newest version from Google. It treats its use as your agreement to the Android " +
		"SDK's terms (developer.android.com/studio/terms), and accepts the licence of whatever it installs " +
		"without asking. Belay shows you the licences of the planned packages first, and tells it to send no " +
		"usage metrics.\n\n" +
		"If you do not want that, decline, and install version 22 of the command-line tools in place of yours.",
}

// androidCLI returns the path of the program that sdkmanager would pass its work on to, or "".
func (s SDK) androidCLI() string {
	path, err := s.Program(SDKManager)
	if err != nil {
		return ""
	}
	target, _ := filepath.EvalSymlinks(path) // Homebrew puts a link on the PATH
	for _, sdkmanager := range []string{path, target} {
		bin := filepath.Dir(sdkmanager)
		about, _ := readProperties(filepath.Join(bin, "../source.properties"))
		cli := filepath.Join(bin, "android")
		if filepath.IsAbs(cli) && parseRevision(about["Pkg.Revision"]).Major >= firstWithAndroidCLI && exists(cli) {
			return cli
		}
	}
	return ""
}

// installCommand returns how to install packages. It starts the Android CLI itself where sdkmanager would,
// since sdkmanager has no option that turns the metrics off.
func (s SDK) installCommand(packages []Package) (launch.Spec, error) {
	spec, err := s.Command(SDKManager, "--sdk_root="+s.Root, "--install")
	separator := ";"
	if cli := s.androidCLI(); cli != "" {
		spec.Argv = []string{cli, "--no-metrics", "--sdk=" + s.Root, "sdk", "install"}
		separator = "/"
	}
	for _, pkg := range packages {
		spec.Argv = append(spec.Argv, strings.ReplaceAll(pkg.Path, ";", separator))
	}
	return spec, err
}
