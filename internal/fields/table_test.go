package fields

import (
	"slices"
	"testing"
)

// checkRules fails for a field that no rule covers and for a rule that covers no field.
func checkRules[S any](t *testing.T, table *table[S]) {
	t.Helper()
	for _, f := range table.fields {
		if f.rulePath == "" || f.call == "" || f.effect == "" {
			t.Errorf("%s has no rule with a call and an effect", f.path)
		}
	}
	for path := range table.rules {
		if !slices.ContainsFunc(table.fields, func(f *field) bool { return f.rulePath == path }) {
			t.Errorf("the rule for %s decides no field", path)
		}
	}
}
