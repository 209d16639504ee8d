package session

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"belay/engine/hostproto"
)

func TestADelegateHoldsJustWhatBothHold(t *testing.T) {
	items := []string{"a", "b", "c", "*"}
	list := rapid.SliceOfNDistinct(rapid.SampledFrom(items), 0, len(items), rapid.ID)
	grant := rapid.Custom(func(t *rapid.T) hostproto.Grant {
		return hostproto.Grant{
			WorkspaceIDs:  list.Draw(t, "workspaces"),
			Permissions:   list.Draw(t, "permissions"),
			Conversations: list.Draw(t, "conversations"),
			Origins:       list.Draw(t, "origins"),
			Devices:       list.Draw(t, "devices"),
			Packages:      list.Draw(t, "packages"),
			Shell:         rapid.SampledFrom([]string{"", "bash", "zsh"}).Draw(t, "shell"),
		}
	})
	holds := func(g hostproto.Grant, item string) [7]bool {
		exactly := func(list []string) bool { return slices.Contains(list, item) }
		orAny := func(list []string) bool { return exactly(list) || slices.Contains(list, "*") }
		return [...]bool{
			exactly(g.WorkspaceIDs), exactly(g.Permissions), exactly(g.Conversations), orAny(g.Origins),
			orAny(g.Devices), orAny(g.Packages), g.Shell == item,
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := grant.Draw(t, "a"), grant.Draw(t, "b")
		for _, item := range append([]string{"bash", "zsh"}, items...) {
			inA, inB := holds(a, item), holds(b, item)
			for kind, held := range holds(commonGrant(a, b, hostproto.Grant{}), item) {
				if held != (inA[kind] && inB[kind]) {
					t.Fatalf("%q in list %d: %v", item, kind, held)
				}
			}
		}
	})
}
