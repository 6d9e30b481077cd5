package docs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

// Every YAML block, and every here-document given to kubectl, is checked. How depends on its opening fence:
//
//	```yaml         Objects, which a real API server with our CRDs must accept, unknown fields refused.
//	                One without apiVersion is a fragment: it starts at spec, metadata or status, and is
//	                laid over a minimal object. A leading comment such as "# NodePool" says of which kind;
//	                without one, any of our kinds may accept it.
//	```yaml values  Values, with which the chart must render.
//	```yaml other   Another tool's file, which must only parse.
func TestManifestsAreAccepted(t *testing.T) {
	t.Parallel()
	const roll = "apiVersion: ack.poolkeeper.dev/v1alpha1\nkind: NodeRoll\nmetadata: {name: a}\nspec: {nodePoolRef: {name: web}"
	checkPages(t, func(p page) error {
		var errs []error
		for _, block := range p.code {
			if err := checkBlock(t.Context(), block); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", block.at, err))
			}
		}
		return errors.Join(errs...)
	}, map[string]string{
		"```yaml\n" + roll + "}\n---\n" + roll + ", halted: true}\n```":           "spec.halted",
		"```sh\nkubectl apply -f - <<'END'\n" + roll + ", scope: Some}\nEND\n```": "spec.scope",
		"```yaml\nspec: {mode: Watch}\n```":                                       "spec.mode",
		"```yaml\n# NodePool\nspec: {regionID: cn-hangzhou}\n```":                 "spec.regionID",
		"```yaml\nmode: Observe\n```":                                             "a fragment starts at",
		"```yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\n```":       "argoproj.io",
		"```yaml values\nownerId: a\n```":                                         "ownerId",
		"```yaml other\na: 1\na: 2\n```":                                          "already set",
		"```yaml value\nownerID: a\n```":                                          "unknown mark",
	})
}

var (
	separator    = regexp.MustCompile(`(?m)^---.*\n`)
	hereDocument = regexp.MustCompile(`(?ms)kubectl [^\n]*<<-? ?['"]?[A-Z]+['"]?\n(.*?)^[A-Z]+$`)
	kindComment  = regexp.MustCompile(`^\s*#.*?\b(ManagedCluster|NodePool|NodeRoll)\b`)
)

func checkBlock(ctx context.Context, block snippet) error {
	language, mark, _ := strings.Cut(block.info, " ")
	var errs []error
	if language != "yaml" && language != "yml" {
		for _, match := range hereDocument.FindAllStringSubmatch(block.text, -1) {
			errs = append(errs, checkBlock(ctx, snippet{info: "yaml", text: match[1]}))
		}
		return errors.Join(errs...)
	}
	for _, document := range separator.Split(block.text, -1) {
		data, err := yaml.YAMLToJSONStrict([]byte(document))
		switch {
		case err != nil, mark == "other", string(data) == "null":
		case mark == "values":
			_, err = env.Run("helm", document, "template", testenv.Path("charts/poolkeeper"), "--values", "-")
		case mark == "":
			err = checkObject(ctx, document, data)
		default:
			err = fmt.Errorf("unknown mark %q; write values or other", mark)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// bases are the specs that a fragment may be laid over: of each kind one that creates, and one that adopts.
var bases = []struct{ kind, spec string }{
	{"NodePool", `{"clusterRef": {"name": "prod"}, "scalingGroup": {"instanceTypes": ["ecs.g7.xlarge"], "vswitchIDs": ["vsw-a"]}}`},
	{"NodePool", `{"clusterRef": {"name": "prod"}, "nodePoolID": "np1"}`},
	{"ManagedCluster", `{"regionID": "cn-hangzhou", "vpcID": "vpc-a", "vswitchIDs": ["vsw-a"], "containerCIDR": "10.64.0.0/16"}`},
	{"ManagedCluster", `{"regionID": "cn-hangzhou", "clusterID": "c1"}`},
	{"NodeRoll", `{"nodePoolRef": {"name": "web"}}`},
}

func checkObject(ctx context.Context, document string, data []byte) error {
	var top map[string]json.RawMessage
	if err := json.Unmarshal(data, &top); err == nil && top["apiVersion"] != nil {
		return dryRun(ctx, data)
	}
	if top["spec"] == nil && top["metadata"] == nil && top["status"] == nil {
		return errors.New("a fragment starts at spec, metadata or status; mark a block that is no object as `yaml values` or `yaml other`")
	}
	named := kindComment.FindStringSubmatch(document)
	var errs []error
	for _, base := range bases {
		if named != nil && named[1] != base.kind {
			continue
		}
		whole := fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": "example"}, "spec": %s}`, v1alpha1.GroupVersion, base.kind, base.spec)
		whole, err := jsonpatch.MergePatch(whole, data)
		if err == nil {
			err = dryRun(ctx, whole)
		}
		if err == nil {
			return nil
		}
		errs = append(errs, fmt.Errorf("as a %s: %w", base.kind, err))
	}
	return errors.Join(errs...)
}

func dryRun(ctx context.Context, data []byte) error {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(data); err != nil {
		return err
	}
	object.SetNamespace("default")
	return env.Client.Create(ctx, &object, client.DryRunAll, client.FieldValidation("Strict"))
}
