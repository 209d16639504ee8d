// Package apk reads what an APK says about itself.
package apk

import (
	"archive/zip"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"

	"belay/engine/internal/base/fault"
)

const maxManifest = 4 << 20

// Resource ids of the attributes in android.R.attr.
const (
	attrName         = 0x01010003
	attrSharedUserID = 0x0101000b
	attrMinSDK       = 0x0101020c
	attrVersionCode  = 0x0101021b
	attrVersionName  = 0x0101021c
	attrTargetSDK    = 0x01010270
)

// Manifest is what the owner is shown of an APK. A value kept in the app's resources reads as @0x7f….
type Manifest struct {
	Package      string
	VersionName  string
	VersionCode  string
	MinSDK       string
	TargetSDK    string
	SharedUserID string
	Permissions  []string
}

var packageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z]\w*(\.[A-Za-z]\w*)+$`) })

// IsPackage reports whether name can be an app's package name.
func IsPackage(name string) bool { return len(name) <= 255 && packageName().MatchString(name) }

// Read reads the manifest of the APK at path.
func Read(path string) (Manifest, error) {
	var manifest Manifest
	data, err := extract(path)
	if err == nil {
		manifest, err = parse(data)
	}
	if err != nil {
		return Manifest{}, fault.InvalidArgument.Errorf("this is not an APK that can be installed: %v", err)
	}
	return manifest, nil
}

func extract(path string) ([]byte, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, errors.New("it is not a ZIP archive")
	}
	defer func() { _ = archive.Close() }()
	found := slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool {
		return f.Name != "AndroidManifest.xml"
	})
	switch {
	case len(found) == 0:
		return nil, errors.New("it has no AndroidManifest.xml; build an APK from an app bundle first")
	case len(found) > 1:
		return nil, errors.New("it has several manifests")
	case found[0].UncompressedSize64 > maxManifest:
		return nil, errors.New("its manifest is over 4 MB")
	}
	file, err := found[0].Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func parse(data []byte) (m Manifest, err error) {
	err = walk(data, func(e element) {
		switch {
		case e.depth == 1 && e.name == "manifest":
			m.Package = e.plain["package"]
			m.SharedUserID = e.byID[attrSharedUserID]
			m.VersionName = e.byID[attrVersionName]
			m.VersionCode = e.byID[attrVersionCode]
		case e.name == "uses-sdk":
			m.MinSDK = e.byID[attrMinSDK]
			m.TargetSDK = e.byID[attrTargetSDK]
		case e.name == "uses-permission", e.name == "uses-permission-sdk-23", e.name == "uses-permission-sdk-m":
			m.Permissions = append(m.Permissions, e.byID[attrName])
		}
	})
	if err == nil && !IsPackage(m.Package) {
		err = errors.New("its manifest names no valid package")
	}
	slices.Sort(m.Permissions)
	m.Permissions = slices.Compact(m.Permissions)
	return m, err
}
