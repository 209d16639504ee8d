package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"belay/engine/internal/project/checkpoint/blobs"
)

const (
	minHeartbeat = 50 * time.Millisecond
	maxHeartbeat = 2 * time.Second
	// maxWriteGapAtKill is the longest pause between the writes of a command that is being killed with the engine.
	maxWriteGapAtKill = 150 * time.Millisecond
)

// marker is a small file that exists while a workspace is open, and says which commands are running there.
// It is written without a sync, so it costs a command almost nothing, and it survives a kill. While a
// command runs, its modification time is kept just ahead of the clock, and so tells when the engine died.
type marker struct {
	file *os.File
	size int

	mu    sync.Mutex
	since time.Time // zero while no command runs
	timer *time.Timer
}

// marked is what a marker holds.
type marked struct {
	Root       []byte  // a path is any bytes
	Running    *Author // the newest
	Scanned    time.Time
	Background Author
}

func (s *Store) markerPath(root string) string {
	hash := blobs.Sum([]byte(root))
	return filepath.Join(s.folder("running"), hex.EncodeToString(hash[:]))
}

func createMarker(path, root string) (*marker, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	m := &marker{file: file, size: 2048} // room that is taken now cannot be lacking later
	if err := cmp.Or(m.write(marked{Root: []byte(root)}), blobs.SyncPath(path)); err != nil {
		m.close(true)
		return nil, err
	}
	return m, nil
}

func (m *marker) write(now marked) error {
	text, err := json.Marshal(now)
	if err != nil {
		return err
	}
	m.size = max(m.size, len(text))
	_, err = m.file.WriteAt(append(text, bytes.Repeat([]byte(" "), m.size-len(text))...), 0)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopHeartbeat()
	if now.Running != nil {
		m.since = time.Now()
		m.heartbeat()
	}
	return err
}

// heartbeat slows down as a command goes on, so that one that runs all day rarely wakes the engine.
func (m *marker) heartbeat() {
	if m.since.IsZero() {
		return
	}
	next := min(max(time.Since(m.since)/10, minHeartbeat), maxHeartbeat)
	_ = os.Chtimes(m.file.Name(), time.Time{}, time.Now().Add(next))
	if m.timer != nil {
		m.timer.Stop()
	}
	m.timer = time.AfterFunc(next, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.heartbeat()
	})
}

func (m *marker) stopHeartbeat() {
	m.since = time.Time{}
	if m.timer != nil {
		m.timer.Stop()
	}
}

func (m *marker) close(remove bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopHeartbeat()
	_ = m.file.Close()
	if remove {
		_ = os.Remove(m.file.Name())
	}
}

// mark writes down what is running. If that fails, a crash leaves the changes as a step with no author.
func (t *tree) mark() {
	if t.marker == nil {
		return
	}
	now := marked{Root: []byte(t.root), Scanned: t.scanned, Background: t.backgroundAuthor()}
	now.Background.Summary = shortened(now.Background.Summary)
	if n := len(t.running); n > 0 {
		by := t.running[n-1].by
		by.Summary, now.Running = shortened(by.Summary), &by
	}
	_ = t.marker.write(now)
}

// readMarker returns what a marker holds, and until when its engine may have been running.
func readMarker(path string) (was marked, alive time.Time, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return was, alive, err
	}
	text, err := os.ReadFile(path)
	_ = json.Unmarshal(text, &was) // one that a power cut left half written says nothing
	return was, info.ModTime(), err
}

// recoverTrees records what changed in the workspaces that were open when the last engine was killed.
func (s *Store) recoverTrees() (failures error) {
	entries, err := os.ReadDir(s.folder("running"))
	for _, entry := range entries {
		path := filepath.Join(s.folder("running"), entry.Name())
		was, _, err := readMarker(path)
		if err == nil && len(was.Root) == 0 {
			err = os.Remove(path)
		} else if err == nil {
			t := &tree{store: s, root: string(was.Root)}
			err = t.load()
			t.unload()
		}
		failures = errors.Join(failures, err)
	}
	return errors.Join(err, failures)
}

// recover gives the command that was running the changes from its time. Later ones may be the owner's.
func (t *tree) recover() error {
	was, alive, err := readMarker(t.store.markerPath(t.root))
	if errors.Is(err, fs.ErrNotExist) || t.index.parts == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	sc := t.newScan(context.Background(), false)
	if was.Running != nil {
		sc.since = was.Scanned
	} else if folderID(t.root) == "" {
		return nil // the project was moved or removed while Belay was not running
	}
	sc.all()
	return t.commit(sc, func() (steps []*step) {
		from := was.Scanned.Add(-2 * time.Second).UnixNano()
		until := lastWriteTime(sc.updates, alive)
		var byCommand, others []change
		for i := range sc.updates {
			u := &sc.updates[i]
			c, counts := t.changeOf(u)
			if !counts {
				continue
			}
			whileRunning := from <= u.when && u.when <= until
			// To put back what is gone takes nothing from the owner, whoever removed it.
			if was.Running != nil && (whileRunning || !u.exists()) {
				byCommand = append(byCommand, c)
			} else {
				others = append(others, c)
			}
		}
		if byCommand != nil {
			was.Running.Root = t.root
			steps = append(steps, newStep(kindCommand, *was.Running, byCommand))
		}
		if others != nil {
			st := t.stepBetweenCalls(*cmp.Or(was.Running, &was.Background), others)
			st.heading.Summary = "changes after Belay was stopped unexpectedly"
			steps = append(steps, st)
		}
		for _, st := range steps {
			st.heading.Interrupted = true
		}
		return steps
	})
}

// lastWriteTime returns the time of a command's last change: it may write on for a moment after the engine has died.
func lastWriteTime(updates []update, alive time.Time) int64 {
	times := make([]int64, 0, len(updates))
	for _, u := range updates {
		times = append(times, u.when)
	}
	slices.Sort(times)
	until := alive.UnixNano()
	for _, when := range times {
		if when <= until {
			until = max(until, when+int64(maxWriteGapAtKill))
		}
	}
	return until
}
