package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// Step is one write to ACK.
type Step struct {
	Request wire.Request
	// Summary says what it does, as in "set scalingGroup.desiredSize".
	Summary string
	// Changes identify what it should bring about. They are read back after its task.
	Changes []fields.Change
	Impact  Impact
	// Warning is told in an Event when ACK accepts the step.
	Warning *Note
	// Intent is set on a create, and must be stored before the call.
	Intent *v1alpha1.CreateIntent

	// chain is shared by steps that make sense only in order: one that is held back holds the rest.
	chain string
	// hold is why this step alone must wait.
	hold *Note
}

// Impact counts the existing or new nodes that a step touches.
type Impact struct {
	Added, Removed, Restarted, Replaced int32
}

// Key identifies a write across passes.
func (s Step) Key() string { return writeKey(s.Request.Action, sentValues(s.Changes)) }

func writeKey(action string, sent []v1alpha1.SentValue) string {
	parts := []string{action}
	for _, value := range sent {
		parts = append(parts, value.Path+"="+value.Digest)
	}
	return strings.Join(parts, " ")
}

func sentValues(changes []fields.Change) []v1alpha1.SentValue {
	var sent []v1alpha1.SentValue
	for _, c := range changes {
		sent = append(sent, v1alpha1.SentValue{Path: c.Path, Digest: c.Digest, Before: c.FoundDigest, Unreadable: c.Unreadable})
	}
	return sent
}

// carries reports whether a write held the value that the change wants.
func carries(sent []v1alpha1.SentValue, change fields.Change) bool {
	return slices.ContainsFunc(sent, func(v v1alpha1.SentValue) bool { return v.Path == change.Path && v.Digest == change.Digest })
}

func paths(changes []fields.Change) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Path
	}
	return names
}

func hasEffect(changes []fields.Change, effect fields.Effect) bool {
	return slices.ContainsFunc(changes, func(c fields.Change) bool { return c.Effect == effect })
}

// doing is the Reconciling reason while an action is under way.
func doing(action string) string {
	switch action {
	case wire.ActionCreateCluster, wire.ActionCreatePool:
		return v1alpha1.ReasonCreating
	case wire.ActionDeleteCluster, wire.ActionDeletePool:
		return v1alpha1.ReasonDeleting
	case wire.ActionUpgradeCluster, wire.ActionUpgradePool:
		return v1alpha1.ReasonUpgrading
	}
	return v1alpha1.ReasonUpdating
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// list joins names for a message, and counts those past the first ten.
func list(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
