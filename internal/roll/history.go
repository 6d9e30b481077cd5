package roll

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// historyVersion changes with the meaning of the record. Another version's is dropped, which makes every node
// current, so that an upgrade of the operator starts no roll.
const historyVersion = 1

var (
	// quietPaths call for new nodes only when rollOn names them.
	quietPaths = []string{"scalingGroup.tags", "scalingGroup.loginPasswordSecretRef"}
	// reimagedPaths are what a node takes from the pool when it gets a new system disk.
	reimagedPaths = []string{
		"kubernetesConfig", "scalingGroup.imageID", "scalingGroup.imageType", "scalingGroup.platform",
		"scalingGroup.keyPair", "scalingGroup.loginPasswordSecretRef",
	}
)

// History tells which of a pool's nodes predate which edit of its template. It lives in an annotation of the
// NodePool and holds digests, never values. Only edits of the spec count: the correction of a change made in
// the console does not, nor does whatever differs when the pool is first seen.
type History struct {
	Version int `json:"version"`
	// Declared holds, by path, the spec's value that was last in force.
	Declared map[string]string `json:"declared,omitempty"`
	// Pending holds the edits that the cloud does not show yet.
	Pending map[string]Transition `json:"pending,omitempty"`
	// Edits are those that some node predates, oldest first.
	Edits []Edit `json:"edits,omitempty"`
	// Revision counts the edits that called for new nodes, and Answered is the last for which a roll was seen to.
	Revision int `json:"revision,omitempty"`
	Answered int `json:"answered,omitempty"`
}

// Transition is a field going from one value to another. From is empty when it cannot be known.
type Transition struct {
	From string `json:"from,omitempty"`
	To   string `json:"to"`
}

// Edit is a change of the template that has reached the cloud.
type Edit struct {
	// From holds, by path, the values that it replaced.
	From map[string]string `json:"from"`
	// Before stands for the nodes that it found, and Reimaged lists those that have had a new disk since.
	Before   Cutoff   `json:"before"`
	Reimaged []string `json:"reimaged,omitempty"`
	// Unlisted counts the instances that it found and that have yet to get a record.
	Unlisted int `json:"unlisted,omitempty"`
}

// HistoryOf reads a pool's record. One that is absent or cannot be read gives an empty history.
func HistoryOf(pool *v1alpha1.NodePool) History {
	var history History
	if json.Unmarshal([]byte(pool.Annotations[v1alpha1.TemplateAnnotation]), &history) != nil || history.Version != historyVersion {
		return History{}
	}
	return history
}

// Annotation is the text of the record; empty until one has begun.
func (h *History) Annotation() string {
	if h.Version == 0 {
		return ""
	}
	text, _ := json.Marshal(h) // plain values always encode
	return string(text)
}

// Begin takes the spec's digests as the starting point, if there is none yet.
func (h *History) Begin(declared map[string]string) {
	if h.Version == 0 {
		*h = History{Version: historyVersion, Declared: maps.Clone(declared)}
	}
}

// Unfinished reports whether an edit has yet to land, or to meet some of the nodes that predate it.
func (h *History) Unfinished() bool {
	return len(h.Pending) > 0 || slices.ContainsFunc(h.Edits, func(e Edit) bool { return e.Unlisted > 0 })
}

