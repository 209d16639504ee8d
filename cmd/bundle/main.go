// Command bundle lays out Belay.app, ready to be signed. Run it at the top of the repository.
//
//	bundle VERSION APP PROGRAM...
package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"belay/bridge/bar"
	"belay/bridge/bar/icon"
)

func main() {
	if len(os.Args) < 4 {
		fmt.Fprintln(os.Stderr, "usage: bundle VERSION APP PROGRAM...")
		os.Exit(2)
	}
	if err := bundle("Info.plist.tmpl", os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, "bundle:", err)
		os.Exit(1)
	}
}

// bundle replaces app, unless something is missing.
func bundle(plistTemplate, version, app string, programs []string) error {
	if filepath.Ext(app) != ".app" {
		return fmt.Errorf("%s is to be replaced, so its name must end in .app", app)
	}
	plist, err := infoPlist(plistTemplate, version)
	if err != nil {
		return err
	}
	files := map[string][]byte{"Info.plist": plist, "PkgInfo": []byte("APPL????"), "Resources/Belay.icns": icon.App()}
	for _, program := range programs {
		files["MacOS/"+filepath.Base(program)], err = os.ReadFile(program)
		if err != nil {
			return err
		}
	}
	if files["MacOS/belay-bar"] == nil || files["MacOS/belay"] == nil || files["MacOS/belay-chat"] == nil {
		return errors.New("the app needs belay-bar, belay and belay-chat")
	}
	// Writing over a signed program makes macOS kill it, so the files must be new ones.
	if err := os.RemoveAll(app); err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(app, "Contents", name)
		mode := os.FileMode(0o644)
		if strings.HasPrefix(name, "MacOS/") {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, mode)); err != nil {
			return err
		}
	}
	return nil
}

func infoPlist(path, version string) ([]byte, error) {
	form, err := template.ParseFiles(path)
	if err != nil {
		return nil, err
	}
	// macOS takes only numbers, where git describe gives v1.2.0-3-gabc or a bare commit.
	release := regexp.MustCompile(`^\d+\.\d+(\.\d+)?`).FindString(strings.TrimPrefix(version, "v"))
	var plist bytes.Buffer
	err = form.Execute(&plist, struct {
		ID, Release, Version string
		OldestMacOS          int
	}{bar.BundleID, cmp.Or(release, "0.0.0"), version, bar.OldestMacOS})
	return plist.Bytes(), err
}
