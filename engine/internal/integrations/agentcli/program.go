package agentcli

import (
	"os"
	"path/filepath"
	"strings"

	"belay/engine/internal/base/paths"
)

// ProgramFiles returns what a sandbox must show for a program to start, wherever it was installed.
func ProgramFiles(program string) (resolved string, files []string, err error) {
	resolved, err = filepath.EvalSymlinks(program)
	if err != nil {
		return "", nil, err
	}
	files = []string{installation(resolved)}
	if interpreter := interpreterOf(resolved); filepath.IsAbs(interpreter) {
		// A tool from pipx or uv starts the Python of its own environment, which is a link to the real one.
		environment := filepath.Dir(filepath.Dir(interpreter))
		if _, err := os.Stat(filepath.Join(environment, "pyvenv.cfg")); err == nil {
			files = append(files, environment)
			if python, err := filepath.EvalSymlinks(interpreter); err == nil {
				files = append(files, pythonInstallation(python))
			}
		}
	}
	return resolved, files, nil
}

// installation returns the outermost node_modules that holds a file, or else the file.
func installation(file string) string {
	const modules = "/node_modules/"
	if before, _, found := strings.Cut(file, modules); found {
		return filepath.Clean(before + modules)
	}
	return file
}

// pythonInstallation returns the folder that holds a Python's library, or else only the program.
func pythonInstallation(python string) string {
	prefix := filepath.Dir(filepath.Dir(python))
	if strings.Contains(filepath.Base(prefix), "python") {
		return prefix
	}
	return python
}

// interpreterOf returns the program that a script's first line names, or "".
func interpreterOf(script string) string {
	line, _, _ := strings.Cut(paths.ReadStart(script, 1024), "\n")
	rest, isScript := strings.CutPrefix(line, "#!")
	if words := strings.Fields(rest); isScript && len(words) > 0 {
		return words[0]
	}
	return ""
}
