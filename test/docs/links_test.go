package docs

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/testenv"
)

func TestRelativeLinksResolve(t *testing.T) {
	t.Parallel()
	all := pages(t)
	checkPages(t, func(p page) error {
		var errs []error
		for _, link := range p.links {
			if err := follow(p, link.text, all); err != nil {
				errs = append(errs, fmt.Errorf("%s: %s: %w", link.at, link.text, err))
			}
		}
		return errors.Join(errs...)
	}, map[string]string{
		"[a](gone.md)":                   "no such file",
		"| a |\n|-|\n| ![a](gone.png) |": "no such file",
		"[a](api.md#gone)":               "no such heading",
		"# Here\n[a](#there)":            "no such heading",
		"[a](../..)":                     "leaves the repository",
	})
}

func follow(from page, link string, all map[string]page) error {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return err
	}
	target := from
	if address.Path != "" {
		path := filepath.Join(filepath.Dir(from.path), address.Path)
		if !filepath.IsLocal(path) {
			return errors.New("it leaves the repository")
		}
		if _, err := os.Stat(testenv.Path(path)); err != nil {
			return err
		}
		target = all[path]
	}
	if address.Fragment != "" && !slices.Contains(anchors(target), address.Fragment) {
		return errors.New("no such heading")
	}
	return nil
}

var punctuation = regexp.MustCompile(`[^\p{L}\p{N} _-]`)

// anchors names a page's headings as GitHub does.
func anchors(p page) (names []string) {
	seen := map[string]int{}
	for _, heading := range p.headings {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}
