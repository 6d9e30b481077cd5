package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// A mark is something that a drain, or a person, puts on a Node. Each is named by its key.
const (
	cordoned  = "unschedulable"
	steered   = v1alpha1.ReplacingTaint
	protected = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	excluded  = corev1.LabelNodeExcludeBalancers
)

// cutPrefix and the name of a pool say that a cut has cordoned a node.
const cutPrefix = "NodePool/"

// takeMarks strips a node of its marks, and of the annotations that say whose they are, and returns their keys.
func takeMarks(node *corev1.Node) (marks []string) {
	if node.Spec.Unschedulable {
		node.Spec.Unschedulable, marks = false, append(marks, cordoned)
	}
	if i := slices.Index(node.Spec.Taints, corev1.Taint{Key: steered, Effect: corev1.TaintEffectPreferNoSchedule}); i >= 0 {
		node.Spec.Taints, marks = slices.Delete(node.Spec.Taints, i, i+1), append(marks, steered)
	}
	if _, has := node.Labels[excluded]; has {
		delete(node.Labels, excluded)
		marks = append(marks, excluded)
	}
	for _, key := range []string{protected, v1alpha1.CordonedByAnnotation, v1alpha1.MarksAnnotation} {
		if _, has := node.Annotations[key]; has {
			delete(node.Annotations, key)
			marks = append(marks, key)
		}
	}
	return marks
}

func marksOf(node *corev1.Node) []string { return takeMarks(node.DeepCopy()) }

func except(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(key string) bool { return slices.Contains(others, key) })
}

// errStale is for a patch that the API server will refuse, since the Node has changed.
var errStale = errors.New("the patch is of an earlier version")

// marksMoved says what a patch does to a node. It may do nothing but add and remove marks.
func marksMoved(node *corev1.Node, patch []byte) (gained, lost []string, err error) {
	var after corev1.Node
	text, err := json.Marshal(node)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err := errors.Join(err, json.Unmarshal(text, &after)); err != nil {
		return nil, nil, err
	}
	if after.ResourceVersion != node.ResourceVersion {
		return nil, nil, errStale
	}
	before := node.DeepCopy()
	had, has := takeMarks(before), takeMarks(&after)
	gained, lost = except(has, had), except(had, has)
	after.ManagedFields = before.ManagedFields
	switch {
	case !equality.Semantic.DeepEqual(before, &after):
		err = fmt.Errorf("it changes more of %s than its marks: %s", node.Name, patch)
	case slices.Contains(lost, cordoned) && !slices.Contains(had, v1alpha1.CordonedByAnnotation):
		err = fmt.Errorf("it uncordons %s, which no drain has cordoned", node.Name)
	}
	return gained, lost, err
}
