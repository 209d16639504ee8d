package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"belay/engine/hostproto"
)

// maxPathsShown is how many paths of one kind are printed.
const maxPathsShown = 100

// undo lists what can be undone, previews an undo, or with "yes" carries out the one last previewed.
func (c *Console) undo(ctx context.Context, words []string) error {
	switch {
	case len(words) == 0:
		var list hostproto.UndoList
		err := c.call(ctx, "undo.list", nil, &list)
		if err == nil {
			PrintUndoList(c.out, list, `Type "undo OPERATION", "undo SESSION" or "undo since OPERATION" for a preview.`)
		}
		return err
	case words[0] == "yes" || words[0] == "partial":
		return c.applyPreviewed(ctx, words[0] == "partial")
	}
	var request hostproto.UndoRequest
	switch {
	case words[0] == "since" && len(words) > 1:
		request.Since, words = words[1], words[1:]
	case strings.HasPrefix(words[0], "se_"):
		request.SessionID = words[0]
	default:
		request.OperationID = words[0]
	}
	if len(words) > 1 {
		request.Paths = []string{strings.Join(words[1:], " ")}
	}
	c.previewed = nil
	var preview hostproto.UndoPreview
	if err := c.call(ctx, "undo.preview", request, &preview); err != nil {
		return err
	}
	request.Revision, c.previewed = preview.Revision, &request
	PrintUndoPreview(c.out, preview.UndoEffect)
	if len(preview.Conflicts) > 0 {
		fmt.Fprintln(c.out, `Type "undo partial" to leave the newer work and take back the rest.`)
	} else {
		fmt.Fprintln(c.out, `Type "undo yes" to do this.`)
	}
	return nil
}

func (c *Console) applyPreviewed(ctx context.Context, partial bool) error {
	if c.previewed == nil {
		return errors.New(`no undo has been previewed; type "undo" for a list`)
	}
	c.previewed.Partial = partial
	var result hostproto.UndoResult
	if err := c.call(ctx, "undo.apply", c.previewed, &result); err != nil {
		return err
	}
	c.previewed = nil
	PrintUndone(c.out, result, "undo")
	return nil
}

// PrintUndoList prints the operations that can be undone, and then a line on what to do next.
func PrintUndoList(out io.Writer, list hostproto.UndoList, next string) {
	if len(list.Operations) == 0 {
		fmt.Fprintln(out, "There is nothing to undo.")
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "OPERATION\tSESSION\tTIME\tCHANGED\tBY")
	for _, op := range list.Operations {
		changed := Visible(op.Path)
		if op.Changes > 1 {
			changed += fmt.Sprintf(" and %d more", op.Changes-1)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			op.OperationID, op.SessionID, op.Time.Local().Format(time.DateTime), changed, Visible(op.Summary))
	}
	_ = table.Flush()
	fmt.Fprintf(out, "\n%s\n", next)
}

// PrintUndoPreview prints what an undo would do.
func PrintUndoPreview(out io.Writer, effect hostproto.UndoEffect) {
	printEffect(out, effect, "Will put back", "Will remove", "Will leave")
}

// PrintUndone prints what an undo did, and the command that takes the undo back.
func PrintUndone(out io.Writer, result hostproto.UndoResult, command string) {
	printEffect(out, result.UndoEffect, "Put back", "Removed", "Left")
	if result.Git || len(result.Restored)+len(result.Removed) > 0 {
		fmt.Fprintf(out, "To redo: %s %s\n", command, result.OperationID)
	}
}

func printEffect(out io.Writer, effect hostproto.UndoEffect, putBack, removed, left string) {
	list := func(label string, items []string) {
		for _, item := range items[:min(len(items), maxPathsShown)] {
			fmt.Fprintf(out, "%s: %s\n", label, Visible(item))
		}
		if more := len(items) - maxPathsShown; more > 0 {
			fmt.Fprintf(out, "%s: %d more\n", label, more)
		}
	}
	list(putBack, effect.Restored)
	if effect.Git {
		list(putBack, []string{"Git's branches, index and history"})
	}
	list(removed, effect.Removed)
	list(left, slices.Concat(effect.Conflicts, effect.Left))
	list("Not kept, so it cannot come back", effect.NotKept)
	list("Note", effect.Notes)
	if effect.Complete && !effect.Git && len(effect.Restored)+len(effect.Removed) == 0 {
		fmt.Fprintln(out, "The files are already as they were.")
	}
}
