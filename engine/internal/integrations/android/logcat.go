package android

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Priorities are logcat's, from the lowest.
const Priorities = "VDIWEF"

// logWindow is how many of the device's newest entries are searched when there is no cursor.
const logWindow = 20_000

// Entry is one line of the device's log.
type Entry struct {
	Time     int64 // microseconds since 1970
	Priority string
	uid, pid string
	tag      string
	message  string
}

func (e Entry) String() string {
	return fmt.Sprintf("%s %s %s %s: %s",
		time.UnixMicro(e.Time).Format("15:04:05.000"), e.pid, e.Priority, e.tag, e.message)
}

// Log returns a package's entries after a time, and the time of the device's newest entry. It goes by
// user id, which survives a crash where a process id does not, and it never clears the log.
func (d Device) Log(ctx context.Context, pkg string, after int64) (entries []Entry, newest int64, err error) {
	app, err := d.findApp(ctx, pkg)
	if err != nil {
		return nil, 0, err
	}
	from := strconv.Itoa(logWindow)
	if after > 0 {
		from = fmt.Sprintf("%d.%06d", after/1e6, after%1e6)
	}
	text, err := d.link.Run(ctx, "logcat", "-b", "main", "-b", "system", "-b", "crash",
		"-v", "threadtime", "-v", "epoch", "-v", "usec", "-v", "uid", "-t", from)
	entries, newest = filterLog(text, pkg, app.uid, after)
	return entries, newest, err
}

var logLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *(\d{1,12})\.(\d{6}) +(\w+) +(\d+) +\d+ ([VDIWEF]) (.*?) *: `)
})

func filterLog(text, pkg, uid string, after int64) (entries []Entry, newest int64) {
	names := regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(pkg) + `($|[^\w.])`)
	newest = after
	var hung, dumper string // the process that is reporting the package's hang, or its native crash
	for line := range strings.Lines(text) {
		match := logLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		e := Entry{
			uid:      match[3],
			pid:      match[4],
			Priority: match[5],
			tag:      match[6],
			message:  strings.TrimRight(line[len(match[0]):], "\r\n"),
		}
		e.Time, _ = strconv.ParseInt(match[1]+match[2], 10, 64) // at most 18 digits
		mine := e.uid == uid
		switch e.tag { // the system reports on an app under its own user id
		case "ActivityManager", "ActivityTaskManager":
			// The rest of a report of a hang lists the other apps.
			detail := e.pid == hung &&
				(strings.HasPrefix(e.message, "PID: ") || strings.HasPrefix(e.message, "Reason: "))
			about := names.MatchString(e.message)
			if strings.HasPrefix(e.message, "ANR in ") {
				hung = ""
				if about {
					hung = e.pid
				}
			}
			mine = mine || about || detail
		case "DEBUG":
			if strings.Contains(e.message, ">>> ") {
				dumper = ""
				if names.MatchString(e.message) {
					dumper = e.pid
				}
			}
			mine = mine || e.pid == dumper
		}
		newest = max(newest, e.Time)
		if mine && e.Time > after {
			entries = append(entries, e)
		}
	}
	return entries, newest
}
