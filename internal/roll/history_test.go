package roll

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

const (
	image = "scalingGroup.imageID"
	tags  = "scalingGroup.tags"
	disk  = "scalingGroup.systemDiskSize"
)

// template is a spec and a cloud whose values serve as their own digests.
type template struct {
	pool        v1alpha1.NodePool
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
	history := HistoryOf(&p.pool)
	edit(&history)
	p.pool.Annotations = map[string]string{v1alpha1.TemplateAnnotation: history.Annotation()}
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

// verdicts has a letter for each node: current, outdated or stale.
func (p *template) verdicts() (letters string) {
	history := HistoryOf(&p.pool)
	for _, node := range p.nodes {
		switch outdated, stale := history.Judge(node, p.pool.Spec.UpdatePolicy, p.pool.Spec.UpdatePolicy.RollSettings.Strategy); {
		case stale:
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
		"adoption that differs": {func(p *template) { p.pool.Annotations = nil; p.apply(image, "b") }, "c", 0},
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
			if got, revision := p.verdicts(), HistoryOf(&p.pool).Revision; got != c.want || revision != c.revision {
				t.Errorf("got %s at revision %d, want %s at %d: %v", got, revision, c.want, c.revision, p.pool.Annotations)
			}
		})
	}
}

func TestTheHistoryStaysSmall(t *testing.T) {
	p := newTemplate()
	for i := range 100 {
		p.apply(image, fmt.Sprint(i))
	}
	if edits := HistoryOf(&p.pool).Edits; len(edits) != 1 {
		t.Errorf("%d edits kept for one node", len(edits))
	}
}
