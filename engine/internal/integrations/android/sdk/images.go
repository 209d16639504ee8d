package sdk

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// newestImage stands for the newest release in a list of wanted packages.
const newestImage = "newest"

func imageFor(api string) string { return "system-images;android-" + api + ";google_apis;" + ABI() }

// From API 37 on, a name has a minor version, and some images exist only with pages of 16 KB.
var usualImageName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^system-images;android-\d+(\.\d+)?;google_apis(_ps16k)?;` + ABI() + `$`)
})

// Images returns the installed system images that this machine can run, the newest first.
func (s SDK) Images() []string {
	images := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Installed())), func(path string) bool {
		return !strings.HasPrefix(path, "system-images;") || !strings.HasSuffix(path, ";"+ABI())
	})
	slices.SortStableFunc(images, compareImages)
	return images
}

// versionOf returns an image's API level. A preview has a name, and counts as 0.
func versionOf(image string) revision {
	return parseRevision(strings.TrimPrefix(image, "system-images;android-"))
}

// compareImages orders images by API level. Within a level, pages of 4 KB come first, since more apps run on them.
func compareImages(a, b string) int {
	return cmp.Or(
		versionOf(b).Major-versionOf(a).Major,
		strings.Count(a, "_ps16k")-strings.Count(b, "_ps16k"),
		versionOf(b).Minor-versionOf(a).Minor,
	)
}

// usualImage returns the best of these images with Google's APIs for an API level, or "". Level 0 means any.
func usualImage(images []string, api int) string {
	best := ""
	for _, image := range images {
		fits := usualImageName().MatchString(image) && (api == 0 || versionOf(image).Major == api)
		if fits && (best == "" || compareImages(image, best) < 0) {
			best = image
		}
	}
	return best
}

// resolveImage returns the repository's name for what imageFor has named. Any other path stays as it is.
func (x *index) resolveImage(path string) string {
	api := versionOf(path).Major
	_, offered := x.newest(path)
	namesNewest := path == imageFor(newestImage)
	namesAPI := api != 0 && path == imageFor(fmt.Sprint(api))
	if offered || (!namesNewest && !namesAPI) {
		return path
	}
	var stable []string
	for _, r := range x.Packages {
		if _, offered := x.newest(r.Path); offered {
			stable = append(stable, r.Path)
		}
	}
	return cmp.Or(usualImage(stable, api), path)
}
