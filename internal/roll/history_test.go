package roll

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/test/sample"
)

const (
	image = "scalingGroup.imageID"
	tags  = "scalingGroup.tags"
	disk  = "scalingGroup.systemDiskSize"
)

// template is a spec and a cloud whose values serve as their own digests.
type template struct {
	pool        v1alpha1.NodePool
	history     History
	spec, cloud map[string]string
	nodes       []Node
}

func newTemplate() *template {
	p := &template{spec: map[string]string{image: "a", tags: "t"}, cloud: map[string]string{image: "a", tags: "t", disk: "40"}}
	p.addNode()
	p.look()
	return p
}

func (p *template) addNode() {
	p.nodes = append(p.nodes, Node{ID: fmt.Sprint("i-", len(p.nodes)), Created: time.Unix(1e9, 0)})
}

func (p *template) change(edit func(*History)) {
	edit(&p.history)
	var err error
	if _, p.history, err = Restore(&v1alpha1.NodeRoll{}, Progress{}, p.history, time.Unix(2e9, 0)); err != nil {
		panic(err)
	}
}

func (p *template) look() {
	var changes []fields.Change
	for path, value := range p.spec {
		if p.cloud[path] != value {
			changes = append(changes, fields.Change{Path: path, Digest: value, FoundDigest: p.cloud[path], Effect: fields.EffectNewNodes})
		}
	}
	p.change(func(h *History) { h.Observe(p.spec, changes, p.nodes, 0, p.pool.Spec.UpdatePolicy) })
}

func (p *template) apply(path, value string) {
	p.spec[path] = value
	p.look()
	maps.Copy(p.cloud, p.spec)
	p.look()
}

// verdicts has a letter for each node: current, outdated or needsRoll.
func (p *template) verdicts() (letters string) {
	for _, node := range p.nodes {
		switch outdated, needsRoll := p.history.Judge(node, p.pool.Spec.UpdatePolicy, p.pool.Spec.UpdatePolicy.RollSettings.Strategy); {
		case needsRoll:
			letters += "s"
		case outdated:
			letters += "o"
		default:
			letters += "c"
		}
	}
	return letters
}

func TestWhichNodesAreOutdated(t *testing.T) {
	cases := map[string]struct {
		story    func(*template)
		want     string
		revision int
	}{
		"an edit":               {func(p *template) { p.apply(image, "b"); p.addNode() }, "sc", 1},
		"a revert":              {func(p *template) { p.apply(image, "b"); p.addNode(); p.apply(image, "a") }, "cs", 2},
		"a newly declared one":  {func(p *template) { p.apply(disk, "80") }, "s", 1},
		"back to the default":   {func(p *template) { p.apply(disk, "80"); p.apply(disk, "40") }, "c", 2},
		"declaring what is so":  {func(p *template) { p.apply(disk, "40") }, "c", 0},
		"tags":                  {func(p *template) { p.apply(tags, "u") }, "o", 0},
		"drift that is mended":  {func(p *template) { p.cloud[image] = "x"; p.apply(image, "a") }, "c", 0},
		"adoption that differs": {func(p *template) { p.history = History{}; p.apply(image, "b") }, "c", 0},
		"refused, then reverted": {func(p *template) {
			p.spec[image] = "b"
			p.look()
			p.apply(image, "a")
		}, "c", 0},
		"reverted before it was read back": {func(p *template) {
			p.spec[image] = "b"
			p.look()
			p.cloud[image] = "b"
			p.apply(image, "a")
		}, "c", 2},
		"digests that change with the operator": {func(p *template) { p.spec[image], p.cloud[image] = "A", "A"; p.look() }, "c", 0},
		"rollOn leaves it out": {func(p *template) {
			p.pool.Spec.UpdatePolicy.RollOn = []string{"kubernetesConfig"}
			p.apply(image, "b")
		}, "o", 0},
		"rollOn names tags": {func(p *template) {
			p.pool.Spec.UpdatePolicy.RollOn = []string{"spec." + tags}
			p.apply(tags, "u")
		}, "s", 1},
		"a reimage mends the image but not the disk": {func(p *template) {
			p.pool.Spec.UpdatePolicy.RollSettings.Strategy = v1alpha1.RollReimage
			p.apply(disk, "80")
			p.addNode()
			p.addNode()
			p.apply(image, "b")
			p.change(func(h *History) { h.Reimaged([]string{"i-0", "i-1"}) })
		}, "ocs", 2},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			p := newTemplate()
			c.story(p)
			p.look()
			if got, revision := p.verdicts(), p.history.Revision; got != c.want || revision != c.revision {
				t.Errorf("got %s at revision %d, want %s at %d: %v", got, revision, c.want, c.revision, p.history)
			}
		})
	}
}

