package git

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/gitconfig"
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
	// HadRemote are the Git folders from which an agent has removed an address of the owner's.
	HadRemote []string `json:"hadRemote,omitempty"`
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

// noteAddresses notes what an edit does to the addresses of remotes, before it is written.
func (r *Repo) noteAddresses(edit ConfigEdit) error {
	removed := addressesIn(edit.Removed)
	if len(addressesIn(edit.Added))+len(removed)+len(edit.redirects) == 0 {
		return nil
	}
	return r.Addresses.change(func(record *addressRecord) {
		if slices.ContainsFunc(removed, func(address string) bool { return !record.unapproved(r, address) }) {
			record.HadRemote = withHashes(record.HadRemote, []string{r.Common})
		}
		record.Set = withHashes(record.Set, edit.newAddresses())
		for _, each := range edit.redirects {
			if !r.Scope.Rules.YOLO { // so the owner has seen it
				record.Approved = withHashes(record.Approved, []string{each.address})
			}
		}
	})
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

func (a AgentAddresses) load() (record addressRecord, err error) {
	err = store.Load(a.DB, addressesDocument, &record)
	return record, err
}

func (a AgentAddresses) hasRepository(dir string) (bool, error) {
	record, err := a.load()
	return slices.Contains(record.Repositories, dir), err
}

// unapproved reports whether an agent may have chosen an address of a repository, and the owner has not approved it.
func (record addressRecord) unapproved(r *Repo, address string) bool {
	hash := hashOf(address)
	return !slices.Contains(record.Approved, hash) && (r.madeByCommand || slices.Contains(record.Set, hash))
}

// UnapprovedAddresses returns a remote's addresses that an agent may have chosen and the owner has not approved.
func (r *Repo) UnapprovedAddresses(remote string) ([]string, error) {
	record, err := r.Addresses.load()
	return slices.DeleteFunc(addressesIn(r.Section("remote."+remote)), func(address string) bool {
		return !record.unapproved(r, address)
	}), err
}

// UnapprovedSettings returns the settings that could send a fetch or a push elsewhere, such as a proxy, if a command
// may have written them and the owner has not approved them. Approve takes them like addresses.
func (r *Repo) UnapprovedSettings() (lines []string, err error) {
	if !r.madeByCommand {
		return nil, nil
	}
	record, err := r.Addresses.load()
	for _, s := range r.config.only(appliesToTransfer) {
		line := s.key + " = " + s.value
		if s.local && !(gitconfig.Setting{Key: s.key, Value: s.value}).Inert() && record.unapproved(r, line) {
			lines = append(lines, line)
		}
	}
	return lines, err
}
