package artifact

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
)

// Put copies content into a new artifact. The same content from the same source gives the same artifact.
func (s *Store) Put(ctx context.Context, from Source, content io.Reader) (Artifact, error) {
	a := Artifact{
		ID: store.NewID("art"), Name: fileName(from.Name), MediaType: from.MediaType,
		Written: from.Written, Real: from.Real, Sensitive: from.Sensitive,
	}
	folder := filepath.Join(s.dir, a.ID)
	a.Path = filepath.Join(folder, a.Name)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return Artifact{}, err
	}
	var kept Artifact
	err := a.fill(ctx, content, min(cmp.Or(from.Limit, s.quota.each), s.quota.each))
	if err == nil {
		kept, err = s.keep(ctx, from, a)
	}
	if kept.ID != a.ID {
		_ = os.RemoveAll(folder)
	}
	return kept, err
}

// fill writes the file, and notes its size, hash and type.
func (a *Artifact) fill(ctx context.Context, content io.Reader, limit int64) error {
	file, err := os.OpenFile(a.Path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o400)
	if err != nil {
		return err
	}
	reader := bufio.NewReaderSize(io.LimitReader(cancellable{ctx, content}, limit+1), 256<<10)
	hash := sha256.New()
	start, err := reader.Peek(512)
	if err == nil || errors.Is(err, io.EOF) {
		a.MediaType = cmp.Or(a.MediaType, http.DetectContentType(start))
		a.Size, err = reader.WriteTo(io.MultiWriter(file, hash))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if a.Size > limit {
		return fault.LimitExceeded.Errorf("%s is larger than the limit of %d bytes", a.Name, limit)
	}
	a.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return nil
}

// keep enters a in the index, unless an equal one is there already.
func (s *Store) keep(ctx context.Context, from Source, a Artifact) (Artifact, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now().UnixNano()
	twins, err := s.query(ctx, `UPDATE artifacts SET used = ?
		WHERE (session, sha256, name, written, real, sensitive) = (?, ?, ?, ?, ?, ?) RETURNING `+columns,
		now, from.Session, a.SHA256, a.Name, a.Written, a.Real, a.Sensitive)
	if err != nil {
		return Artifact{}, err
	} else if len(twins) > 0 {
		return twins[0], nil
	}
	if err := s.makeRoom(ctx, from.Session, a.Size); err != nil {
		return Artifact{}, err
	}
	if _, err := s.db.ExecContext(ctx,
		"INSERT INTO artifacts (session, used, "+columns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		from.Session, now, a.ID, a.Name, a.MediaType, a.Size, a.SHA256, a.Written, a.Real, a.Sensitive); err != nil {
		return Artifact{}, err
	}
	s.removeWhenSessionEnds(from)
	return a, nil
}

// fileName makes a name that a page or an agent chose safe as the last part of a path.
func fileName(name string) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if strings.Trim(name, ".") == "" {
		return "artifact"
	}
	return clip.Tail(name, 200)
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