func TestTheHistoryStaysSmall(t *testing.T) {
	p := newTemplate()
	for i := range 100 {
		p.apply(image, fmt.Sprint(i))
	}
	if edits := p.history.Edits; len(edits) != 1 {
		t.Errorf("%d edits kept for one node", len(edits))
	}
}

// The model knows what each node really has. Nodes are often made in the same second, or at no stated time.
func TestVerdictsMatchWhatEachNodeHas(t *testing.T) {
	for seed := range sample.Seeds(uint64(300)) {
		dice, p := rand.New(rand.NewPCG(seed, 0)), newTemplate()
		p.apply(disk, "40")
		has, second := map[string]map[string]string{"i-0": maps.Clone(p.cloud)}, int64(1e9)
		for step := range 60 {
			switch draw, i := dice.IntN(10), dice.IntN(len(p.nodes)); {
			case draw < 3:
				p.apply([]string{image, disk}[dice.IntN(2)], fmt.Sprint(dice.IntN(3)))
			case draw < 6:
				second += dice.Int64N(2)
				node := Node{ID: fmt.Sprint("n-", step), Created: time.Unix(second, 0)}
				if dice.IntN(5) == 0 {
					node.Created = time.Time{}
				}
				p.nodes, has[node.ID] = append(p.nodes, node), maps.Clone(p.cloud)
			case draw < 8:
				has[p.nodes[i].ID][image] = p.cloud[image]
				p.change(func(h *History) { h.Reimaged([]string{p.nodes[i].ID}) })
			case len(p.nodes) > 1:
				p.nodes = slices.Delete(p.nodes, i, i+1)
			}
			if dice.IntN(2) == 0 {
				p.look()
			}
			var want string
			for _, node := range p.nodes {
				want += map[bool]string{true: "c", false: "s"}[maps.Equal(has[node.ID], p.cloud)]
			}
			if got := p.verdicts(); got != want {
				t.Fatalf("seed %d, step %d: got %s, want %s: %+v", seed, step, got, want, p.history)
			}
		}
	}
}

func TestTheFirstReleasesHistoryGivesTheSameVerdicts(t *testing.T) {
	p := &template{nodes: []Node{
		{ID: "old", Created: time.Unix(1e9-1, 0)}, {ID: "tied", Created: time.Unix(1e9, 0)}, {ID: "between", Created: time.Unix(1e9, 0)},
		{ID: "reimaged", Created: time.Unix(1e9, 0)}, {ID: "new", Created: time.Unix(1e9, 0)},
	}}
	p.pool.Spec.UpdatePolicy.RollOn = []string{image}
	err := json.Unmarshal([]byte(`{"version": 1, "declared": {"scalingGroup.imageID": "b", "scalingGroup.systemDiskSize": "80"}, "edits": [
		{"from": {"scalingGroup.imageID": "a"}, "before": {"newest": "2001-09-09T01:46:40Z", "ids": ["reimaged", "tied"]}, "reimaged": ["reimaged"]},
		{"from": {"scalingGroup.systemDiskSize": "40"}, "before": {"newest": "2001-09-09T01:46:40Z", "ids": ["between", "reimaged", "tied"]}}]}`), &p.history)
	p.change(func(*History) {})
	if got := p.verdicts(); err != nil || got != "ssooc" {
		t.Errorf("got %s and the error %v, want ssooc", got, err)
	}
}
