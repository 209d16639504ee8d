package editor

import (
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"belay/engine/internal/base/paths"
)

// debounceDelay is how long events are gathered, since one save by another program makes several.
const debounceDelay = 50 * time.Millisecond

// watch follows files through their folders, because most programs save by replacing a file.
// It runs only while there is a file to follow.
type watch struct {
	changed func()
	failed  func(message string) // may be nil

	mu      sync.Mutex
	files   map[string]bool
	watcher *fsnotify.Watcher
	closed  bool
	running sync.WaitGroup
}

// add may fail without harm: if the system has no free watches, a buffer is still right whenever it is read.
func (w *watch) add(file string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	if w.watcher == nil {
		watcher, err := fsnotify.NewWatcher()
		if err != nil {
			w.report(err)
			return
		}
		w.watcher, w.files = watcher, map[string]bool{}
		w.running.Go(func() { w.run(watcher) })
	}
	w.files[file] = true
	w.watchFolderOf(file)
}

func (w *watch) watchFolderOf(file string) { w.report(watchNearest(filepath.Dir(file), w.watcher.Add)) }

// watchNearest watches a folder, or while that is missing the nearest one above. Any other error ends the search:
// on a Mac a watch holds each file of its folder open, so trying further folders would use up more descriptors.
func watchNearest(folder string, add func(folder string) error) error {
	for {
		err := add(folder)
		isMissing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		if !isMissing || folder == "/" {
			return err
		}
		folder = filepath.Dir(folder)
	}
}

func (w *watch) report(err error) {
	if err != nil && w.failed != nil {
		w.failed("The editor cannot watch an open file (" + err.Error() +
			"). What other programs change in it shows only when you open it again.")
	}
}

func (w *watch) remove(file string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.files[file] {
		return
	}
	delete(w.files, file)
	if len(w.files) == 0 {
		w.stop()
		return
	}
	for _, folder := range w.watcher.WatchList() {
		if !w.holdsFile(folder) {
			_ = w.watcher.Remove(folder)
		}
	}
}

// holdsFile reports whether path is a followed file, or a folder above one.
func (w *watch) holdsFile(path string) bool {
	for file := range w.files {
		if paths.Inside(paths.Fold(path), paths.Fold(file)) {
			return true
		}
	}
	return false
}

func (w *watch) stop() {
	if w.watcher != nil {
		_ = w.watcher.Close()
		w.watcher, w.files = nil, nil
	}
}

func (w *watch) close() {
	w.mu.Lock()
	w.closed = true
	w.stop()
	w.mu.Unlock()
	w.running.Wait()
}

func (w *watch) run(watcher *fsnotify.Watcher) {
	var due <-chan time.Time
	for {
		concerns, open := true, true
		select {
		case event, ok := <-watcher.Events:
			w.mu.Lock()
			concerns, open = w.holdsFile(event.Name), ok
			w.mu.Unlock()
		case _, open = <-watcher.Errors: // events were lost
		case <-due:
			concerns, due = false, nil
			w.mu.Lock()
			for file := range w.files { // a folder may have been made again
				w.watchFolderOf(file)
			}
			w.mu.Unlock()
			w.changed()
		}
		if !open {
			return
		}
		if concerns && due == nil {
			due = time.After(debounceDelay)
		}
	}
}
