package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/oncall"
)

const (
	// maxMark is the longest tag value that ACK takes.
	maxMark = 128
	// createWindow is how long a resource may stay invisible after the call that made it.
	createWindow = 2 * time.Minute
)

// Mark is the value of an object's owner tag. It has no UID, so a restored object finds its resource again.
func Mark(ownerID string, object metav1.Object) string {
	mark := ownerID + "/" + object.GetNamespace() + "/" + object.GetName()
	if len(mark) <= maxMark {
		return mark
	}
	suffix := "/" + shortHash(mark)
	return mark[:maxMark-len(suffix)] + suffix
}

// Resource is a cluster or pool, as far as ownership needs it.
type Resource struct {
	ID, Name, Owner string
	Created         time.Time
	// Untaggable means that it would show no owner tag even if it were ours. It counts only with no Owner.
	Untaggable bool
	// TagsToCome means that ACK is still making it, and shows its tags only afterwards.
	TagsToCome bool
}

// PoolResource views a pool as a Resource, for an object with the given spec.
func PoolResource(spec v1alpha1.NodePoolSpec, pool wire.NodePool) Resource {
	owner := fields.PoolOwner(pool)
	return Resource{
		ID: pool.Info.NodePoolID, Name: ptr.Deref(pool.Info.Name, ""), Owner: owner,
		Created:    wire.ParseTime(pool.Info.Created),
		Untaggable: owner == "" && !fields.PoolOwnerFits(fields.PoolWant{Settings: spec.PoolSettings}, &pool),
	}
}

// ClusterResource views a cluster as a Resource, for an object with the given spec.
func ClusterResource(spec v1alpha1.ManagedClusterSpec, cluster wire.Cluster) Resource {
	owner := fields.ClusterOwner(cluster)
	return Resource{
		ID: cluster.ClusterID, Name: ptr.Deref(cluster.Name, ""), Owner: owner,
		Created:    wire.ParseTime(cluster.Created),
		Untaggable: owner == "" && (tagsHidden(cluster) || !fields.ClusterOwnerFits(fields.ClusterWant{Settings: spec.ClusterSettings}, &cluster)),
		TagsToCome: cluster.State == stateInitial,
	}
}

// tagsHidden reports whether ACK may not be showing a cluster's tags yet.
func tagsHidden(cluster wire.Cluster) bool {
	return len(cluster.Tags) == 0 && (cluster.State == stateInitial || cluster.State == stateFailed)
}

// Search finds the object's resource among those listed. Failing that, it returns one that is in the way of
// a create: it has the name, or the object asks to take it over and has another name.
func (s Subject) Search(ownerID string, listed []Resource) (match, clash *Resource) {
	mark := Mark(ownerID, s.Object)
	first := func(test func(Resource) bool) *Resource {
		if i := slices.IndexFunc(listed, test); i >= 0 {
			return &listed[i]
		}
		return nil
	}
	if match = first(func(r Resource) bool { return r.Owner == mark }); match != nil {
		return match, nil
	}
	if match = first(func(r Resource) bool {
		return s.fulfilsIntent(r) || s.SpecID == "" && r.Name == s.Name && s.takesOver(r)
	}); match != nil {
		return match, nil
	}
	return nil, cmp.Or(first(func(r Resource) bool { return r.Name == s.Name }), first(s.takesOver))
}

// fulfilsIntent reports whether a resource that cannot show a tag is the one we asked for.
func (s Subject) fulfilsIntent(r Resource) bool {
	intent := s.Stored.CreateIntent
	return intent != nil && r.Owner == "" && r.Untaggable && r.Name == intent.Name &&
		!r.Created.Before(intent.At.Truncate(time.Second))
}

func (s Subject) takesOver(r Resource) bool {
	return !s.Guest && r.Owner != "" && oncall.TakeOver(s.Object) == r.Owner
}

func (s Subject) adopts(r Resource) bool { return !s.Guest && s.SpecID == r.ID }

