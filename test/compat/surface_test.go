package compat

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/surface"
)

func TestNothingThatAReleaseOfferedHasDisappeared(t *testing.T) {
	t.Parallel()
	offered := slices.Concat(crdFields(t), chartValues(t), flagsAndMetrics(t), goNames(t))
	slices.Sort(offered)
	if *record != "" {
		writeFixture(t, "surface.txt", []byte(strings.Join(slices.Compact(offered), "\n")+"\n"))
	}
	eachRelease(t, "surface.txt", func(t *testing.T, text []byte) {
		for line := range strings.Lines(string(text)) {
			if _, found := slices.BinarySearch(offered, strings.TrimSpace(line)); !found {
				t.Errorf("gone: %s", line)
			}
		}
	})
}

func readYAML[T any](t *testing.T, path string) (value T) {
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.Unmarshal(text, &value))
	return value
}

// schema is the part of a JSON schema that CRDs and the chart have in common.
type schema struct {
	Type       any               `json:"type"`
	Properties map[string]schema `json:"properties"`
	Items      *schema           `json:"items"`
	Enum       []any             `json:"enum"`
}

// leaves has a line for each field below a schema that has none below it, with its type, and one for each of its choices.
func leaves(path string, s schema) []string {
	var lines []string
	for name, field := range s.Properties {
		lines = append(lines, leaves(path+"."+name, field)...)
	}
	if s.Items != nil {
		lines = append(lines, leaves(path+"[]", *s.Items)...)
	}
	for _, choice := range s.Enum {
		lines = append(lines, fmt.Sprint(path, " = ", choice))
	}
	if len(lines) == 0 {
		lines = append(lines, fmt.Sprint(path, " ", cmp.Or[any](s.Type, "any")))
	}
	return lines
}

func crdFields(t *testing.T) (lines []string) {
	files, _ := filepath.Glob(testenv.Path("config/crd/bases/*.yaml"))
	for _, file := range files {
		spec := readYAML[struct {
			Spec struct {
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Schema struct{ OpenAPIV3Schema schema }
				}
			}
		}](t, file).Spec
		for _, version := range spec.Versions {
			lines = append(lines, leaves("crd "+version.Name+" "+spec.Names.Kind, version.Schema.OpenAPIV3Schema)...)
		}
	}
	return lines
}

// chartValues come from the chart's schema, which refuses any other.
func chartValues(t *testing.T) []string {
	return leaves("chart values", readYAML[schema](t, testenv.Path("charts/poolkeeper/values.schema.json")))
}

func flagsAndMetrics(t *testing.T) (lines []string) {
	programs := map[string]map[string]bool{"manager": surface.BinaryFlags(t, "manager"), "acksim": surface.BinaryFlags(t, "acksim")}
	commands := surface.PluginCommands(t)
	for words, flags := range commands {
		programs[strings.TrimSpace("plugin "+words)] = flags
	}
	for program, flags := range programs {
		for flag := range flags {
			// Every command of the plugin has the plugin's own flags, so those are listed once.
			if !strings.HasPrefix(program, "plugin ") || !commands[""][flag] || flag == "help" {
				lines = append(lines, fmt.Sprintf("flag %s --%s", program, flag))
			}
		}
	}
	for name, labels := range surface.Metrics() {
		for _, label := range labels {
			lines = append(lines, strings.TrimSpace("metric "+name+" "+label))
		}
	}
	return lines
}

// goNames lists the API package's exported types and constants.
func goNames(t *testing.T) (lines []string) {
	files, _ := filepath.Glob(testenv.Path("api/v1alpha1/*.go"))
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		must(t, err)
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				return false
			case *ast.TypeSpec:
				lines = append(lines, "go "+node.Name.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					lines = append(lines, "go "+name.Name)
				}
			}
			return true
		})
	}
	return lines
}
