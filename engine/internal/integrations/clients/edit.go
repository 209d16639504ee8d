package clients

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"belay/engine/internal/integrations/clients/splice"
	"belay/engine/internal/project/files"
)

const (
	attempts    = 5
	keptBackups = 5
)

// EditRecord is what Belay remembers of having added its entry, so that removing it restores the file.
type EditRecord struct {
	Path    string      `json:"path,omitempty"`
	Created bool        `json:"created,omitempty"` // there was no file
	Undo    splice.Undo `json:"undo,omitzero"`
}

// Editor changes configs.
type Editor struct {
	Backups string // a folder, in which each client has its own
}

// Put gives the config an entry that starts argv. It returns the backup's path, if it made one.
func (e Editor) Put(config Config, argv []string, trace *EditRecord) (backup string, err error) {
	var next EditRecord
	backup, err = e.edit(config, func(c Config) (string, bool, error) {
		next = EditRecord{Path: c.Path, Created: c.data == nil || trace.Created && trace.Path == c.Path}
		c.document = c.withoutExclusion()
		if c.Starts(argv) {
			next.Undo = trace.Undo
			return c.document.Text, true, nil
		}
		without, err := c.document.Remove(trace.Undo)
		var text string
		if err == nil {
			text, next.Undo, err = without.Insert(c.client.entry(c.document.Entry, argv))
		}
		return text, true, err
	})
	if err == nil {
		*trace = next
	}
	return backup, err
}

// Remove takes out the entry, and the file too if Belay made it and nothing else is in it.
func (e Editor) Remove(config Config, trace EditRecord) (backup string, err error) {
	return e.edit(config, func(c Config) (string, bool, error) {
		without, err := c.document.Remove(trace.Undo)
		return without.Text, without.Text != "" || !trace.Created || trace.Path != c.Path, err
	})
}

// RemoveAndExclude is Remove for a client that would go on with another client's entry. It also puts Belay on the
// list of servers to leave out.
func (e Editor) RemoveAndExclude(config Config, trace EditRecord) (backup string, err error) {
	return e.edit(config, func(c Config) (string, bool, error) {
		without, err := c.document.Remove(trace.Undo)
		if err == nil {
			without, err = without.List(c.client.OffList)
		}
		return without.Text, true, err
	})
}

// edit makes a change, and makes it again if another program has written the file meanwhile.
func (e Editor) edit(c Config, change func(Config) (text string, keep bool, err error)) (backup string, err error) {
	for range attempts {
		if err := c.CheckIsOurs(); err != nil {
			return "", err
		}
		text, keep, err := change(c)
		if err == nil && text == c.document.Text {
			err = c.unchanged()
		} else if err == nil {
			backup, err = e.replace(c, text, keep)
		}
		if err == nil {
			return backup, nil
		} else if !errors.Is(err, errChanged) && !errors.Is(c.unchanged(), errChanged) {
			return "", fmt.Errorf("%s: %w", c.Path, err)
		}
		c, err = c.client.read(c.Path)
		if err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("%s: %w", c.Path, errChanged)
}

func (e Editor) replace(c Config, text string, keep bool) (backup string, err error) {
	content := files.Content{
		Data: files.Text{Content: text, Encoding: c.encoding}.Bytes(), InPlace: c.unchanged, Replacing: c.unchanged,
		Replaces: &files.Version{Exists: c.data != nil, Size: int64(len(c.data)), Data: c.data},
	}
	if c.data == nil {
		content.Mode = 0o600
	} else {
		backup, err = e.backUp(c)
		if err != nil {
			return "", fmt.Errorf("no backup could be made: %w", err)
		}
	}
	if keep {
		err = write(c.real, content)
	} else if err = c.unchanged(); err == nil {
		err = os.Remove(c.real)
	}
	if backup != "" && errors.Is(err, errChanged) {
		_ = os.Remove(backup) // of a version that Belay did not replace
	} else if backup != "" {
		prune(filepath.Dir(backup))
	}
	return backup, err
}

func write(real string, content files.Content) error {
	if err := os.MkdirAll(filepath.Dir(real), 0o700); err != nil {
		return err
	}
	return files.Write(files.At(real), content)
}

// backUp copies the config into Belay's home. Beside the original, a sandbox would not hide the keys in it.
func (e Editor) backUp(c Config) (string, error) {
	name := time.Now().UTC().Format("20060102-150405.000000-") + rand.Text()[:4] + filepath.Ext(c.Path)
	path := filepath.Join(e.Backups, c.client.ID(), name)
	return path, write(path, files.Content{Data: c.data, Mode: 0o600})
}

// prune keeps the newest backups. One that cannot be removed only takes up room.
func prune(folder string) {
	all, _ := os.ReadDir(folder)
	for _, old := range all[:max(0, len(all)-keptBackups)] {
		_ = os.Remove(filepath.Join(folder, old.Name()))
	}
}
