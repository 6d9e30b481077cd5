package docs

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/clock"

	"poolkeeper.dev/poolkeeper/internal/plugin"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

var (
	flagUsed = regexp.MustCompile(`(?:^|[ \[|])--?([A-Za-z][\w-]*)`)
	// Cobra lists "  -o, --output", and the flag package "  -output".
	flagListed    = regexp.MustCompile(`(?m)^ +(?:-(\w), )?--?([\w-]+)`)
	flagDeclared  = regexp.MustCompile(`\.\w+Var\(&[\w.]+, "([\w-]+)"`)
	commandListed = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	commandWords  = regexp.MustCompile(`^( +[a-z][a-z-]*\b)*`)
)

func flagsIn(help string) map[string]bool {
	flags := map[string]bool{}
	for _, match := range flagListed.FindAllStringSubmatch(help, -1) {
		flags[match[1]], flags[match[2]] = true, true
	}
	delete(flags, "")
	return flags
}

func checkFlags(line snippet, known map[string]bool) error {
	var errs []error
	for _, match := range flagUsed.FindAllStringSubmatch(line.text, -1) {
		if !known[match[1]] {
			errs = append(errs, fmt.Errorf("%s: %s: no flag %s", line.at, line.text, match[1]))
		}
	}
	return errors.Join(errs...)
}

func pluginHelp(t *testing.T, words ...string) (string, error) {
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	if plugin.Run(t.Context(), append(words, "--help"), streams, clock.RealClock{}) != 0 {
		return "", errors.New(errOut.String())
	}
	return out.String(), nil
}

// pluginFlags gathers the flags of a command and of all below it.
func pluginFlags(t *testing.T, words ...string) map[string]bool {
	help, err := pluginHelp(t, words...)
	must(t, err)
	flags := flagsIn(help)
	_, commands, _ := strings.Cut(help, "Available Commands:")
	for _, match := range commandListed.FindAllStringSubmatch(commands, -1) {
		maps.Copy(flags, pluginFlags(t, append(slices.Clone(words), match[1])...))
	}
	return flags
}

func binaryFlags(t *testing.T, name string) map[string]bool {
	t.Helper()
	process := testenv.StartBinary(t, name, nil, "--help")
	<-process.Done()
	return flagsIn(process.Logs())
}

func TestPluginCommandsAndTheirFlagsExist(t *testing.T) {
	t.Parallel()
	checkPages(t, func(p page) error {
		var errs []error
		for _, line := range commandLines(p, "kubectl[ -]poolkeeper") {
			help, err := pluginHelp(t, strings.Fields(commandWords.FindString(line.text))...)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", line.at, err))
				continue
			}
			errs = append(errs, checkFlags(line, flagsIn(help)))
		}
		return errors.Join(errs...)
	}, map[string]string{
		"`kubectl poolkeeper halt web`":                                  "unknown command",
		"```console\n$ kubectl poolkeeper pause web \\\n  --for=1h\n```": "no flag for",
		"`kubectl poolkeeper pause web [-z]`":                            "no flag z",
	})
}

// A flag that stands alone in the text must be one of ours. Give another program's with its command.
func TestFlagsNamedInTheTextExist(t *testing.T) {
	t.Parallel()
	manager := binaryFlags(t, "manager")
	known := pluginFlags(t)
	maps.Copy(known, manager)
	maps.Copy(known, binaryFlags(t, "acksim"))
	maps.Copy(known, matchesIn(t, flagDeclared, "hack/livecheck/*.go", "hack/bench/*.go"))
	checkPages(t, func(p page) error {
		var errs []error
		for _, code := range p.code {
			if code.info == "" && strings.HasPrefix(code.text, "--") {
				errs = append(errs, checkFlags(code, known))
			}
		}
		return errors.Join(errs...)
	}, map[string]string{"Raise `--poll-period`.": "no flag poll-period"})

	for flag := range manager {
		documented := slices.ContainsFunc(pages(t)["docs/install.md"].code, func(code snippet) bool { return code.text == "--"+flag })
		if !documented && !strings.HasPrefix(flag, "zap-") {
			t.Errorf("docs/install.md lacks the manager's --%s", flag)
		}
	}
}
