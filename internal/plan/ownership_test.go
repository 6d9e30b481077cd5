package plan

import (
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

func TestWhoOwnsAPool(t *testing.T) {
	const tag, create = "[set " + fields.OwnerPath + "]; Updating", "[create the pool web]; Creating"
	adopts, guest := spec("{nodePoolID: np1}"), spec("{clusterRef: {namespace: platform}}")
	takesOver, released := annotated(v1alpha1.TakeOverAnnotation, "them/ns/web"), annotated(v1alpha1.ReleaseAnnotation, "true")
	rival := func(s *scene) { s.Rival = "ns/other" }
	clash := func(s *scene) { s.Clash = &Resource{ID: "np2", Name: "web"} }
	lostReply := answered(&wire.Error{Class: wire.Transient})
	cases{
		"its own":                         {when(), "Ready"},
		"its own, restored from Git":      {when(unseen), "Ready"},
		"its own, with the tag removed":   {when(owner("")), tag},
		"an untagged one that it adopts":  {when(unseen, adopts, owner("")), tag},
		"one that another adopted first":  {when(unseen, adopts, owner(""), rival), "Conflict"},
		"a guest adopts nothing":          {when(unseen, adopts, guest, owner("")), "Conflict"},
		"another installation's":          {when(owner("them/ns/web"), size(1)), "Conflict"},
		"the same, taken over":            {when(unseen, owner("them/ns/web"), takesOver), tag},
		"a guest takes nothing over":      {when(unseen, owner("them/ns/web"), takesOver, guest), "Conflict"},
		"a take-over works once":          {when(owner("them/ns/web"), takesOver, saved, owner("us/ns/web"), saved, owner("them/ns/web")), "Conflict"},
		"another's, only observed":        {when(unseen, adopts, owner("them/ns/web"), spec("{mode: Observe}"), size(1)), "Observing"},
		"the spec names another":          {when(spec("{nodePoolID: np2}"), size(4)), "set the size to 4; IDMismatch"},
		"released":                        {when(released, size(1)), "[remove the owner tag]; Updating"},
		"released, with the tag off":      {when(released, owner(""), size(1)), "Released"},
		"a new one":                       {when(unseen, gone), create},
		"a new one whose name is taken":   {when(unseen, gone, clash), "Conflict"},
		"its own has vanished":            {when(gone), create},
		"an adopted one has vanished":     {when(adopts, gone), "NotFound"},
		"nothing to observe":              {when(unseen, gone, spec("{mode: Observe}")), "NotFound"},
		"a create that may have landed":   {when(unseen, gone, lostReply, after(createWindow-time.Second)), "ConfirmingCreate"},
		"a create that is proven not to":  {when(unseen, gone, lostReply, after(createWindow)), "[create the pool web]; CloudUnavailable"},
		"a new one in a doubtful cluster": {when(unseen, gone, cluster(`status: {conditions: [{type: Stalled, status: "True", reason: Conflict}]}`)), "create the pool web; ClusterStalled"},
	}.checkPools(t)
}

func TestWhoOwnsACluster(t *testing.T) {
	adopts := cluster(`{spec: {clusterID: c1}, status: {clusterID: "", ownership: ""}}`)
	cases{
		"its own":                        {when(), "Ready"},
		"another installation's":         {when(clusterCloud("tags: [" + ownerTag("them/ns/prod") + "]")), "Conflict"},
		"an untagged one that it adopts": {when(adopts, clusterCloud("tags: []")), "[set " + fields.OwnerPath + "]; Updating"},
		"while its pools are in another": {when(adopts, clusterCloud("tags: []"), func(s *scene) { s.cluster.PoolsIn = "c2" }), "Conflict"},
		"its own has vanished":           {when(func(s *scene) { s.cluster.Found = nil }), "NotFound"},
	}.checkClusters(t)
}
