package sdk

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"time"

	"belay/engine/internal/base/fault"
)

const maxIndex = 32 << 20

// index is what the SDK's repository offers. sdkmanager prints neither sizes nor a package's licence
// without installing, so Belay reads the lists that sdkmanager reads.
type index struct {
	Licences []struct {
		ID   string `xml:"id,attr"`
		Text string `xml:",chardata"`
	} `xml:"license"`
	Packages []remote `xml:"remotePackage"`
}

type remote struct {
	Path         string    `xml:"path,attr"`
	Name         string    `xml:"display-name"`
	Revision     revision  `xml:"revision"`
	Licence      reference `xml:"uses-license"`
	Channel      reference `xml:"channelRef"`
	Dependencies []struct {
		Path    string   `xml:"path,attr"`
		AtLeast revision `xml:"min-revision"`
	} `xml:"dependencies>dependency"`
	Archives []struct {
		Size int64  `xml:"complete>size"`
		OS   string `xml:"host-os"`
		Arch string `xml:"host-arch"`
	} `xml:"archives>archive"`
}

type reference struct {
	ID string `xml:"ref,attr"`
}

type revision struct {
	Major int `xml:"major"`
	Minor int `xml:"minor"`
	Micro int `xml:"micro"`
}

func parseRevision(text string) (r revision) {
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &r.Major, &r.Minor, &r.Micro) // the later parts are optional
	return r
}

func (r revision) String() string { return fmt.Sprintf("%d.%d.%d", r.Major, r.Minor, r.Micro) }

func (r revision) before(other revision) bool {
	return cmp.Or(cmp.Compare(r.Major, other.Major), cmp.Compare(r.Minor, other.Minor),
		cmp.Compare(r.Micro, other.Micro)) < 0
}

// ABI is that of the system images which this machine can run.
func ABI() string {
	if runtime.GOARCH == "arm64" {
		return "arm64-v8a"
	}
	return "x86_64"
}

// size is that of the download for this machine, or 0 if there is none.
func (r remote) size() int64 {
	os := strings.Replace(runtime.GOOS, "darwin", "macosx", 1)
	arch := "x64"
	if runtime.GOARCH == "arm64" {
		arch = "aarch64"
	}
	for _, archive := range r.Archives {
		if cmp.Or(archive.OS, os) == os && cmp.Or(archive.Arch, arch) == arch {
			return archive.Size
		}
	}
	return 0
}

// newest returns the package that sdkmanager would install.
func (x *index) newest(path string) (best remote, found bool) {
	for _, r := range x.Packages {
		stable := r.Channel.ID == "" || r.Channel.ID == "channel-0"
		if r.Path != path || !stable || r.size() <= 0 {
			continue
		}
		if !found || best.Revision.before(r.Revision) {
			best, found = r, true
		}
	}
	return best, found
}

// Repository is the address that packages come from. sdkmanager honours the same variable, which is how
// people name a mirror.
func (s SDK) Repository() string {
	return strings.TrimSuffix(
		cmp.Or(s.launcher.Getenv("SDK_TEST_BASE_URL"), "https://dl.google.com/android/repository"), "/")
}

// listOf returns the list that holds a package.
func listOf(path string) string {
	parts := strings.Split(path, ";")
	if len(parts) != 4 || parts[0] != "system-images" {
		return "repository2-3.xml"
	}
	// Only these constants reach the address, so an agent cannot put its own words in a request.
	for _, tag := range []string{
		"google_apis_playstore", "google_apis", "google_atd", "aosp_atd", "android-tv", "google-tv", "android-wear",
		"android-automotive", "android-desktop",
	} {
		if strings.HasPrefix(parts[2], tag) {
			return "sys-img/" + tag + "/sys-img2-3.xml"
		}
	}
	return "sys-img/android/sys-img2-3.xml"
}

func (s SDK) fetch(ctx context.Context, list string) (*index, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	x := &index{}
	if err := download(ctx, s.Repository()+"/"+list, x); err != nil {
		return nil, fault.Failed.Errorf(
			"the SDK's package list could not be read: %v; check the network and try again", err)
	}
	return x, nil
}

func download(ctx context.Context, address string, x *index) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	if err = xml.NewDecoder(io.LimitReader(response.Body, maxIndex)).Decode(x); err == nil && len(x.Packages) == 0 {
		err = errors.New("it lists no packages")
	}
	return err
}
