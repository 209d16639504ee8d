package commands

import (
	"slices"
	"strconv"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
)

// argvToStopOwnProcess returns the argv with which kill or pkill runs in the sandbox, if it can only be meant for
// what the session has left running there. That needs no more than the level that started it.
func (c *commands) argvToStopOwnProcess(r *request, p program) (argv []string, own bool) {
	level := r.call.Session.Level
	if p.local || p.path == "" || !level.AtLeast(policy.Develop) ||
		!slices.Contains([]string{"kill", "pkill", "pgrep"}, p.name) {
		return nil, false
	}
	inside := c.launcher.OwnProcesses(launch.ScopeOf(r.call))
	if p.name != "kill" {
		return r.argv, len(inside) > 0 && level != policy.Full // at that level they mean the whole machine
	}
	argv = slices.Clone(r.argv)
	for i := 1; i < len(argv); i++ {
		pid, err := strconv.Atoi(argv[i])
		switch {
		case slices.Contains([]string{"-s", "-n", "--signal"}, argv[i]):
			i++
		case argv[i] == "--", i == 1 && len(argv[i]) > 1 && argv[i][0] == '-':
		case err != nil || inside[pid] == 0:
			return nil, false
		default:
			argv[i], own = strconv.Itoa(inside[pid]), true
		}
	}
	return argv, own
}
