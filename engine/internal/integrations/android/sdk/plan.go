package sdk

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

const maxPackages = 20

// Package is one download of a plan.
type Package struct {
	Path     string `json:"path"`
	Name     string `json:"name"`
	Revision string `json:"revision"`
	Bytes    int64  `json:"bytes"`
	Licence  string `json:"licence"`
}

// Plan is what an installation would download, and under which licences.
type Plan struct {
	Packages []Package `json:"packages"`
	Licences []Licence `json:"licences"`
	Bytes    int64     `json:"bytes"`
}

var packagePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*(;\w[\w.-]*){0,5}$`) })

// Missing returns those of the wanted packages that are not installed. With none named, it is what an
// emulator of this API level needs; 0 means any.
func (s SDK) Missing(wanted []string, api int) ([]string, error) {
	switch {
	case api < 0:
		return nil, fault.InvalidArgument.Errorf("api must be an Android API level, such as 35")
	case len(wanted) > maxPackages:
		return nil, fault.LimitExceeded.Errorf("a plan takes at most %d packages", maxPackages)
	}
	for _, path := range wanted {
		if len(path) > 200 || !packagePath().MatchString(path) {
			return nil, fault.InvalidArgument.Errorf(
				"%q is not an SDK package; write it as sdkmanager does, as in platforms;android-35",
				clip.Line(path, 80))
		}
	}
	wanted = slices.Clone(wanted)
	if len(wanted) == 0 {
		wanted = []string{"platform-tools", "emulator"}
		if api == 0 && len(s.Images()) == 0 {
			wanted = append(wanted, imageFor(newestImage))
		}
	}
	if api > 0 && usualImage(s.Images(), api) == "" {
		wanted = append(wanted, imageFor(fmt.Sprint(api)))
	}
	installed := s.Installed()
	return slices.DeleteFunc(wanted, func(path string) bool { _, have := installed[path]; return have }), nil
}

// Plan reads the repository's lists and plans the installation of what Missing returned.
func (s SDK) Plan(ctx context.Context, missing []string) (Plan, error) {
	plan := Plan{Packages: []Package{}, Licences: []Licence{}}
	lists := map[string]*index{}
	installed := s.Installed()
	for queue := slices.Clone(missing); len(queue) > 0; queue = queue[1:] {
		path, list := queue[0], listOf(queue[0])
		if lists[list] == nil {
			fetched, err := s.fetch(ctx, list)
			if err != nil {
				return plan, err
			}
			lists[list] = fetched
		}
		path = lists[list].resolveImage(path)
		if slices.ContainsFunc(plan.Packages, func(p Package) bool { return p.Path == path }) {
			continue
		}
		found, ok := lists[list].newest(path)
		if !ok || !packagePath().MatchString(path) {
			return plan, fault.TargetNotFound.Errorf(
				"the SDK repository has no stable %s for this machine; check the name and version", path)
		}
		plan.add(found, lists[list])
		for _, needed := range found.Dependencies {
			if have, ok := installed[needed.Path]; !ok || parseRevision(have).before(needed.AtLeast) {
				queue = append(queue, needed.Path)
			}
		}
	}
	if len(plan.Packages) > 0 && s.androidCLI() != "" {
		plan.Licences = append(plan.Licences, androidCLINotice)
	}
	return plan, nil
}

func (p *Plan) add(r remote, from *index) {
	p.Packages = append(p.Packages, Package{r.Path, r.Name, r.Revision.String(), r.size(), r.Licence.ID})
	p.Bytes += r.size()
	for _, listed := range from.Licences {
		// A licence's id becomes a file's name.
		if licence := (Licence{listed.ID, reflow(listed.Text)}); listed.ID == r.Licence.ID &&
			packagePath().MatchString(listed.ID) && !slices.Contains(p.Licences, licence) {
			p.Licences = append(p.Licences, licence)
		}
	}
}

// Table lists the packages, a line each.
func (p Plan) Table() string {
	var table strings.Builder
	for _, pkg := range p.Packages {
		fmt.Fprintf(&table, "%s %s, %s, licence %s\n", pkg.Path, pkg.Revision, Megabytes(pkg.Bytes), pkg.Licence)
	}
	return table.String()
}

// Megabytes writes a download's size.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
