package androidtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"belay/engine/internal/e2e/rig"
)

const framework = "/usr/share/android-framework-res/framework-res.apk"

// BuildAPK builds an unsigned APK of this package with aapt or aapt2, and returns its path.
func BuildAPK(t testing.TB, builder, pkg string) string {
	t.Helper()
	program, dir := rig.Need(t, builder), t.TempDir()
	if _, err := os.Stat(framework); err != nil {
		rig.Missing(t, "android-framework-res")
	}
	manifest := filepath.Join(dir, "AndroidManifest.xml")
	apk := filepath.Join(dir, "app.apk")
	err := write(manifest, `<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="`+pkg+`"
  android:versionCode="42" android:versionName="1.2 café 東京">
<uses-sdk android:minSdkVersion="26" android:targetSdkVersion="29"/>
<uses-permission android:name="android.permission.INTERNET"/>
<uses-permission-sdk-23 android:name="android.permission.CAMERA"/>
<application android:label="Notes"><activity android:name=".Main"/></application>
</manifest>`)
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"package", "-M", manifest, "-F", apk, "-I", framework}
	if builder == "aapt2" {
		args = []string{"link", "--manifest", manifest, "-o", apk, "-I", framework}
	}
	if said, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", builder, err, said)
	}
	return apk
}
