package memory

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// UnmapStartupPages takes the program's code and constants out of the process's resident memory. A start touches most
// of them once, and the work afterwards needs a small part. They stay in the system's file cache, where they are
// now the first to be freed for other programs, and each comes back when it is used.
func UnmapStartupPages() {
	program, err := os.Readlink("/proc/self/exe")
	if err != nil {
		return
	}
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, the pages stay
	for _, m := range unchangedMappings(string(mappings), program) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED)
	}
}

type mapping struct{ start, end uintptr }

// unchangedMappings returns the read-only mappings of a file in which no page differs from the file. A loader or
// a debugger may have changed some, and unmapping would lose that.
func unchangedMappings(smaps, file string) (unchanged []mapping) {
	var heading string
	for line := range strings.Lines(smaps) {
		if strings.HasSuffix(line, " "+file+"\n") {
			heading = line
		}
		size, isAnonymous := strings.CutPrefix(line, "Anonymous:")
		if !isAnonymous || heading == "" {
			continue
		}
		var m mapping
		var permissions string
		_, err := fmt.Sscanf(heading, "%x-%x %s", &m.start, &m.end, &permissions)
		if err == nil && !strings.Contains(permissions, "w") && strings.TrimSpace(size) == "0 kB" {
			unchanged = append(unchanged, m)
		}
		heading = ""
	}
	return unchanged
}
