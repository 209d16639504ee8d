package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/integrations/clients/splice"
	"belay/engine/internal/project/files"
)

// maxConfig is large because Claude Code keeps its history in the same file.
const maxConfig = 32 << 20

// Config is a client's config as it was read.
type Config struct {
	Path     string
	client   Client
	real     string // with links resolved
	data     []byte // nil if there is no file
	encoding files.Encoding
	document splice.Document
}

// Read reads the one of a client's files that has an entry, or else the last that exists, or else the first.
func (c Client) Read(candidates ...string) (best Config, err error) {
	for i, path := range candidates {
		config, err := c.read(path)
		if err != nil {
			return config, err
		}
		exists := config.data != nil
		if i == 0 || config.HasEntry() || (exists && !best.HasEntry()) {
			best = config
		}
	}
	return best, nil
}

func (c Client) read(path string) (Config, error) {
	config := Config{Path: path, client: c}
	var err error
	config.real, config.data, err = load(path)
	if err != nil {
		return config, err
	}
	text, err := files.Decode(path, config.data)
	if err != nil {
		return config, fmt.Errorf("%s is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8",
			path)
	}
	config.encoding = text.Encoding
	config.document, err = splice.Parse(text.Content, c.slot())
	if err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func load(path string) (real string, data []byte, err error) {
	resolved, err := paths.Resolve("/", path, true, nil)
	if err != nil {
		return "", nil, err
	}
	switch info, err := os.Lstat(resolved.Real); {
	case errors.Is(err, fs.ErrNotExist):
		return resolved.Real, nil, nil
	case err != nil:
		return "", nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return "", nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxConfig:
		return "", nil, fmt.Errorf("%s is larger than %d MiB", path, maxConfig>>20)
	}
	data, err = files.Load(files.At(resolved.Real), maxConfig)
	return resolved.Real, data, err
}

// readText returns "" for a file that does not exist.
func readText(path string) (string, error) {
	_, data, err := load(path)
	if err != nil {
		return "", err
	}
	text, err := files.Decode(path, data)
	return text.Content, err
}

// HasEntry reports whether the config has a server named belay, whoever wrote it.
func (c Config) HasEntry() bool { return c.document.Entry != nil }

// Launch returns the program and token of the entry. ok is false unless it is in the form that Belay writes.
func (c Config) Launch() (program, token string, ok bool) {
	entry := c.document.Entry
	words, _ := entry["command"].([]any)
	if !c.client.OneArray {
		if !c.client.SplitsCommand || words == nil {
			words = []any{entry["command"]}
		}
		args, _ := entry["args"].([]any)
		words = slices.Concat(words, args)
	}
	if len(words) != 4 || words[1] != "--mcp" || words[2] != "--discovery" {
		return "", "", false
	}
	program, _ = words[0].(string)
	token, _ = words[3].(string)
	return program, token, true
}

// CheckIsOurs returns an error if the entry is not Belay's to change.
func (c Config) CheckIsOurs() error {
	if _, _, ours := c.Launch(); c.HasEntry() && !ours {
		return fmt.Errorf("%s has a server named %s that Belay did not write; rename or remove it there",
			c.Path, entryName)
	}
	return nil
}

// Starts reports whether the entry is complete, switched on, and starts exactly argv.
func (c Config) Starts(argv []string) bool {
	return splice.Same(c.document.Entry, c.client.entry(c.document.Entry, argv))
}

// StartsByDefault is Starts for an entry that may leave out the fields that only say what a client assumes.
func (c Config) StartsByDefault(argv []string) bool {
	entry := splice.Table{}
	for name, assumed := range (splice.Table{"type": "stdio", "enabled": true}) {
		if c.client.Fields[name] == assumed {
			entry[name] = assumed
		}
	}
	maps.Copy(entry, c.document.Entry)
	return splice.Same(entry, c.client.entry(entry, argv))
}

// SwitchedOff reports whether the entry says that it is not to be started.
func (c Config) SwitchedOff() bool {
	return c.document.Entry["enabled"] == false || c.document.Entry["disabled"] == true
}

var errChanged = fault.RevisionConflict.Errorf("another program keeps changing it; quit the agent and try again")

// unchanged returns errChanged unless the file is still as it was read.
func (c Config) unchanged() error {
	real, data, err := load(c.Path)
	cameOrWent := (data == nil) != (c.data == nil)
	differs := real != c.real || cameOrWent || !bytes.Equal(data, c.data)
	if err == nil && differs {
		return errChanged
	}
	return err
}
