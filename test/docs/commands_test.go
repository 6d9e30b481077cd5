package docs

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/testenv"
)

// commandLines returns the words that follow a program's name, for each time that a page runs it.
func commandLines(p page, program string) (lines []snippet) {
	call := regexp.MustCompile(`(?m)(?:^|\$ |[;&|(] *)\s*(?:run: )?(?:\w+=\S* )*` + program + `( [^\n#;&>)]*|$)`)
	for _, code := range p.code {
		for _, match := range call.FindAllStringSubmatch(strings.ReplaceAll(code.text, "\\\n", " "), -1) {
			words, _, _ := strings.Cut(match[1], " | ")
			lines = append(lines, snippet{at: code.at, text: words})
		}
	}
	return lines
}

func TestMakeTargetsExist(t *testing.T) {
	t.Parallel()
	makefile, err := os.ReadFile(testenv.Path("Makefile"))
	must(t, err)
	target := regexp.MustCompile(`^[a-z-]+$`)
	checkPages(t, func(p page) error {
		var errs []error
		for _, line := range commandLines(p, "make") {
			for word := range strings.FieldsSeq(line.text) {
				if strings.Contains(word, "=") {
					break // a variable's value may have spaces
				}
				if target.MatchString(word) && !strings.Contains(string(makefile), "\n"+word+":") {
					errs = append(errs, fmt.Errorf("%s: the Makefile has no target %s", line.at, word))
				}
			}
		}
		return errors.Join(errs...)
	}, map[string]string{
		"Run `make dem`.": "no target dem",
		"```sh\ncd x && A=b make test lnt # all\n```": "no target lnt",
	})
}
