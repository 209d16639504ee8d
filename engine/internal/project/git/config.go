package git

import (
	"context"
	"io"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
)

// setting is one value of Git's config. Git gives the section and the name in lower case.
type setting struct {
	key, value string
	// local says that it comes from the repository, or a file that the repository includes.
	local bool
	// inherited says that it comes from the environment, which Git gets again.
	inherited bool
}

// parts splits section.subsection.name; the subsection may hold dots, or be absent.
func (s setting) parts() (section, subsection, name string) {
	section, name, _ = strings.Cut(s.key, ".")
	if at := strings.LastIndexByte(name, '.'); at >= 0 {
		subsection, name = name[:at], name[at+1:]
	}
	return section, subsection, name
}

// kind returns the key with * for its subsection.
func (s setting) kind() string {
	section, _, name := s.parts()
	if len(section)+1+len(name) == len(s.key) {
		return s.key
	}
	return section + ".*." + name
}

// config is every setting in the order that Git reads them, so that the last one wins.
type config []setting

func (r *Repo) readConfig(ctx context.Context) (config, error) {
	c, err := r.listConfig(ctx, r.runOutside)
	if err == nil && r.confined && r.madeByCommand {
		// A running command can make this config include any file, so it is read with what that command can read.
		var own config
		own, err = r.listConfig(ctx, func(ctx context.Context, c command, env []string, stderr io.Writer) error {
			return r.readInside(ctx, c, env, stderr)
		})
		c = slices.Concat(c.only(setting.isGlobal), own.only(func(s setting) bool { return s.local }),
			c.only(func(s setting) bool { return s.inherited }))
	}
	// An older Git would ignore every override, and run the repository's programs.
	if err == nil && !slices.Contains(c, setting{key: "safe.barerepository", value: "explicit", inherited: true}) {
		err = fault.Unsupported.Errorf("%s is older than Git 2.31, which Belay needs; upgrade it", r.Program)
	}
	return c, err
}

func (r *Repo) listConfig(
	ctx context.Context, run func(context.Context, command, []string, io.Writer) error,
) (config, error) {
	ctx, cancel := withReadTimeout(ctx, "config")
	defer cancel()
	out := &limitedText{limit: maxOutput}
	printed := &outputTail{}
	list := command{args: []string{"config", "--list", "--show-scope", "-z"}, out: out}
	err := run(ctx, list, r.environment(nil), printed)
	return parseConfig(out.text.String()), failure(ctx, "config", err, printed.String())
}

// isGlobal reports whether a setting comes from the owner's or the system's files.
func (s setting) isGlobal() bool { return !s.local && !s.inherited }

// only returns the settings that keep accepts.
func (c config) only(keep func(setting) bool) config {
	return slices.DeleteFunc(slices.Clone(c), func(s setting) bool { return !keep(s) })
}

// checkConfig refuses to go on under another config than the one whose programs were judged. A hook can
// rewrite a file that the config includes. What branches follow does not count, as every first push sets that.
func (r *Repo) checkConfig(ctx context.Context) error {
	judged := func(c config) config {
		return slices.DeleteFunc(slices.Clone(c), func(s setting) bool {
			return s.kind() == "branch.*.remote" || s.kind() == "branch.*.merge"
		})
	}
	now, err := r.readConfig(ctx)
	if err == nil && !slices.Equal(judged(now), judged(r.config)) {
		return fault.RevisionConflict.Errorf("Git's config has changed since this call was judged; call again")
	}
	return err
}

func parseConfig(listing string) (c config) {
	for fields := strings.Split(listing, "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, given := strings.Cut(fields[1], "\n")
		if !given {
			value = "true"
		}
		c = append(c, setting{
			key: key, value: value, inherited: fields[0] == "command",
			local: !slices.Contains([]string{"system", "global", "command", "unknown"}, fields[0]),
		})
	}
	return c
}

func (c config) get(key string) string {
	for _, s := range slices.Backward(c) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

// all returns every value of a key.
func (c config) all(key string) (values []string) {
	for _, s := range c {
		if s.key == key {
			values = append(values, s.value)
		}
	}
	return values
}

func (c config) on(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c.get(key)))
}

// subsections returns the names under a section, such as those of the remotes, once each.
func (c config) subsections(section string) (names []string) {
	for _, s := range c {
		if own, name, _ := s.parts(); own == section && s.kind() != s.key && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// set appends overrides, given as keys and values in turn.
func (c *config) set(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		*c = append(*c, setting{key: pair[0], value: pair[1]})
	}
}
