package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	windowExample = "Fri:20:00-Mon:07:30"
	edgePattern   = ` *(sun|mon|tue|wed|thu|fri|sat):([01]?[0-9]|2[0-4]):([0-5][0-9]) *`
)

var (
	dayNames      = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	windowPattern = regexp.MustCompile(`^` + edgePattern + `-` + edgePattern + `$`)
)

// window is a part of the week. Both edges count from Sunday 00:00, and an end before the start wraps.
type window struct{ start, end time.Duration }

func parseWindow(text v1alpha1.Window) (window, error) {
	if match := windowPattern.FindStringSubmatch(strings.ToLower(string(text))); match != nil {
		start, startOK := parseEdge(match[1], match[2], match[3])
		end, endOK := parseEdge(match[4], match[5], match[6])
		if startOK && endOK {
			if start == end {
				return window{}, fmt.Errorf("%q ends when it starts; write a window such as %s", text, windowExample)
			}
			return window{start, end}, nil
		}
	}
	return window{}, fmt.Errorf("%q is not a weekly window; write one such as %s", text, windowExample)
}

func parseEdge(dayName, hour, minute string) (time.Duration, bool) {
	hours, _ := strconv.Atoi(hour) // the pattern admits only digits
	minutes, _ := strconv.Atoi(minute)
	clock := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	return (time.Duration(slices.Index(dayNames, dayName))*day + clock) % week, clock <= day
}

func (w window) String() string {
	sunday := time.Date(2023, time.January, 1, 0, 0, 0, 0, time.UTC)
	return sunday.Add(w.start).Format("Mon:15:04") + "-" + sunday.Add(w.end).Format("Mon:15:04")
}

// ahead is the way forward through the week from one point to another.
func ahead(from, to time.Duration) time.Duration { return (to - from + week) % week }

func (w window) contains(point time.Duration) bool {
	return ahead(w.start, point) < ahead(w.start, w.end)
}

func (w window) overlaps(other window) bool {
	return w.contains(other.start) || other.contains(w.start)
}

func pointInWeek(reading time.Time) time.Duration {
	return time.Duration(reading.Weekday())*day + reading.Sub(reading.Truncate(day))
}

// windows is the union of some windows.
type windows []window

func (ws windows) contain(z zone, t time.Time) bool {
	point := pointInWeek(z.reading(t))
	return slices.ContainsFunc(ws, func(w window) bool { return w.contains(point) })
}

// nextEdge is the first start or end after t, or the zero time when there are no windows.
func (ws windows) nextEdge(z zone, t time.Time) time.Time {
	if len(ws) == 0 {
		return time.Time{}
	}
	from := z.reading(t).Add(time.Nanosecond)
	point, wait := pointInWeek(from), week
	for _, w := range ws {
		wait = min(wait, ahead(point, w.start), ahead(point, w.end))
	}
	return z.instant(from.Add(wait))
}
