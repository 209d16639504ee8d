package rules

import (
	"fmt"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
	"belay/engine/internal/policy"
)

// list declares a kind of rule that the owner adds and removes one at a time. R's String describes a rule.
type list[R fmt.Stringer] struct {
	of       func(*policy.Rules) *[]R
	onPage   func(*hostproto.RulesPage) *[]hostproto.Rule
	id       func(*R) *string
	idPrefix string
	// key is the same for two rules that do the same. It holds every field but the id.
	key func(R) string
	// within, which may be nil, reports whether a rule that allows gives nothing beyond another.
	within func(narrow, wide R) bool
	// belongsTo, which may be nil, picks further rules that the reset of a folder deletes.
	belongsTo func(rule R, folder string) bool
	// show gives the rule's folder, which is "" for all folders, and what else the page needs beside its text.
	show func(R) hostproto.Rule
	name string // for the activity log; %s is the rule

	// restricts says that removing a rule loosens. Otherwise adding one does.
	restricts bool
	loosening string // for the confirmation; %s is the rule

	addOp     string // "" if only the answer to a request adds one
	addParams string // those that parse reads, separated by spaces; any other is refused
	parse     func(*Op) (R, error)
	removeOp  string // two lists may share one
}

func (l list[R]) ops() []op {
	remove := op{name: l.removeOp, params: "id", edit: l.removeByID}
	if l.addOp == "" {
		return []op{remove}
	}
	return []op{{name: l.addOp, params: l.addParams, edit: l.addParsed}, remove}
}

func (l list[R]) addParsed(o *Op, r *policy.Rules) error {
	rule, err := l.parse(o)
	if err != nil {
		return err
	}
	o.Added = l.add(r, rule)
	o.Done = "added " + fmt.Sprintf(l.name, rule)
	return nil
}

// add appends a rule unless the list has one that does the same, and returns the id of the one in the list.
func (l list[R]) add(r *policy.Rules, rule R) string {
	rules, wanted := l.of(r), l.key(rule)
	for i := range *rules {
		if l.key((*rules)[i]) == wanted {
			return *l.id(&(*rules)[i])
		}
	}
	id := store.NewID(l.idPrefix)
	*l.id(&rule) = id
	*rules = append(*rules, rule)
	return id
}

// adding returns the change that adds rules, as the answer to a request does.
func (l list[R]) adding(rules ...R) Change {
	return Change{Edit: func(r *policy.Rules) error {
		for _, rule := range rules {
			l.add(r, rule)
		}
		return nil
	}}
}

func (l list[R]) removeByID(o *Op, r *policy.Rules) error {
	rules := l.of(r)
	for i := range *rules {
		if *l.id(&(*rules)[i]) == o.ID {
			o.Done = "removed " + fmt.Sprintf(l.name, (*rules)[i])
			*rules = slices.Delete(*rules, i, i+1)
			return nil
		}
	}
	return fmt.Errorf("%w with the id %q", errNoSuchRule, o.ID)
}

func (l list[R]) loosens(before, after *policy.Rules) (lines []string) {
	some, others := *l.of(after), *l.of(before)
	if l.restricts {
		some, others = others, some
	}
	// A change touches few rules, so most are skipped here.
	for len(some) > 0 && len(others) > 0 && l.key(some[0]) == l.key(others[0]) {
		some, others = some[1:], others[1:]
	}
	if len(some) == 0 {
		return nil
	}
	inOthers := make(map[string]bool, len(others))
	for _, rule := range others {
		inOthers[l.key(rule)] = true
	}
	for _, rule := range some {
		narrowed := l.within != nil && slices.ContainsFunc(others, func(other R) bool { return l.within(rule, other) })
		if !inOthers[l.key(rule)] && !narrowed {
			lines = append(lines, fmt.Sprintf(l.loosening, rule))
		}
	}
	return lines
}

func (l list[R]) keepRestrictions(from, to *policy.Rules) {
	if l.restricts {
		*l.of(to) = slices.Clone(*l.of(from))
	}
}

func (l list[R]) resetFolder(r *policy.Rules, folder string) {
	*l.of(r) = slices.DeleteFunc(*l.of(r), func(rule R) bool {
		return l.show(rule).Folder == folder || l.belongsTo != nil && l.belongsTo(rule, folder)
	})
}

func (l list[R]) count(r *policy.Rules) int { return len(*l.of(r)) }

func (l list[R]) copyList(r *policy.Rules) { *l.of(r) = slices.Clone(*l.of(r)) }

func (l list[R]) fill(page *hostproto.RulesPage, r *policy.Rules, folder string) {
	listed := []hostproto.Rule{}
	for _, rule := range *l.of(r) {
		shown := l.show(rule)
		if shown.Folder == "" || paths.Inside(shown.Folder, folder) || paths.Inside(folder, shown.Folder) {
			shown.ID = *l.id(&rule)
			shown.Text = rule.String()
			listed = append(listed, shown)
		}
	}
	*l.onPage(page) = listed
}
