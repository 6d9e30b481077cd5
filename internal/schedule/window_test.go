package schedule

import (
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

func TestWindowsAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[v1alpha1.Window]string{
		"Fri:20:00-Mon:07:30":     "Fri:20:00-Mon:07:30",
		"FRI:20:00-mon:7:30":      "Fri:20:00-Mon:07:30",
		" Fri:20:00 - Mon:07:30 ": "Fri:20:00-Mon:07:30",
		"Sat:00:00-Sat:24:00":     "Sat:00:00-Sun:00:00",
		"Wed:15:30-Wed:14:30":     "Wed:15:30-Wed:14:30",
	} {
		if got, err := parseWindow(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestABadWindowIsRefusedWithAnExample(t *testing.T) {
	for _, text := range []v1alpha1.Window{
		"", "20:00-07:30", "Fri:20:00", "Friday:20:00-Monday:07:30", "Fri:25:00-Mon:07:30", "Fri:24:01-Mon:07:30",
		"Fri:20:60-Mon:07:30", "Fri:20:00–Mon:07:30", "Fri:20:00-Fri:20:00", "Fri:24:00-Sat:00:00", "Fri:20:00-Mon:07:30\n",
	} {
		if _, err := parseWindow(text); err == nil || !strings.HasSuffix(err.Error(), "such as "+windowExample) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParseWindow(f *testing.F) {
	for _, seed := range []string{windowExample, "sat:0:00 - SAT:24:00", "Mon:08:00-Mon:08:00", "Mon:24:30-Tue:01:00", "-", "周五:20:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, err := parseWindow(v1alpha1.Window(text))
		if err != nil {
			if !strings.HasSuffix(err.Error(), windowExample) {
				t.Fatalf("no example in %q", err)
			}
			return
		}
		if again, err := parseWindow(v1alpha1.Window(w.String())); err != nil || again != w {
			t.Fatalf("%q prints as %s, which reads as %v, %v", text, w, again, err)
		}
		if !w.contains(w.start) || w.contains(w.end) || !w.contains((w.end-time.Minute+week)%week) {
			t.Fatalf("%q has the wrong edges", text)
		}
	})
}

func FuzzParseCron(f *testing.F) {
	for _, seed := range []string{"0 3 * * Sun", "@weekly", "*/5 1-3 1,15 jan-jun ?", "0 0 30 2 *", "TZ=", "@every 1s", ", , , , ,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		times, err := parseCron(line)
		if err != nil {
			return
		}
		now := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)
		if next := (Task{zone: zone{time.UTC}, times: times}).Next(now); !next.After(now) {
			t.Fatalf("%q is next due at %v", line, next)
		}
	})
}
