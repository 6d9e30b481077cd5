package controller

import (
	"slices"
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
	// The namespace is used while the account is not known.
	account, namespace string
}

type lane struct {
	busy   int
	parked []Ref
	// woken holds objects that were given a free slot and have not run yet. Any other object queues behind
	// the parked ones, or those that poll a task would take every slot first.
	woken map[Ref]bool
}

func (o *Operator) laneOf(kind Kind, priority ack.Priority, cluster types.NamespacedName) laneName {
	if cloud := o.gatherer.Snapshot(cluster); cloud != nil {
		return laneName{kind: kind, priority: priority, account: cloud.Client().Account()}
	}
	return laneName{kind: kind, priority: priority, namespace: cluster.Namespace}
}

// enter takes a slot in a lane, or parks the object until wake says that one is free.
func (l *lanes) enter(name laneName, ref Ref, wake func(Ref)) (leave func(), entered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[laneName]*lane{}
	}
	if l.open[name] == nil {
		l.open[name] = &lane{woken: map[Ref]bool{}}
	}
	ln := l.open[name]
	woken := ln.woken[ref]
	delete(ln.woken, ref)
	if ln.busy >= laneWidth || !woken && len(ln.parked) > 0 {
		if woken {
			ln.parked = slices.Insert(ln.parked, 0, ref)
		} else if !slices.Contains(ln.parked, ref) {
			ln.parked = append(ln.parked, ref)
		}
		return nil, false
	}
	ln.busy++
	return func() {
		for _, next := range l.leave(name) {
			wake(next)
		}
	}, true
}

// leave frees a slot and returns who should come next. The last to leave wakes everyone,
// since an object that was woken may have gone or moved to another lane.
func (l *lanes) leave(name laneName) []Ref {
	l.mu.Lock()
	defer l.mu.Unlock()
	ln := l.open[name]
	ln.busy--
	if ln.busy == 0 {
		delete(l.open, name)
		return ln.parked
	}
	next := ln.parked[:min(len(ln.parked), laneWidth-ln.busy)]
	ln.parked = ln.parked[len(next):]
	for _, ref := range next {
		ln.woken[ref] = true
	}
	return next
}