// Outranks reports whether this object has the better claim to an untagged resource that both name.
func (s Subject) Outranks(other Subject) bool {
	if !s.Managing() {
		return false
	}
	if holds, otherHolds := s.Stored.Ownership != "", other.Stored.Ownership != ""; holds != otherHolds {
		return holds
	}
	if born, otherBorn := s.Object.GetCreationTimestamp(), other.Object.GetCreationTimestamp(); !born.Equal(&otherBorn) {
		return born.Before(&otherBorn)
	}
	return s.Object.GetNamespace()+"/"+s.Object.GetName() < other.Object.GetNamespace()+"/"+other.Object.GetName()
}

// claim ties the object to the resource, or reports the conflict. It returns whether to go on.
func (s *session) claim(r Resource) bool {
	if !s.own(r) {
		return false
	}
	s.claimed = true
	if s.SpecID != "" && s.SpecID != r.ID && !s.Deleting() {
		// The rest of the spec may be meant for the other resource too, so none of it is applied.
		s.pause("the pool's spec.nodePoolID names another pool")
		s.block(v1alpha1.ReasonIDMismatch, "spec.%[1]s is %[2]s, but this object has the %[3]s %[4]s. Nothing is written to either. "+
			"Set spec.%[1]s to %[4]s or remove it, and declare the other %[3]s in a new object", s.IDField, s.SpecID, s.Noun, r.ID)
	}
	return true
}

// own records the resource as the object's, if it is.
func (s *session) own(r Resource) bool {
	if *s.statusID != "" && *s.statusID != r.ID {
		s.forgetResource()
	}
	*s.statusID = r.ID
	ours := r.Owner == Mark(s.OwnerID, s.Object)
	switch {
	case !s.Managing():
		s.status.CreateIntent = nil
		if ours {
			s.status.Ownership = v1alpha1.OwnershipTag
		}
		return true
	case ours:
		s.records.TakenOver.Done = s.records.TakenOver.From != ""
	case s.takesOver(r) && s.records.TakenOver.Done:
		// Otherwise two objects that name each other would resize the resource in turn for ever.
		s.conflict("The %s %s was taken back by %s, and the annotation %s works only once. Remove that annotation. "+
			"If the other owner is gone, set it again when this message has changed", s.Noun, r.ID, r.Owner, v1alpha1.TakeOverAnnotation)
		return false
	case s.takesOver(r):
		s.records.TakenOver.From = r.Owner
	case r.Owner == "" && s.Rival != "":
		s.conflict("The %s %s is already declared by %s", s.Noun, r.ID, s.Rival)
		return false
	case r.Owner == "" && (s.adopts(r) || s.status.Ownership != ""):
	case s.fulfilsIntent(r):
		if r.TagsToCome {
			return true // ours until its tags show; the intent stays as the only evidence
		}
	default:
		// A copy that came with the status of its original has to look for a resource of its own.
		copied := s.statusRestored() && strings.HasPrefix(r.Owner, s.OwnerID+"/")
		if !s.adopts(r) && (r.Owner == "" || copied) {
			s.forgetResource()
		}
		s.conflictWith(r)
		return false
	}
	s.status.Ownership = v1alpha1.OwnershipTag
	if r.Owner == "" && r.Untaggable && s.status.State != stateInitial {
		s.status.Ownership = v1alpha1.OwnershipRecordedID
	}
	if intent := s.status.CreateIntent; intent != nil {
		s.remember(intent.Sent)
		s.status.CreateIntent = nil
	}
	return true
}

func (s *session) conflictWith(r Resource) {
	switch {
	case s.Guest && *s.statusID == r.ID:
		s.conflict("The pool %s now has another owner's tag, and a pool outside its cluster's namespace cannot take it over. "+
			"Ask the cluster's owners to restore the owner id or to take the pool over", r.ID)
	case s.Guest:
		s.conflict("A pool named %q already exists in the cluster and is not this object's. Choose another spec.name", r.Name)
	case s.takesOver(r):
		s.conflict("The %s %s has the owner tag that the annotation %s names, but is named %q. Set spec.%s to %[2]s to take it over, "+
			"or remove the annotation to create a new %[1]s", s.Noun, r.ID, v1alpha1.TakeOverAnnotation, r.Name, s.IDField)
	case r.Owner == "":
		s.conflict("The %s %s is already named %q and has no owner tag. Set spec.%s to adopt it, or choose another spec.name",
			s.Noun, r.ID, r.Name, s.IDField)
	default:
		var mistake string
		if s.adopts(r) {
			mistake = fmt.Sprintf(". If you meant another %s, correct spec.%s", s.Noun, s.IDField)
		}
		s.conflict("The %s %s (%q) is owned by %s. If that owner is gone, set the annotation %s to that value%s",
			s.Noun, r.ID, r.Name, r.Owner, v1alpha1.TakeOverAnnotation, mistake)
	}
}

