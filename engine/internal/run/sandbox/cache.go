package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/profiles"
)

const temporaryAge = 7 * 24 * time.Hour

// cache is one workspace's private folder. Neither the owner's builds nor another workspace's use it, so
// what a command puts there runs only in the same sandbox.
type cache string

func (c cache) caches() string    { return filepath.Join(string(c), "caches") }
func (c cache) temporary() string { return filepath.Join(string(c), "tmp") }
func (c cache) settings() string  { return filepath.Join(string(c), "settings") } // never writable inside

func (c cache) npmrc() string { return filepath.Join(c.settings(), "npmrc") }

func (s *Sandboxes) cacheRoot() string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(s.userHome(), "Library/Caches/Belay")
	}
	return paths.RealOf(append(s.expand("$XDG_CACHE_HOME/belay"), filepath.Join(s.userHome(), ".cache/belay"))[0])
}

// cacheFor returns a workspace's folder, and sets it up at first use or after the owner has deleted it.
func (s *Sandboxes) cacheFor(workspace string) (cache, error) {
	sum := sha256.Sum256([]byte(workspace))
	c := cache(filepath.Join(s.cacheRoot(), hex.EncodeToString(sum[:8])))
	s.mu.Lock()
	defer s.mu.Unlock()
	missing := func(dir string) bool { _, err := os.Stat(dir); return err != nil }
	if s.prepared[c] && !slices.ContainsFunc([]string{c.caches(), c.temporary(), c.settings()}, missing) {
		return c, nil
	}
	err := errors.Join(os.MkdirAll(c.caches(), 0o700), os.MkdirAll(c.temporary(), 0o700),
		os.MkdirAll(c.settings(), 0o700))
	if err = cmp.Or(err, s.copySettings(c)); err != nil {
		return "", fault.Failed.Errorf("cannot set up the sandbox's cache in %s: %v", c, err)
	}
	c.dropOldTemporaries()
	s.prepared[c] = true
	return c, nil
}

func (c cache) dropOldTemporaries() {
	entries, _ := os.ReadDir(c.temporary())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > temporaryAge {
			_ = os.RemoveAll(filepath.Join(c.temporary(), entry.Name())) // tidying only
		}
	}
}

// copySettings keeps the owner's mirrors and options in force, without their credentials.
func (s *Sandboxes) copySettings(c cache) error {
	root, err := os.OpenRoot(c.caches())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, each := range profiles.Sandbox().Caches {
		for _, usual := range s.usual(each) {
			for _, name := range each.Links {
				if _, err := os.Stat(filepath.Join(usual, name)); err == nil {
					// Both fail if the name is taken, and then the workspace has a version of its own.
					_ = root.MkdirAll(each.Folder, 0o700)
					_ = root.Symlink(filepath.Join(usual, name), filepath.Join(each.Folder, name))
				}
			}
		}
	}
	for name, text := range profiles.Sandbox().FirstFiles {
		if _, err := root.Lstat(name); err != nil {
			// If a command has put something in the way, only its own tool is affected.
			_ = root.MkdirAll(filepath.Dir(name), 0o700)
			_ = root.WriteFile(name, []byte(text), 0o600)
		}
	}
	npmrc, _ := os.ReadFile(s.npmrc())
	return replaceFile(c.npmrc(), publicNpmSettings(string(npmrc)))
}

func (s *Sandboxes) npmrc() string {
	return cmp.Or(s.getenv("npm_config_userconfig"), s.getenv("NPM_CONFIG_USERCONFIG"),
		filepath.Join(s.userHome(), ".npmrc"))
}

func publicNpmSettings(npmrc string) string {
	var public strings.Builder
	for line := range strings.Lines(npmrc) {
		name, value, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), "=")
		secret := slices.ContainsFunc([]string{"//", "#", ";", "auth", "token", "password", "key", "otp"},
			func(word string) bool { return strings.Contains(name, word) })
		if !secret && (!strings.Contains(value, "://") || !strings.Contains(value, "@")) {
			public.WriteString(line)
		}
	}
	return public.String()
}

func (s *Sandboxes) usual(c profiles.Cache) (places []string) {
	if c.Variable != "" && c.Option == "" {
		places = s.expand("$" + c.Variable)
	}
	if len(places) > 0 {
		return places
	}
	for _, path := range c.Usual {
		places = append(places, s.expand(path)...)
	}
	return places
}

// redirect returns the variables that point build tools to the private caches, and turn their update checks off.
// A cache that the owner has opened is left where it is.
func (s *Sandboxes) redirect(c cache, allowed, readable []string) []string {
	env := []string{
		"NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CACHE", "npm_config_userconfig=" + c.npmrc(),
	}
	if slices.Contains(readable, paths.RealOf(s.npmrc())) {
		env = []string{"NPM_CONFIG_CACHE"} // the owner has given their own, with its tokens
	}
	options := map[string]string{}
	for _, each := range profiles.Sandbox().Caches {
		folder := filepath.Join(c.caches(), each.Folder)
		switch {
		case each.Variable == "" || s.isOpened(each, allowed):
		case each.Option == "":
			env = append(env, each.Variable+"="+folder)
		case !strings.Contains(folder, " "): // options are split at spaces
			options[each.Variable] += each.Option + folder + " "
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		env = append(env, name+"="+strings.TrimSpace(options[name]+s.getenv(name)))
	}
	if gems := s.getenv("GEM_HOME"); gems != "" {
		env = append(env, "GEM_PATH="+gems+":"+s.getenv("GEM_PATH")) // an empty last part stands for Ruby's own
	}
	if proxy := s.goProxy(); proxy != "" && proxy == withoutSignIns(proxy) {
		env = append(env, "GOPROXY="+proxy)
	}
	return append(env, profiles.Sandbox().NoUpdateChecks...)
}

// isOpened reports whether the owner's own cache is in one of the folders that they have allowed.
func (s *Sandboxes) isOpened(c profiles.Cache, allowed []string) bool {
	return len(allowed) > 0 && slices.ContainsFunc(s.usual(c), func(usual string) bool {
		return paths.InsideAny(allowed, paths.RealOf(usual))
	})
}

// askGo returns a GOPROXY that falls back on the modules that the owner has already, so that a private
// module cache can be filled with no network. It is "" without Go.
func (s *Sandboxes) askGo() string {
	program, err := s.owner.LookPath("go")
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "env", "GOPROXY", "GOMODCACHE")
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", append(s.owner.Environ(), "GOTOOLCHAIN=local"), time.Second
	out, err := cmd.Output()
	proxies, modules, ok := strings.Cut(strings.TrimSpace(string(out)), "\n")
	if err != nil || !ok {
		return ""
	}
	return withFallback(proxies, "file://"+modules+"/cache/download")
}

// withFallback puts local after the last real proxy: first, it would answer "latest" with an old version.
func withFallback(proxies, local string) string {
	for _, last := range []string{"direct", "off"} {
		if rest, ok := strings.CutSuffix(proxies, last); ok {
			rest = strings.TrimRight(rest, ",|")
			if rest == "" {
				return local + "," + last
			}
			return rest + "|" + local + "," + last
		}
	}
	return proxies + "|" + local
}
