package plan

import (
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

func (s *session) diffInputs() fields.Inputs {
	// The version is the planner's own to compare, so the diff would not know its path.
	ignore := slices.DeleteFunc(slices.Clone(s.Policy.IgnoreFields), func(entry string) bool { return fields.Ignored([]string{entry}, pathVersion) })
	inputs := fields.Inputs{Secrets: s.Secrets, Ignore: ignore, Applied: s.records.Applied, Owner: s.wantedMark()}
	if s.Managing() {
		inputs.Managed = s.status.ManagedPaths
	}
	return inputs
}

// review records a diff, reports what cannot be applied, and returns the changes that can.
func (s *session) review(diff fields.Diff) []fields.Change {
	s.plan.Changes = diff.Changes
	trouble := slices.Clone(s.MissingSecrets)
	for _, problem := range diff.Problems {
		trouble = append(trouble, Note{v1alpha1.ReasonInvalidSpec, problem.Message})
	}
	s.synced = &Note{v1alpha1.ReasonInSync, "The cloud matches the spec"}
	if len(diff.Changes) > 0 {
		s.synced = &Note{v1alpha1.ReasonDiffers, "The cloud differs in " + list(paths(diff.Changes))}
	} else if len(trouble) > 0 {
		s.synced = &trouble[0]
	}
	s.status.ManagedPaths = nil
	if !s.Managing() {
		return nil
	}
	s.status.ManagedPaths = diff.Managed
	if s.status.Task != nil || s.status.State == stateUpdating {
		// A write that is under way may yet fill a list that has been dropped since, and that looks empty now.
		s.status.ManagedPaths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(diff.Managed, s.Stored.ManagedPaths))))
	}
	s.blockAll(trouble)
	for key, note := range diff.Notes {
		if s.records.Applied[key] = note; note == "" {
			delete(s.records.Applied, key)
		}
	}

	var possible, impossible []fields.Change
	for _, change := range diff.Changes {
		if change.Call == fields.CreateOnly {
			impossible = append(impossible, change)
		} else {
			possible = append(possible, change)
		}
	}
	if len(impossible) > 0 {
		s.block(v1alpha1.ReasonCreateOnlyField, "ACK cannot change %s on an existing %s. "+
			"Set it back, add it to spec.ignoreFields, or declare a new %[2]s", list(paths(impossible)), s.Noun)
	}
	return possible
}

// creatable reports what stands in the way of a create, and notes the paths that it will manage.
func (s *session) creatable(problems []fields.Problem, managed []string) bool {
	s.blockAll(s.MissingSecrets)
	for _, problem := range problems {
		s.block(v1alpha1.ReasonInvalidSpec, "%s", problem.Message)
	}
	s.status.ManagedPaths = managed
	return len(problems) == 0 && len(s.MissingSecrets) == 0
}

func (s *session) blockAll(notes []Note) {
	for _, note := range notes {
		s.block(note.Reason, "%s", note.Message)
	}
}

// withChange adds a difference that the planner found itself, keeping the order by path.
func withChange(diff fields.Diff, change *fields.Change) fields.Diff {
	if change != nil {
		diff.Changes = append(diff.Changes, *change)
		slices.SortStableFunc(diff.Changes, func(a, b fields.Change) int { return strings.Compare(a.Path, b.Path) })
	}
	return diff
}

// releaseSteps takes the owner tag off a released resource.
func (s *session) releaseSteps(r Resource, untag func(fields.Inputs) []fields.Write) []Step {
	if r.Owner != Mark(s.OwnerID, s.Object) {
		if s.status.Ownership != "" {
			// This plan still counted the resource as the object's, so it takes one more to drop a stall that came of that.
			s.lookAgain(minFollow)
		}
		s.status.Ownership, s.othersTag = "", r.Owner != ""
		s.plan.Finished = s.Deleting()
		return nil
	}
	var steps []Step
	for _, write := range untag(fields.Inputs{Owner: new("")}) {
		steps = append(steps, Step{Request: write.Request, Changes: write.Changes, Summary: "remove the owner tag"})
	}
	return steps
}
