package rules

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"belay/engine/internal/base/store"
	"belay/engine/internal/policy"
)

const (
	fileName     = "rules.json"
	lastGoodName = "rules.last-good.json"
	maxFile      = 64 << 20
	maxSetAside  = 10
)

// version is that of the files that are written. Version 2 has more kinds of rule, which a Belay that knows
// only version 1 would drop without a message. Every field of version 1 is still read unchanged.
const version = 2

// file is what both files hold. Serial grows with every save, so an older signed file is noticed too.
type file struct {
	Version int             `json:"version"`
	Serial  int64           `json:"serial"`
	Rules   json.RawMessage `json:"rules"`
	HMAC    string          `json:"hmac"`
}

var errNewer = errors.New("was written by a newer Belay; upgrade Belay")

// sign ignores white space, so line ends and indentation can change without harm.
func (s *Store) sign(f *file) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, f.Rules) // what is not JSON gets a signature that matches nothing
	return s.signCompact(f.Version, f.Serial, compact.Bytes())
}

func (s *Store) signCompact(version int, serial int64, rules []byte) string {
	mac := hmac.New(sha256.New, s.Key)
	fmt.Fprintf(mac, "%d %d ", version, serial)
	mac.Write(rules)
	return hex.EncodeToString(mac.Sum(nil))
}

// save writes a file by hand, with a rule on each line. Every change saves all the rules, and the encoder
// would read them three more times to indent them.
func (s *Store) save(rules *policy.Rules) error {
	compact, err := json.Marshal(rules)
	if err != nil {
		return err
	}
	serial := s.serial + 1
	header := fmt.Appendf(nil, "{\n  \"version\": %d,\n  \"serial\": %d,\n  \"hmac\": %q,\n  \"rules\": ",
		version, serial, s.signCompact(version, serial, compact))
	const ruleStart = `{"id":` // no text can hold this, since its quotes would be escaped
	lines := bytes.ReplaceAll(compact, []byte(ruleStart), []byte("\n    "+ruleStart))
	data := slices.Concat(header, lines, []byte("\n}\n"))
	if err := store.WriteFile(filepath.Join(s.Dir, fileName), data); err != nil {
		return err
	}
	s.serial, s.saved = serial, data
	if err := store.WriteFile(filepath.Join(s.Dir, lastGoodName), data); err != nil {
		slog.Warn("the last-good copy of the rules is out of date", "error", err)
	}
	return nil
}

// read returns whatever rules a file holds, and the file if its signature is right. problem completes
// "The rules file …" if the rules cannot be trusted.
func (s *Store) read(name string) (rules policy.Rules, f file, problem error) {
	path := filepath.Join(s.Dir, name)
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return rules, file{}, errDeleted
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return rules, file{}, errors.New("was replaced by something else")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return rules, file{}, fmt.Errorf("could not be read (%w)", err)
	}
	if err := json.Unmarshal(data, &f); err != nil {
		return rules, file{}, fmt.Errorf("was damaged (%w)", err)
	}
	err = json.Unmarshal(f.Rules, &rules)
	switch {
	case !hmac.Equal([]byte(f.HMAC), []byte(s.sign(&f))):
		return rules, file{}, errors.New("was altered outside Belay")
	case f.Version > version:
		return rules, f, errNewer
	}
	return rules, f, err
}

var errDeleted = errors.New("was deleted")

func (s *Store) load() error {
	rules, stored, problem := s.read(fileName)
	copied, storedCopy, copyProblem := s.read(lastGoodName)
	serial, copySerial := stored.Serial, storedCopy.Serial
	s.serial = max(serial, copySerial)
	switch {
	case errors.Is(problem, errNewer):
		return fmt.Errorf("%s %w", filepath.Join(s.Dir, fileName), problem)
	case s.FreshKey && errors.Is(problem, errDeleted) && errors.Is(copyProblem, errDeleted):
		return s.save(&rules)
	case problem == nil && serial < copySerial:
		problem = errors.New("was replaced by an older one")
	case problem == nil:
		s.setCurrent(rules)
		if copyProblem != nil || copySerial < serial || stored.Version < version {
			_ = s.save(&rules) // renews the copy and the version; with a full disk the rules still hold
		}
		return nil
	}
	outcome := restrictionsKept
	if copyProblem != nil {
		copied = salvage(&copied, &rules)
		outcome = fmt.Sprintf("Its last good copy %v too, so blocks, sensitive patterns and Always ask may be lost: "+
			"check them under Tools & Security, and add the missing ones again", copyProblem)
		if aside := s.setAside(lastGoodName); aside != "" {
			outcome += ". The copy is now " + aside
		}
	}
	s.fallBack(&copied, problem, outcome)
	return nil
}

