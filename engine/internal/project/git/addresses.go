package git

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
	"belay/engine/internal/project/files"
)

const (
	addressesDocument = "git-addresses"
	maxAddresses      = 10_000
)

// AgentAddresses knows which addresses of remotes an agent may have chosen. git_mutate fetches and pushes outside
// the sandbox, so using one without asking would let an agent send a project anywhere.
type AgentAddresses struct{ DB *sql.DB }

// addressRecord holds addresses as hashes, since one can hold a password.
type addressRecord struct {
	Set          []string `json:"set"`          // by an agent, through Belay
	Repositories []string `json:"repositories"` // Git folders that a command made, with any config
	Approved     []string `json:"approved"`
}

func hashOf(address string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(address))) }

func withHashes(hashes, addresses []string) []string {
	for _, address := range addresses {
		if hash := hashOf(address); !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// Add notes addresses before they are written to a config.
func (a AgentAddresses) Add(addresses ...string) error {
	return a.change(func(record *addressRecord) { record.Set = withHashes(record.Set, addresses) })
}

// AddRepository notes a Git folder that a command has made.
func (a AgentAddresses) AddRepository(dir string) {
	err := a.change(func(record *addressRecord) {
		others := slices.DeleteFunc(record.Repositories, func(old string) bool {
			return old == dir || !files.Exists(old)
		})
		record.Repositories = slices.Concat(others, []string{dir})
	})
	if err != nil {
		slog.Warn("cannot record that a command made a repository", "folder", dir, "error", err)
	}
}

// Approve notes that the owner has seen these addresses and agreed.
func (a AgentAddresses) Approve(addresses ...string) error {
	return a.change(func(record *addressRecord) { record.Approved = withHashes(record.Approved, addresses) })
}

var storingAddresses sync.Mutex

func (a AgentAddresses) change(edit func(*addressRecord)) error {
	storingAddresses.Lock()
	defer storingAddresses.Unlock()
	var record addressRecord
	if err := store.Load(a.DB, addressesDocument, &record); err != nil {
		return err
	}
	edit(&record)
	if len(record.Set) > maxAddresses {
		return fault.LimitExceeded.Errorf("agents have set %d addresses of remotes; the owner adds further ones",
			maxAddresses)
	}
	return store.Save(a.DB, addressesDocument, record)
}

// UnapprovedAddresses returns a remote's addresses that an agent may have chosen and the owner has not approved.
func (r *Repo) UnapprovedAddresses(remote string) ([]string, error) {
	var record addressRecord
	err := store.Load(r.Addresses.DB, addressesDocument, &record)
	madeByCommand := slices.Contains(record.Repositories, r.Common)
	return slices.DeleteFunc(addressesIn(r.Section("remote."+remote)), func(address string) bool {
		hash := hashOf(address)
		return slices.Contains(record.Approved, hash) || !madeByCommand && !slices.Contains(record.Set, hash)
	}), err
}
