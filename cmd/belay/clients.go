package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"belay/bridge/console"
	"belay/engine/hostproto"
	"belay/profiles"
)

var clientsCommand = &cobra.Command{
	Use:   "clients",
	Short: "Connect agents to Belay, and disconnect them; with no command, show the state of each",
	Args:  cobra.NoArgs,
	RunE:  showClients,
}

func init() {
	var asked hostproto.ClientChange
	one := func(method string) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			asked.Client = args[0]
			_, err := show(cmd, method, asked, func(c hostproto.Client) { console.PrintClientChange(os.Stdout, c) })
			return err
		}
	}
	add := &cobra.Command{
		Use: "add CLIENT", Short: "Write Belay into an agent CLI's config, or change its level or profile",
		Example: "  belay clients add claude\n  belay clients add codex --level observe",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: clientNames, RunE: one("clients.add"),
	}
	setup := &cobra.Command{
		Use: "setup", Aliases: []string{"set-up-all"}, Short: "Add Belay to every installed agent CLI that lacks it",
		Args: cobra.NoArgs,
		RunE: changeClients("clients.setup", &asked, "No installed agent CLI is waiting to be set up."),
	}
	for _, cmd := range []*cobra.Command{add, setup} {
		cmd.Flags().StringVar(&asked.Level, "level", "", "observe, develop or full (default: as it is, else develop)")
		cmd.Flags().
			StringVar(&asked.Profile, "profile", "",
				"all, coding, or one of your own (default: as it is, else what suits the client)")
	}
	clientsCommand.AddCommand(add, setup, &cobra.Command{
		Use: "remove CLIENT", Short: "Take Belay out of an agent CLI's config, and end its sessions",
		Args: cobra.ExactArgs(1), ValidArgsFunction: clientNames, RunE: one("clients.remove"),
	}, &cobra.Command{
		Use: "repair [CLIENT]", Short: "Write again the entries that are missing, outdated or switched off",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: clientNames,
		RunE:              changeClients("clients.repair", &asked, "Nothing needs a repair."),
	}, &cobra.Command{
		Use: "status [CLIENT]", Short: "Show which agent CLIs are installed and set up",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: clientNames, RunE: showClients,
	})
	root.AddCommand(clientsCommand)
}

// changeClients runs a method that chooses its own clients, and also reports the installed ones that it had
// to leave. It looks first, so that the owner is not asked when there is nothing to do.
func changeClients(method string, asked *hostproto.ClientChange, idle string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		asked.Client = optionalArgument(args)
		var before hostproto.Clients
		which := hostproto.ClientChange{Client: asked.Client}
		if err := commandLine().Call(cmd.Context(), "clients.status", which, &before); err != nil {
			return err
		}
		result := hostproto.Clients{Clients: []hostproto.Client{}}
		wouldChange := func(c hostproto.Client) bool {
			if method == "clients.repair" {
				isNamed := len(args) > 0
				return c.Repairable || isNamed && c.State != hostproto.ClientReady
			}
			return method == "clients.setup" && c.Eligible
		}
		if slices.ContainsFunc(before.Clients, wouldChange) {
			if err := commandLine().Call(cmd.Context(), method, asked, &result); err != nil {
				return err
			}
		}
		for _, c := range before.Clients {
			if c.State == hostproto.ClientBlocked && c.Program != "" {
				result.Clients = append(result.Clients, c)
			}
		}
		var err error
		if slices.ContainsFunc(result.Clients, func(c hostproto.Client) bool { return c.Problem != "" }) {
			err = exit(1)
		}
		if asJSON {
			return cmp.Or(printJSON(result), err)
		}
		if len(result.Clients) == 0 {
			fmt.Println(idle)
		}
		for _, c := range result.Clients {
			console.PrintClientChange(os.Stdout, c)
		}
		return err
	}
}

func showClients(cmd *cobra.Command, args []string) error {
	asked := hostproto.ClientChange{Client: optionalArgument(args)}
	_, err := show(cmd, "clients.status", asked, func(all hostproto.Clients) { console.PrintClients(os.Stdout, all) })
	return err
}

func optionalArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func clientNames(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, c := range profiles.Clients() {
		names = append(names, cobra.CompletionWithDesc(c.Programs[0], c.Name))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
