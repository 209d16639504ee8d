package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"belay/bridge/local"
	"belay/engine"
)

func init() {
	var options engine.Options
	var host string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the engine",
		Args: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains([]string{"auto", "terminal", "web", "stdio"}, host) {
				return errors.New("--host must be auto, terminal, web or stdio")
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A host that has gone must not kill the engine before it has shut down. Ignoring the signal
			// would be inherited by every command.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			options.Home = home
			options.AnswerAt = answerAt(host)
			e, err := engine.Open(options)
			if err != nil {
				return err
			}
			defer e.Close()
			if host == "stdio" {
				return e.Serve(cmd.Context(), os.Stdin, os.Stdout)
			}
			return local.Run(cmd.Context(), e.Serve, local.Options{
				Kind: host, In: os.Stdin, Out: os.Stdout, JSON: asJSON, Typed: term.IsTerminal(int(os.Stdin.Fd())),
			})
		},
	}
	cmd.Flags().StringArrayVar(&options.Projects, "project", nil, "a `folder` to open; repeat for more")
	cmd.Flags().
		StringVar(&host, "host", "auto", "where you answer requests: auto (terminal and web), terminal, web or stdio")
	cmd.Flags().BoolVar(&options.Paused, "paused", false, "serve no agents until you start the server")
	cmd.Flags().BoolVar(&options.AsSaved, "as-saved", false, "be paused unless you have chosen automatic start")
	root.AddCommand(cmd)
}

// answerAt says where the owner answers requests with this kind of host.
func answerAt(host string) string {
	terminal := fmt.Sprintf("in the terminal that runs belay serve (process %d)", os.Getpid())
	page := fmt.Sprintf("on Belay's web page; kill -USR1 %d makes belay serve print a new link to it", os.Getpid())
	switch host {
	case "terminal":
		return terminal
	case "web":
		return page
	case "auto":
		return terminal + ", or " + page
	}
	return "under Belay's icon in the menu bar or tray, or in the program that started Belay"
}
