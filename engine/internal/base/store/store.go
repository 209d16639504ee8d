// Package store opens Belay's database and writes its own files.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"strconv"
	"strings"

	codes "modernc.org/sqlite/lib"
)

// Each migration is NNN_name.sql. A released one is never changed.
//
//go:embed migrations/*.sql
var migrations embed.FS

const (
	writeAheadLog = "&_pragma=journal_mode(wal)" // the file remembers it
	pragmas       = "_txlock=immediate&_pragma=busy_timeout(5000)" + writeAheadLog + "&_pragma=synchronous(normal)" +
		"&_pragma=foreign_keys(on)&_pragma=journal_size_limit(8388608)"
	pageSize = 4096
)

// Open opens or makes the database at path, checks it and brings it up to date. The error may be a *Damage.
// It has one connection, so a caller closes its rows before it makes another query.
func Open(ctx context.Context, path string) (*sql.DB, error) {
	db, err := open(ctx, path, pragmas)
	if codeOf(err) == codes.SQLITE_IOERR_SHMSIZE {
		// The disk is too full for the index that connections share. One that locks out others keeps it in memory.
		db, err = open(ctx, path, "_pragma=locking_mode(exclusive)&"+strings.Replace(pragmas, writeAheadLog, "", 1))
	}
	err = asDamage(path, err)
	if _, damaged := errors.AsType[*Damage](err); err != nil && !damaged {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return db, err
}

// OpenExisting is Open for a database that has been in use. If it is missing or empty, that is a *Damage too.
func OpenExisting(ctx context.Context, path string) (*sql.DB, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &Damage{path, "is missing"}
	case err == nil && info.Size() == 0:
		return nil, &Damage{path, "is empty"}
	case err == nil && info.Size() <= pageSize:
		// The first page never holds a table's rows. After a crash the other pages may all be in the log.
		if log, err := os.Stat(path + "-wal"); err != nil || log.Size() <= pageSize || info.Size() < pageSize {
			return nil, &Damage{path, "is cut short"}
		}
	}
	return Open(ctx, path)
}

func open(ctx context.Context, path, options string) (*sql.DB, error) {
	db, err := connect(path, options)
	if err != nil {
		return nil, err
	}
	if err = Transact(ctx, db, func(tx *sql.Tx) error { return migrate(ctx, tx, allMigrations) }); err == nil {
		err = Check(ctx, db)
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

// connect makes the file first, so that only the owner can read it.
func connect(path, options string) (*sql.DB, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

const allMigrations = math.MaxInt

// migrate runs the migrations that the database lacks, up to the one numbered last.
func migrate(ctx context.Context, tx *sql.Tx, last int) error {
	var stored, latest int
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&stored); err != nil {
		return err
	}
	entries, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		number, _, _ := strings.Cut(entry.Name(), "_")
		latest, err = strconv.Atoi(number)
		if err != nil {
			return err
		}
		if latest <= stored || latest > last {
			continue
		}
		script, err := fs.ReadFile(migrations, "migrations/"+entry.Name())
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", script, latest)); err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	if stored > latest {
		return fmt.Errorf("a newer Belay wrote it (format %d, this one reads %d); upgrade Belay", stored, latest)
	}
	return nil
}

// Transact runs work in a transaction, and commits it if work returns nil.
func Transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Collect runs a query and returns its rows. columns says where in a T each column goes.
func Collect[T any](ctx context.Context, db Querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	all := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
