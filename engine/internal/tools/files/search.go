package files

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/files"
	"belay/engine/internal/tool"
)

const (
	maxHits         = 2000
	maxContext      = 10
	searchTime      = 30 * time.Second
	maxHiddenCounts = 10
)

type searchInput struct {
	Pattern    string `json:"pattern" help:"Literal unless regex"`
	Path       string `json:"path,omitempty"`
	Regex      bool   `json:"regex,omitempty"`
	IgnoreCase bool   `json:"ignoreCase,omitempty"`
	Glob       string `json:"glob,omitempty"`
	Context    *int   `json:"context,omitempty" help:"Lines around hits"`
	FilesOnly  bool   `json:"filesOnly,omitempty"`
	Ignored    bool   `json:"ignored,omitempty" help:"Include ignored files"`
	Limit      *int   `json:"limit,omitempty"`
}

func (t *tools) search(_ context.Context, call *tool.Call, in searchInput) (*tool.Plan, error) {
	pattern, badPattern := files.NewPattern(in.Pattern, in.Regex, in.IgnoreCase)
	around, badContext := countWithinLimit("context", in.Context, 0, 0, maxContext)
	limit, badLimit := countWithinLimit("limit", in.Limit, 200, 1, maxHits)
	p, badPath := t.Launcher.ResolveToRead(call, in.Path)
	if err := errors.Join(badPattern, badContext, badLimit, badPath, files.CheckGlob(in.Glob)); err != nil {
		return nil, err
	}
	return &tool.Plan{
		Effect:   uses(policy.Read, p),
		Summary:  "search " + call.Name(p.Real),
		Evidence: tool.FixedEvidence(hostproto.Detail{Label: "Pattern", Text: in.Pattern}),
		Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			found, err := files.Search(ctx, files.Query{
				Tree: tree(call, run, p, in.Glob, in.Ignored), Pattern: pattern,
				Context: around, Limit: limit, Raw: run.Sensitive, Closed: call.Subject.Protects,
				FilesOnly: in.FilesOnly, Timeout: searchTime,
			})
			late := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
			if err != nil && !late {
				return tool.Result{}, files.WithNearMatch(err, p, call.Hides)
			}
			report := reportLines
			if in.FilesOnly {
				report = reportFiles
			}
			result := report(call, found, bodySize(in.Limit))
			addSkipped(call, result.Fields, found)
			if late {
				result.Fields["truncated"] = true
				result.Fields["note"] = "stopped after 30 s, so the counts are " +
					"partial; narrow path or glob"
			}
			if t.hiddenHits.allow(call.Session, found.Hidden > 0) {
				result.Fields["hidden"] = found.Hidden
			} else {
				result.Fields["hiddenNote"] = "hits in blocked and sensitive files are no longer counted in " +
					"this session"
			}
			return result, nil
		},
	}, nil
}

// addSkipped says which files the search could not cover. They may hold the text.
func addSkipped(call *tool.Call, fields tool.Fields, found files.SearchResult) {
	addCounts(fields, map[string]int{
		"unreadable": found.Unreadable, "binary": found.Binary.Count,
		"notUtf8": found.NotUTF8.Count, "longLines": found.LongLines.Count,
	})
	var notes []string
	add := func(skipped files.Skipped, note string) {
		var names []string
		for _, path := range skipped.First {
			names = append(names, files.Quoted(call.Name(path)))
		}
		if skipped.Count > len(names) {
			names = append(names, "…")
		}
		if skipped.Count > 0 {
			notes = append(notes, note+": "+strings.Join(names, ", "))
		}
	}
	add(found.NotUTF8, "only ASCII matches in files that are not UTF-8")
	add(found.LongLines, "the search stops at a line of over 32 MiB")
	if found.Total == 0 {
		add(found.Binary, "binary files and UTF-16 without a byte order mark are not searched")
	}
	if len(notes) > 0 {
		fields["notSearched"] = strings.Join(notes, "; ")
	}
}

// reportFiles writes the path of each file that has a hit.
func reportFiles(call *tool.Call, found files.SearchResult, size int) tool.Result {
	var body strings.Builder
	shown := 0
	for _, hit := range found.Hits {
		line := files.Quoted(call.Name(hit.Path)) + "\n"
		if body.Len()+len(line) > size && shown > 0 {
			break
		}
		body.WriteString(line)
		shown++
	}
	fields := tool.Fields{"total": found.Total, "files": found.Files}
	addTruncation(fields, shown, found.Files)
	return tool.Result{Fields: fields, Body: body.String()}
}

func addTruncation(fields tool.Fields, shown, all int) {
	if shown < all {
		fields["truncated"] = true
		fields["shown"] = shown
		fields["note"] = "narrow pattern, path or glob, or raise limit"
	}
}

// reportLines writes hits as grep does: path:line:text, and path-line-text for the lines around them.
func reportLines(call *tool.Call, found files.SearchResult, size int) tool.Result {
	var body strings.Builder
	shown, written := 0, 0
	for i, hit := range found.Hits {
		if i == 0 || found.Hits[i-1].Path != hit.Path {
			written = 0
		}
		var lines strings.Builder
		write := func(mark string, line int, text string) {
			if line > written {
				fmt.Fprintf(&lines, "%s%s%d%s%s\n", files.Quoted(call.Name(hit.Path)), mark, line, mark, text)
				written = line
			}
		}
		for n, text := range hit.Before {
			write("-", hit.Line-len(hit.Before)+n, text)
		}
		write(":", hit.Line, hit.Text)
		for n, text := range hit.After {
			if i+1 < len(found.Hits) && found.Hits[i+1].Path == hit.Path && found.Hits[i+1].Line == hit.Line+1+n {
				break
			}
			write("-", hit.Line+1+n, text)
		}
		if body.Len()+lines.Len() > size && shown > 0 {
			break
		}
		body.WriteString(lines.String())
		shown++
	}
	fields := tool.Fields{"total": found.Total}
	addTruncation(fields, shown, found.Total)
	if found.Redacted {
		addCounts(fields, map[string]int{"redacted": strings.Count(body.String(), redact.Mark)})
	}
	return tool.Result{Fields: fields, Body: body.String()}
}

// hiddenHitCounts counts each session's searches that had hits in hidden files. Such a count confirms a guess at
// what the file holds, and enough of them would reveal it.
type hiddenHitCounts struct {
	mu       sync.Mutex
	reported map[string]int
}

// allow reports whether the session may still be told the count, even if that is zero.
func (g *hiddenHitCounts) allow(session tool.Session, hit bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	told := g.reported[session.ID]
	if hit && told == 0 {
		context.AfterFunc(session.Life, func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			delete(g.reported, session.ID)
		})
	}
	if hit {
		g.reported[session.ID]++
	}
	return told < maxHiddenCounts
}
