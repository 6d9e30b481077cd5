// Package docs checks the manual against the code.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/testenv"
)

var (
	reasonConstant = regexp.MustCompile(`(?m)^\s*(?:const )?\w*Reason[A-Z]\w*\s+(?:\w+\s+)?= "(\w+)"`)
	reasonRow      = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| [^|]+ \\| [^|]+ \\|$")
)

func matchesIn(t *testing.T, pattern *regexp.Regexp, globs ...string) map[string]bool {
	t.Helper()
	found := map[string]bool{}
	for _, glob := range globs {
		paths, err := filepath.Glob(testenv.Path(glob))
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range pattern.FindAllSubmatch(text, -1) {
				found[string(match[1])] = true
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("nothing in %v matches %v", globs, pattern)
	}
	return found
}

func TestTroubleshootingHasExactlyTheReasonsOfTheCode(t *testing.T) {
	declared := matchesIn(t, reasonConstant, "api/v1alpha1/*.go", "internal/roll/*.go")
	documented := matchesIn(t, reasonRow, "docs/troubleshooting.md")
	for reason := range declared {
		if !documented[reason] {
			t.Errorf("docs/troubleshooting.md has no row for the reason %s", reason)
		}
	}
	for reason := range documented {
		if !declared[reason] {
			t.Errorf("docs/troubleshooting.md has a row for %s, which is not a reason", reason)
		}
	}
}
