package browser

import (
	"cmp"
	"context"
	"mime"
	"net/url"
	"path"
	"strings"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
)

// MaxTransfer is the most that one upload or download may have, in bytes. It passes through the page's
// script, and must fit in one message of the host protocol.
const MaxTransfer = 20 << 20

const downloadTimeout = 2 * time.Minute

// File is a file on its way into or out of a page.
type File struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Data []byte `json:"data"`
}

// Upload chooses files in a file field, and returns the page afterwards. A button is clicked first, since it
// may make its field only then.
func (p *Page) Upload(ctx context.Context, a Action, ref string, files []File) (Observation, error) {
	p.profile.gateway.expectData()
	return p.act(ctx, a, ref, func() error {
		var mustClick bool
		if err := p.prepare(ctx, a, "mustClickToUpload", map[string]any{"ref": ref}, &mustClick); err != nil {
			return err
		}
		if mustClick {
			if err := p.click(ctx, a, ref, driver.Pointer{Clicks: 1}); err != nil {
				return err
			}
		}
		err := p.prepare(ctx, a, "upload", map[string]any{"ref": ref, "files": files}, nil)
		if err == nil {
			a.Began()
		}
		return err
	})
}

// Download fetches a file with the page's cookies: the one at address, or else the one that an element
// links to or offers when clicked, or else the one that the last action offered.
func (p *Page) Download(ctx context.Context, a Action, ref, address string) (File, error) {
	release, err := p.lock(ctx)
	if err != nil {
		return File{}, err
	}
	defer release()
	if err := a.Allowed(); err != nil {
		return File{}, err
	}
	p.profile.gateway.expectAddress(address)
	offer := &OfferedFile{URL: address}
	if ref != "" {
		offer, err = p.offeredFileOf(ctx, a, ref)
	} else if address == "" {
		offer = p.now().offer
	}
	if err != nil {
		return File{}, err
	} else if offer == nil {
		return File{}, fault.InvalidArgument.Errorf(
			"the page offered no file; give the ref of a link or a download button, or a url")
	}
	if err := p.checkOffer(a, offer.URL); err != nil {
		return File{}, err
	}
	// The navigation that made the offer may still be ending, and would take the request with it.
	if _, err := p.awaitNavigation(ctx); err != nil {
		return File{}, err
	}
	var got struct {
		File
		Disposition string `json:"disposition"`
	}
	request := p.requestAt(a, ref, "download", map[string]any{"url": offer.URL, "limit": MaxTransfer})
	if err := p.runScript(ctx, request, downloadTimeout, &got); err != nil {
		return File{}, err
	}
	_, disposition, _ := mime.ParseMediaType(got.Disposition) // without one, the name comes from elsewhere
	got.Name = cmp.Or(disposition["filename"], offer.Name, got.Name, lastSegment(offer.URL), "download")
	return got.File, nil
}

func (p *Page) offeredFileOf(ctx context.Context, a Action, ref string) (*OfferedFile, error) {
	var link OfferedFile
	if err := p.prepare(ctx, a, "link", map[string]any{"ref": ref}, &link); err != nil || link.URL != "" {
		return &link, err
	}
	p.update(func(s *state) { s.recentEvents = recentEvents{} })
	if err := p.click(ctx, a, ref, driver.Pointer{Clicks: 1}); err != nil {
		return nil, err
	}
	offering, cancel := context.WithTimeout(ctx, p.browsers.timeouts.answer)
	defer cancel()
	_ = p.until(offering, func(s state) bool {
		return s.offer != nil || s.popup != "" || s.refused != "" || s.dialog != nil
	}) // else there is none
	now := p.now()
	switch {
	case now.dialog != nil:
		return nil, errDialog
	case now.offer == nil && now.popup != "":
		return &OfferedFile{URL: now.popup}, nil
	}
	return now.offer, cmp.Or(ctx.Err(), p.navigationError(now))
}

func (p *Page) checkOffer(a Action, address string) error {
	if strings.HasPrefix(address, "data:") {
		return nil
	}
	if err := p.browsers.checkAddress(p.profile.Session, address); err != nil {
		return err
	}
	if from, _ := origin.OfDocument(address); from != a.On {
		return fault.InvalidArgument.Errorf(
			"the file is on %s, not on this page's origin; open a page there and download from that", from)
	}
	return nil
}

func lastSegment(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	_, name := path.Split(parsed.Path)
	return name
}
