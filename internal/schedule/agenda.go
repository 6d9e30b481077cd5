package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// EntryKind says what an entry of the agenda is about.
type EntryKind string

// The kinds of entry.
const (
	EntrySize       EntryKind = "Size"
	EntryTask       EntryKind = "Task"
	EntryDisruption EntryKind = "Disruption"
)

// Entry is one thing that the calendar will do.
type Entry struct {
	// At is in the calendar's time zone.
	At   time.Time
	Kind EntryKind
	What string
}

// String says what happens, without the time.
func (e Entry) String() string {
	if e.Kind == EntrySize {
		return e.What
	}
	return strings.ToLower(string(e.Kind)) + " " + e.What
}

// Standing lists what is in force at a time. It is empty without a schedule or an override.
func (s Sizing) Standing(t time.Time) []Entry {
	c := s.Calendar
	if c.Empty() && !t.Before(s.Override.Until) {
		return nil
	}
	entries := []Entry{{t.In(c.zone.Location), EntrySize, Describe(s.At(t))}}
	if c.Hold(t) != "" || !c.NextHoldChange(t).IsZero() {
		entries = append(entries, Entry{t.In(c.zone.Location), EntryDisruption, c.describeHold(t)})
	}
	return entries
}

func (c *Calendar) describeHold(t time.Time) string {
	if hold := c.Hold(t); hold != "" {
		return "held: " + hold
	}
	return "allowed"
}

// Agenda lists, in order, what happens after one time and up to another.
func (s Sizing) Agenda(after, until time.Time) []Entry {
	c := s.Calendar
	var entries []Entry
	add := func(at time.Time, kind EntryKind, what string) {
		entries = append(entries, Entry{at.In(c.zone.Location), kind, what})
	}
	for next := s.Next(after); next != nil && !next.At.After(until); next = s.Next(next.At.Time) {
		add(next.At.Time, EntrySize, Describe(next.SizeInForce))
	}
	for t := c.NextHoldChange(after); !t.IsZero() && !t.After(until); t = c.NextHoldChange(t) {
		add(t, EntryDisruption, c.describeHold(t))
	}
	for _, task := range c.tasks {
		for t := task.Next(after); t.After(after) && !t.After(until); t = task.Next(t) {
			add(t, EntryTask, task.String())
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries
}

// String says what the task does.
func (t Task) String() string {
	what := "roll every node"
	if t.Action == v1alpha1.TaskUpdateImage {
		what = "move to the newest image"
		if ptr.Deref(t.Roll, false) {
			what += " and roll"
		}
	}
	return fmt.Sprintf("%s: %s", t.Name, what)
}
