// Package surface lists the flags, commands and metrics that the programs offer, by asking the programs.
package surface

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/clock"

	"poolkeeper.dev/poolkeeper/internal/metrics"
	"poolkeeper.dev/poolkeeper/internal/plugin"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

var (
	// Cobra lists "  -o, --output", and the flag package "  -output".
	flagListed    = regexp.MustCompile(`(?m)^ +(?:-(\w), )?--?([\w-]+)`)
	commandListed = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	description   = regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{([^}]*)\}`)
)

// FlagsIn gives the flags that a help text lists, without their dashes.
func FlagsIn(help string) map[string]bool {
	flags := map[string]bool{}
	for _, match := range flagListed.FindAllStringSubmatch(help, -1) {
		flags[match[1]], flags[match[2]] = true, true
	}
	delete(flags, "")
	return flags
}

// BinaryFlags gives the flags of the program built from cmd/<name>.
func BinaryFlags(t *testing.T, name string) map[string]bool {
	t.Helper()
	process := testenv.StartBinary(t, name, nil, "--help")
	<-process.Done()
	return FlagsIn(process.Logs())
}

// PluginHelp is the help of one of the plugin's commands.
func PluginHelp(t *testing.T, words ...string) (string, error) {
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	if plugin.Run(t.Context(), append(words, "--help"), streams, clock.RealClock{}) != 0 {
		return "", errors.New(errOut.String())
	}
	return out.String(), nil
}

// PluginCommands gives the flags of each of the plugin's commands, by its words. The plugin itself has none.
func PluginCommands(t *testing.T) map[string]map[string]bool {
	t.Helper()
	found := map[string]map[string]bool{}
	for queue := [][]string{nil}; len(queue) > 0; queue = queue[1:] {
		help, err := PluginHelp(t, slices.Clip(queue[0])...)
		if err != nil {
			t.Fatal(err)
		}
		found[strings.Join(queue[0], " ")] = FlagsIn(help)
		_, commands, _ := strings.Cut(help, "Available Commands:")
		for _, match := range commandListed.FindAllStringSubmatch(commands, -1) {
			queue = append(queue, append(slices.Clone(queue[0]), match[1]))
		}
	}
	return found
}

// catalogue is a registry that notes the labels of each metric, whether or not it has a sample yet.
type catalogue struct {
	prometheus.Registerer
	labels map[string][]string
}

func (c catalogue) MustRegister(collectors ...prometheus.Collector) {
	for _, collector := range collectors {
		descs := make(chan *prometheus.Desc, 100)
		collector.Describe(descs)
		close(descs)
		for desc := range descs {
			match := description.FindStringSubmatch(desc.String())
			name, labels := match[1], strings.Split(match[2], ",")
			switch collector.(type) {
			case prometheus.Histogram, *prometheus.HistogramVec:
				name, labels = name+"_bucket", append(labels, "le")
			}
			c.labels[name] = labels
		}
	}
}

// Metrics gives the labels of each metric that the manager exports. A histogram goes by the name of its buckets.
func Metrics() map[string][]string {
	c := catalogue{labels: map[string][]string{}}
	metrics.New(c)
	c.MustRegister(metrics.Objects{})
	return c.labels
}