// Observe brings the history up to date with a diff of an idle pool, with all of its nodes and with the number
// of instances that have no record yet. It has to be saved before the diff's changes are sent.
func (h *History) Observe(declared map[string]string, changes []fields.Change, nodes []Node, unlisted int, policy v1alpha1.UpdatePolicy) {
	h.Begin(declared)
	if h.Declared == nil {
		h.Declared = map[string]string{}
	}
	differing := map[string]fields.Change{}
	for _, change := range changes {
		differing[change.Path] = change
	}

	landed := map[string]string{}
	for path, pending := range h.Pending {
		change, differs := differing[path]
		if differs && change.FoundDigest == pending.To || !differs && declared[path] == pending.To {
			landed[path], h.Declared[path] = pending.From, pending.To
		}
	}
	h.Pending = map[string]Transition{}
	for path, digest := range declared {
		switch change, differs := differing[path]; {
		case !differs:
			h.Declared[path] = digest
		case change.Effect == fields.EffectNewNodes && h.Declared[path] != digest:
			h.Pending[path] = Transition{From: cmp.Or(h.Declared[path], change.FoundDigest), To: digest}
		}
	}

	for i := range h.Edits {
		h.Edits[i].meet(nodes, unlisted)
	}
	if len(landed) > 0 {
		h.Edits = append(h.Edits, Edit{From: landed, Before: CutoffOf(nodes), Unlisted: unlisted})
		if slices.ContainsFunc(slices.Collect(maps.Keys(landed)), func(path string) bool { return Triggers(policy, path) }) {
			h.Revision++
		}
	}
	h.prune(nodes)
}

// meet takes the oldest of the nodes that have appeared since the edit for those that it found without a record.
func (e *Edit) meet(nodes []Node, unlisted int) {
	appeared := where(nodes, func(n Node) bool { return !e.Before.Includes(n) })
	slices.SortFunc(appeared, func(a, b Node) int { return cmp.Or(a.Created.Compare(b.Created), byID(a, b)) })
	appeared = appeared[:max(min(len(appeared), e.Unlisted), 0)]
	e.Before.IDs = append(e.Before.IDs, ids(appeared)...)
	e.Unlisted = min(e.Unlisted-len(appeared), unlisted)
}

// Triggers reports whether an edit of the path calls for new nodes.
func Triggers(policy v1alpha1.UpdatePolicy, path string) bool {
	if len(policy.RollOn) > 0 {
		return fields.Ignored(fields.PoolIgnores(policy.RollOn), path)
	}
	return !fields.Ignored(quietPaths, path)
}

// Reimaged books a new system disk for each of the instances.
func (h *History) Reimaged(instanceIDs []string) {
	for i := range h.Edits {
		all := slices.Concat(h.Edits[i].Reimaged, instanceIDs)
		slices.Sort(all)
		h.Edits[i].Reimaged = slices.Compact(all)
	}
}

// Judge reports whether the node was made with a value that the spec has since replaced, and whether that
// calls for a new node and is within the strategy's power to mend. A revert makes a node current again.
func (h *History) Judge(node Node, policy v1alpha1.UpdatePolicy, strategy v1alpha1.RollStrategy) (outdated, stale bool) {
	for path, edit := range h.firstMissed(node) {
		if h.Edits[edit].From[path] != h.Declared[path] {
			outdated = true
			stale = stale || Triggers(policy, path) && (strategy != v1alpha1.RollReimage || fields.Ignored(reimagedPaths, path))
		}
	}
	return outdated, stale
}

// firstMissed gives, by path, the index of the first edit that the node has not had.
func (h *History) firstMissed(node Node) map[string]int {
	missed := map[string]int{}
	for i, edit := range slices.Backward(h.Edits) {
		if !edit.Before.Includes(node) {
			continue
		}
		reimaged := slices.Contains(edit.Reimaged, node.ID)
		for path := range edit.From {
			if !reimaged || !fields.Ignored(reimagedPaths, path) {
				missed[path] = i
			}
		}
	}
	return missed
}

// prune forgets what no node's verdict rests on, which bounds the record however often the pool is edited.
func (h *History) prune(nodes []Node) {
	needed := make([]map[string]string, len(h.Edits))
	for _, node := range nodes {
		for path, i := range h.firstMissed(node) {
			if needed[i] == nil {
				needed[i] = map[string]string{}
			}
			needed[i][path] = h.Edits[i].From[path]
		}
	}
	var kept []Edit
	for i, edit := range h.Edits {
		if edit.Unlisted > 0 {
			kept = append(kept, edit)
		} else if needed[i] != nil {
			edit.From, edit.Reimaged = needed[i], ids(among(nodes, edit.Reimaged))
			slices.Sort(edit.Reimaged)
			kept = append(kept, edit)
		}
	}
	h.Edits = kept
}
