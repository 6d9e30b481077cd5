package roll_test

import (
	"errors"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/records"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// The tests inside the package cannot import records, which imports it. They get the real storage from here,
// so that every state that they reach has to pass the checks of a restored backup.
func init() {
	roll.Restore = func(object *v1alpha1.NodeRoll, progress roll.Progress, history roll.History, now time.Time) (roll.Progress, roll.History, error) {
		object, pool := object.DeepCopy(), &v1alpha1.NodePool{}
		set := records.Set{Progress: progress, Template: history}
		object.Annotations, pool.Annotations = records.Backup(object, set.Encode(object, "np-1")), records.Backup(pool, set.Encode(pool, "np-1"))
		ofRoll, ofPool := records.Read(object, "np-1", now), records.Read(pool, "np-1", now)
		return ofRoll.Progress, ofPool.Template, errors.Join(append(ofRoll.Rejected, ofPool.Rejected...)...)
	}
}