// salvage takes the protections of two files that cannot be trusted: keeping one can only deny more.
func salvage(copied, rules *policy.Rules) policy.Rules {
	if count(copied)+len(copied.Folders)+len(copied.Switches) == 0 {
		copied = rules
	}
	malformed := func(pattern string) bool {
		clean, err := policy.CleanPattern(pattern)
		return err != nil || clean != pattern
	}
	kept := restrictions(copied)
	kept.Blocks = slices.DeleteFunc(kept.Blocks, func(b policy.PathRule) bool { return malformed(b.Pattern) })
	kept.Sensitive = slices.DeleteFunc(kept.Sensitive,
		func(p policy.SensitivePattern) bool { return malformed(p.Pattern) })
	return kept
}

const restrictionsKept = "Blocks, sensitive patterns and Always ask are kept"

// fallBack puts the protections of the last good rules in force, and sets the bad file aside.
func (s *Store) fallBack(good *policy.Rules, problem error, outcome string) {
	kept := restrictions(good)
	kept.Profiles = good.Profiles // without its profile a registration could call nothing
	s.setCurrent(kept)
	notice := fmt.Sprintf("On %s Belay found that its rules file %v. %s. "+
		"Auto, YOLO, allowances and every other loosening are off.",
		time.Now().Format("2 Jan at 15:04:05"), problem, outcome)
	if aside := s.setAside(fileName); aside != "" {
		notice += " The bad file is now " + aside + "."
	}
	if err := s.save(&kept); err != nil {
		notice += " The rules could not be saved again: " + err.Error() + "."
	}
	s.Notice(notice)
}

// setAside renames a bad file, and returns its new path, or "" if there is none.
func (s *Store) setAside(name string) string {
	aside := filepath.Join(s.Dir, name+".bad-"+time.Now().UTC().Format("20060102-150405.000"))
	if os.Rename(filepath.Join(s.Dir, name), aside) != nil {
		return ""
	}
	older, _ := fs.Glob(os.DirFS(s.Dir), name+".bad-*")
	for _, old := range older[:max(0, len(older)-maxSetAside)] {
		_ = os.Remove(filepath.Join(s.Dir, old))
	}
	return aside
}

// writeDelay lets whoever is writing the file finish, so that the bad file is kept whole and reported once.
const writeDelay = 100 * time.Millisecond

func (s *Store) watch() (err error) {
	s.watcher, err = fsnotify.NewWatcher()
	if err == nil {
		if err = s.watcher.Add(s.Dir); err != nil {
			_ = s.watcher.Close()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot watch the rules file: %w", err)
	}
	go func() {
		defer close(s.stopped)
		var due <-chan time.Time
		for {
			select {
			case event, open := <-s.watcher.Events:
				if !open {
					return
				}
				if filepath.Base(event.Name) == fileName && due == nil {
					due = time.After(writeDelay)
				}
			case err := <-s.watcher.Errors:
				slog.Debug("changes to the rules file may have been missed", "cause", err)
				due = time.After(writeDelay)
			case <-due:
				due = nil
				s.check()
			}
		}
	}()
	return nil
}

func (s *Store) check() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isAsSaved() {
		return
	}
	_, stored, problem := s.read(fileName)
	if problem == nil && stored.Serial != s.serial {
		problem = errors.New("was replaced by another one")
	}
	if problem != nil {
		s.fallBack(&s.Current().Rules, problem, restrictionsKept)
	}
}

// isAsSaved reports whether the file holds just what save last wrote. Most of the watcher's events are for that.
func (s *Store) isAsSaved() bool {
	path := filepath.Join(s.Dir, fileName)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(s.saved)) {
		return false
	}
	data, err := os.ReadFile(path)
	return err == nil && len(data) > 0 && bytes.Equal(data, s.saved)
}

// Close stops watching.
func (s *Store) Close() {
	_ = s.watcher.Close()
	<-s.stopped
}
