package schedule

import (
	"fmt"
	"time"
	_ "time/tzdata" // the operator's image has no zone files
)

// zone converts between instants and readings of a local clock. A reading is a time.Time in UTC, where
// every day has 24 hours. This clock never runs backwards: it stands still while an hour is repeated.
// So whatever is set for a repeated time happens once, and for a skipped time, when the clock jumps.
type zone struct{ *time.Location }

func loadZone(name string) (zone, error) {
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return zone{time.UTC}, fmt.Errorf("%q is not an IANA time zone; write one such as Asia/Shanghai", name)
	}
	return zone{location}, nil
}

func (z zone) offset(t time.Time) time.Duration {
	_, seconds := t.In(z.Location).Zone()
	return time.Duration(seconds) * time.Second
}

func (z zone) lastChange(t time.Time) time.Time {
	start, _ := t.In(z.Location).ZoneBounds()
	return start
}

// reading is the latest time that the clock has shown by t.
func (z zone) reading(t time.Time) time.Time {
	shown := t.UTC().Add(z.offset(t))
	if z.instant(shown).Before(t) {
		return z.reading(z.lastChange(t).Add(-time.Nanosecond))
	}
	return shown
}

// instant is when the clock first reaches a reading.
func (z zone) instant(reading time.Time) time.Time {
	before, after := z.offset(reading.Add(-day)), z.offset(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if t := reading.Add(-offset); z.offset(t) == offset {
			return t.In(z.Location)
		}
	}
	return z.lastChange(reading.Add(-before))
}

// Earliest is the first of some times, where the zero time means never.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
