// Package secret keeps keys in the system's keyring, or in files that only the owner can read.
package secret

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/zalando/go-keyring"

	"belay/engine/internal/base/store"
)

const (
	service = "Belay"
	// The Keychain's command line takes about 3,000 bytes, and go-keyring leaks a process beyond that.
	maxValue = 2048
	// A locked keyring waits for the owner's password, and go-keyring has no time limit of its own.
	keyringTimeout = time.Minute
	marker         = "in-keyring"
	keySize        = 32
)

// Store holds named secrets.
type Store struct {
	mu      sync.Mutex
	dir     string
	keyring bool
}

// Open returns the store of a home. A new home uses the keyring if mayUseKeyring is set and one answers.
// The choice is recorded, so a keyring that is unavailable later is an error and never a reason for new keys.
func Open(home string, mayUseKeyring bool) (*Store, error) {
	s := &Store{dir: filepath.Join(home, "keys")}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 && mayUseKeyring && keyringAnswers() {
		if err := store.WriteFile(filepath.Join(s.dir, marker), nil); err != nil {
			return nil, err
		}
	}
	_, err = os.Stat(filepath.Join(s.dir, marker))
	s.keyring = err == nil
	return s, nil
}

func keyringAnswers() bool {
	// With no bus address the D-Bus library would start a bus of its own.
	if runtime.GOOS != "darwin" && os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		return false
	}
	_, err := ask(func() (string, error) {
		return "", errors.Join(keyring.Set(service, "probe", "probe"), keyring.Delete(service, "probe"))
	})
	return err == nil
}

func ask(call func() (string, error)) (string, error) {
	type answer struct {
		value string
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := call()
		answered <- answer{value, err}
	}()
	select {
	case a := <-answered:
		if a.err != nil && !errors.Is(a.err, keyring.ErrNotFound) {
			return "", fmt.Errorf("the keyring that holds Belay's keys failed; unlock it and try again: %w", a.err)
		}
		return a.value, nil
	case <-time.After(keyringTimeout):
		return "", errors.New("the keyring that holds Belay's keys does not answer; unlock it and try again")
	}
}

// InKeyring reports whether secrets are in the system's keyring.
func (s *Store) InKeyring() bool { return s.keyring }

// Get returns a secret, or "" if there is none.
func (s *Store) Get(name string) (string, error) {
	if s.keyring {
		return ask(func() (string, error) { return keyring.Get(service, name) })
	}
	value, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(value), err
}

// Set stores a secret; "" deletes it.
func (s *Store) Set(name, value string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(value) > maxValue:
		err = fmt.Errorf("a key has at most %d bytes", maxValue)
	case s.keyring && value == "":
		_, err = ask(func() (string, error) { return "", keyring.Delete(service, name) })
	case s.keyring:
		_, err = ask(func() (string, error) { return "", keyring.Set(service, name, value) })
	case value == "":
		err = os.RemoveAll(s.path(name))
	default:
		err = store.WriteFile(s.path(name), []byte(value))
	}
	return err
}

// Found says in what state a key was found.
type Found string

// The states.
const (
	Intact  Found = "intact"
	Missing Found = "missing"
	Damaged Found = "damaged"
)

// Key returns the random 32-byte key of this name. If that is missing or damaged, it makes a new one.
// What is left of a damaged key is kept, as NAME.damaged.
func (s *Store) Key(name string) ([]byte, Found, error) {
	stored, err := s.Get(name)
	if err != nil {
		return nil, "", err
	}
	key, err := hex.DecodeString(strings.TrimSpace(strings.TrimPrefix(stored, "\ufeff")))
	if err == nil && len(key) == keySize {
		return key, Intact, nil
	}
	found := Missing
	if stored != "" {
		found = Damaged
		if err := s.Set(name+".damaged", stored[:min(len(stored), maxValue)]); err != nil {
			return nil, "", err
		}
	}
	key = make([]byte, keySize)
	_, _ = rand.Read(key) // never fails
	return key, found, s.Set(name, hex.EncodeToString(key))
}

// Place tells the owner where a secret is kept.
func (s *Store) Place(name string) string {
	if s.keyring {
		return fmt.Sprintf("the keyring's item %q of %s", name, service)
	}
	return s.path(name)
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, url.PathEscape(name)+".key") }
