package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Damage is the error for a database that has lost some of its content. Repair keeps what is left.
type Damage struct {
	Path    string
	Problem string // completes "the database …", as in "is empty"
}

func (d *Damage) Error() string { return "the database " + d.Path + " " + d.Problem }

// codeOf returns SQLite's extended result code, or 0 for another error.
func codeOf(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return 0
}

// IsDatabaseError reports whether an error comes from SQLite.
func IsDatabaseError(err error) bool { return codeOf(err) != 0 }

// asDamage returns a *Damage if err says that the file is not a whole database, and otherwise err.
func asDamage(path string, err error) error {
	switch codeOf(err) & 0xff {
	case codes.SQLITE_CORRUPT:
		return &Damage{path, "is cut short or damaged"}
	case codes.SQLITE_NOTADB:
		return &Damage{path, "is overwritten with something else"}
	}
	return err
}

// Check reads the whole database, and returns a *Damage if some of it cannot be read.
func Check(ctx context.Context, db *sql.DB) error {
	var path, verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA database_list").Scan(new(int), new(string), &path); err != nil {
		return err
	}
	err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	if err == nil && verdict != "ok" {
		return &Damage{path, "is damaged"}
	}
	var unreadable bool
	if err == nil {
		err = db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM documents WHERE NOT json_valid(json))").
			Scan(&unreadable)
	}
	if unreadable {
		return &Damage{path, "has a damaged record"}
	}
	return asDamage(path, err)
}

// Repair replaces a damaged database with a new one that holds every row that can still be read, and reports whether
// there was any. The old files are then in the folder aside. If it fails, the damaged database is still in place.
func Repair(ctx context.Context, path, aside string) (recovered bool, err error) {
	old := filepath.Join(aside, filepath.Base(path))
	next := path + ".next"
	for _, suffix := range []string{"", "-wal"} {
		if err := os.Link(path+suffix, old+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	if err := removeFiles(next, "", "-wal", "-shm"); err != nil {
		return false, err
	}
	db, err := connect(next, pragmas)
	if err != nil {
		return false, err
	}
	err = Transact(ctx, db, func(tx *sql.Tx) (err error) {
		recovered, err = salvage(ctx, old, tx)
		if err != nil {
			return err
		}
		return migrate(ctx, tx, allMigrations)
	})
	if err == nil { // Close would not tell if this part failed
		_, err = db.ExecContext(ctx, "PRAGMA wal_checkpoint(truncate)")
	}
	if err = errors.Join(err, db.Close()); err == nil {
		err = removeFiles(path, "-wal", "-shm")
	}
	if err != nil {
		return false, errors.Join(err, removeFiles(next, "", "-wal", "-shm"))
	}
	return recovered, os.Rename(next, path)
}

func removeFiles(path string, suffixes ...string) (err error) {
	for _, suffix := range suffixes {
		err = errors.Join(err, os.RemoveAll(path+suffix))
	}
	return err
}

// forSalvage also opens a file that is shorter than its header says.
const forSalvage = "mode=ro&_pragma=writable_schema(on)"

// salvage gives an empty database the format of the damaged one, and copies what it can read of that.
// Only a failure to write is an error.
func salvage(ctx context.Context, damaged string, tx *sql.Tx) (recovered bool, err error) {
	// SQLite would delete the log beside an empty file.
	if info, statErr := os.Stat(damaged); statErr != nil || info.Size() == 0 {
		return false, nil
	}
	old, err := connect(damaged, forSalvage)
	if err != nil {
		return false, err
	}
	defer func(first *sql.DB) { _ = first.Close() }(old)
	var format int
	if old.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format) != nil || format <= 0 {
		format = allMigrations
	}
	if old.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema, documents").Scan(new(int)) != nil {
		patched := damaged + ".patched"
		defer func() { _ = removeFiles(patched, "", "-wal", "-shm") }()
		if second, err := withFirstSchema(ctx, damaged, patched); err == nil {
			defer func() { _ = second.Close() }()
			old = second
		}
	}
	if err := migrate(ctx, tx, format); err != nil {
		return false, err
	}
	return copyTables(ctx, old, tx)
}

// copyTables copies the rows that can still be read, and reports whether there were any.
func copyTables(ctx context.Context, old *sql.DB, tx *sql.Tx) (recovered bool, err error) {
	// In the order in which they were made, a table comes after those that it refers to.
	tables, err := Collect(ctx, tx, func(name *string) []any { return []any{name} },
		"SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY rowid")
	if err != nil {
		return false, err
	}
	for _, table := range tables {
		// Reading stops at the first bad page, so it starts from both ends. The activity log must have no gap.
		orders := []string{"", " ORDER BY rowid DESC"}
		if table == "activity" {
			orders = orders[:1]
		}
		for _, order := range orders {
			copied, err := copyRows(ctx, old, tx, table, order)
			if err != nil {
				return false, err
			}
			recovered = recovered || copied
		}
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM documents WHERE NOT json_valid(json)")
	return recovered, err
}

// firstFormat is the first released format. Its list of tables fits on the first page, and its tables start on the
// same pages in every database.
const firstFormat = 5

// withFirstSchema opens a copy of a database whose list of tables is lost, with that of the first format instead.
func withFirstSchema(ctx context.Context, damaged, patched string) (*sql.DB, error) {
	db, err := connect(patched, "")
	if err != nil {
		return nil, err
	}
	err = Transact(ctx, db, func(tx *sql.Tx) error { return migrate(ctx, tx, firstFormat) })
	if err = errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	from, err := os.Open(damaged)
	if err != nil {
		return nil, err
	}
	defer func() { _ = from.Close() }()
	to, err := os.OpenFile(patched, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	const pageCountAt = 28 // with 0 there, SQLite goes by the file's size
	_, headerErr := to.WriteAt(make([]byte, 4), pageCountAt)
	_, err = io.Copy(io.NewOffsetWriter(to, pageSize), io.NewSectionReader(from, pageSize, math.MaxInt64-pageSize))
	if err = errors.Join(headerErr, err, to.Close()); err != nil {
		return nil, err
	}
	return connect(patched, forSalvage)
}

func copyRows(ctx context.Context, old *sql.DB, tx *sql.Tx, table, order string) (copied bool, _ error) {
	rows, unreadable := old.QueryContext(ctx, `SELECT * FROM "`+table+`"`+order)
	if unreadable != nil {
		return false, ctx.Err()
	}
	defer func() { _ = rows.Close() }()
	columns, _ := rows.Columns() // fails only once the rows are closed
	values := make([]any, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	insert := fmt.Sprintf(`INSERT INTO "%s" VALUES (?%s)`, table, strings.Repeat(", ?", len(columns)-1))
	for rows.Next() && rows.Scan(targets...) == nil {
		for i, value := range values {
			if blob, ok := value.([]byte); ok && blob == nil {
				values[i] = []byte{} // the driver reads an empty blob as nil, and would write that as NULL
			}
		}
		// A row is refused if it is there already, is garbled, or refers to one that is lost.
		switch _, err := tx.ExecContext(ctx, insert, values...); codeOf(err) & 0xff {
		case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_ERROR:
		default:
			if err != nil {
				return false, err
			}
			copied = true
		}
	}
	_ = rows.Err() // it is the damage that is known already
	return copied, ctx.Err()
}