func (s *session) conflict(format string, args ...any) {
	s.status.Ownership, s.status.Task, s.status.CreateIntent = "", nil, nil
	s.plan.Finished = s.Deleting()
	// It goes first, since that gives the conditions their reason, and admission reads it there.
	s.plan.Blockers = slices.Insert(s.plan.Blockers, 0, Note{v1alpha1.ReasonConflict, fmt.Sprintf(format, args...)})
	s.lookAgain(s.Poll)
}

// wantedMark is what the owner tag should be; nil leaves it alone.
func (s *session) wantedMark() *string {
	if !s.Managing() {
		return nil
	}
	return new(Mark(s.OwnerID, s.Object))
}

// absent handles a resource that is proven gone or was never found, and reports whether to create it.
func (s *session) absent(recreate bool) bool {
	s.status.State = ""
	s.synced = &Note{v1alpha1.ReasonDiffers, "The " + s.Noun + " does not exist"}
	intent := s.status.CreateIntent
	if intent != nil && s.Task.Running() && s.status.Task != nil {
		s.followTask()
		return false
	}
	deletedByUs := s.status.Task != nil && doing(s.status.Task.Action) == v1alpha1.ReasonDeleting
	if s.status.Task != nil && s.Task.Failed() {
		s.taskFailed()
	}
	s.status.Task = nil

	switch {
	case intent != nil && s.Now.Sub(intent.At.Time) < createWindow:
		s.watch(v1alpha1.ReasonConfirmingCreate, "Looking for the %s %q, because a create call may have reached ACK%s",
			s.Noun, intent.Name, s.lastSetback())
	case s.Deleting():
		s.plan.Finished = true
	case s.SpecID != "" && s.SpecID != s.ID() && s.Guest:
		s.forgetResource()
		s.block(v1alpha1.ReasonNamespaceNotAllowed, "A pool outside its cluster's namespace cannot adopt. Remove spec.nodePoolID")
	case s.SpecID != "" && s.SpecID != s.ID():
		// Its own resource is proven gone, which frees the object for the one that the spec names.
		s.forgetResource()
		s.wait(v1alpha1.ReasonUpdating, "Looking for the %s %s", s.Noun, s.SpecID)
		s.lookAgain(minFollow)
	case s.ID() != "" && (s.SpecID != "" || !recreate && intent == nil || !s.Managing()):
		s.block(v1alpha1.ReasonNotFound, "ACK has no %s %s. Check the id, region and account; "+
			"if it is gone for good, delete this object and declare a new one", s.Noun, s.ID())
	case !s.Managing():
		s.block(v1alpha1.ReasonNotFound, "There is no %s to observe. Set spec.%s", s.Noun, s.IDField)
	case s.Clash != nil:
		s.forgetResource()
		s.conflictWith(*s.Clash)
	default:
		if *s.statusID != "" && !deletedByUs {
			s.tell(true, "Vanished", "The %s %s no longer exists and will be created again", s.Noun, *s.statusID)
		}
		s.forgetResource()
		return true
	}
	return false
}

// createStep wraps a create request with the intent that makes it safe to lose the reply.
func (s *session) createStep(request wire.Request, unreadable []fields.Change) Step {
	return Step{
		Request: request,
		Summary: "create the " + s.Noun + " " + s.Name,
		Intent:  &v1alpha1.CreateIntent{Name: s.Name, At: metav1.NewMicroTime(s.Now), Sent: sentValues(unreadable)},
	}
}
