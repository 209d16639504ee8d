// Command testreport runs go test with its own arguments, and prints a line for each package, the output
// of each test that fails, and the reason of each that is skipped. With BELAY_NO_SKIPS set a skip fails.
// With -short, where skips are meant, they are only counted.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

type event struct{ Action, Package, Test, Output string }

func main() {
	test := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	test.Stderr = os.Stderr
	events, err := test.StdoutPipe()
	if err == nil {
		err = test.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	counts := report(events, slices.Contains(os.Args, "-short"))
	err = test.Wait()
	fmt.Printf("%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
	if err != nil || counts["skip"] > 0 && os.Getenv("BELAY_NO_SKIPS") != "" {
		os.Exit(1)
	}
}

func report(events io.Reader, hideSkips bool) map[string]int {
	counts := map[string]int{}
	output := map[event]string{}
	for decoder := json.NewDecoder(events); ; {
		var e event
		if decoder.Decode(&e) != nil {
			break
		}
		test := event{Package: e.Package, Test: e.Test}
		switch {
		case e.Test == "" && e.Output != "PASS\n" && !strings.HasSuffix(e.Output, "[no test files]\n"):
			fmt.Print(e.Output)
		case e.Action == "output" && e.Test != "" && !strings.HasPrefix(e.Output, "=== "):
			output[test] += e.Output
		case e.Action == "pass", e.Action == "fail", e.Action == "skip":
			counts[e.Action]++
			if e.Action == "fail" || e.Action == "skip" && !hideSkips {
				fmt.Print(output[test])
			}
			delete(output, test)
		}
	}
	for _, unfinished := range output {
		fmt.Print(unfinished) // a test that timed out or crashed has no closing event
	}
	return counts
}
