package controller

import (
	"container/list"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/internal/ack"
)

const (
	// laneWidth is how many workers of a kind and priority one account may occupy, so that a slow one cannot take them all.
	laneWidth = 8
	// maxParked is when a parked object tries again unasked: its wake-up may have gone astray, or its lane changed.
	maxParked = time.Minute
)

// lanes admits passes per account. Objects that find the lane full are parked, without a worker, in order of arrival.
type lanes struct {
	mu   sync.Mutex
	open map[laneName]*lane
}

type laneName struct {
	kind     Kind
	priority ack.Priority
	// The namespace stands in while the account is not known.
	account, namespace string
}

type lane struct {
	busy   int
	queue  list.List
	parked map[Ref]bool
	// called are on their way from the head of the queue. Anyone else joins its end, or objects
	// that follow a task would take every place while the called wait for a worker.
	called map[Ref]bool
}

func (o *Operator) laneOf(kind Kind, priority ack.Priority, cluster types.NamespacedName) laneName {
	if cloud := o.gatherer.Snapshot(cluster); cloud != nil {
		return laneName{kind: kind, priority: priority, account: cloud.Client().Account()}
	}
	return laneName{kind: kind, priority: priority, namespace: cluster.Namespace}
}

// enter takes a place in a lane, or parks the object until wake says that one is free.
func (l *lanes) enter(name laneName, ref Ref, wake func(Ref)) (leave func(), entered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[laneName]*lane{}
	}
	if l.open[name] == nil {
		l.open[name] = &lane{parked: map[Ref]bool{}, called: map[Ref]bool{}}
	}
	ln := l.open[name]
	called := ln.called[ref]
	delete(ln.called, ref)
	if ln.busy >= laneWidth || !called && ln.queue.Len() > 0 {
		if called {
			ln.queue.PushFront(ref)
		} else if !ln.parked[ref] {
			ln.queue.PushBack(ref)
		}
		ln.parked[ref] = true
		return nil, false
	}
	ln.busy++
	return func() {
		for _, next := range l.leave(name) {
			wake(next)
		}
	}, true
}

// leave frees a place and returns who should come next. The last to leave calls everyone,
// since an object that was called may have gone or moved to another lane.
func (l *lanes) leave(name laneName) []Ref {
	l.mu.Lock()
	defer l.mu.Unlock()
	ln := l.open[name]
	ln.busy--
	var next []Ref
	for ln.queue.Len() > 0 && (ln.busy == 0 || len(next) < laneWidth-ln.busy) {
		ref := ln.queue.Remove(ln.queue.Front()).(Ref) //nolint:forcetypeassert // the queue holds nothing else
		delete(ln.parked, ref)
		ln.called[ref] = true
		next = append(next, ref)
	}
	if ln.busy == 0 {
		delete(l.open, name)
	}
	return next
}
