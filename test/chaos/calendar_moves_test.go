package chaos

import (
	"slices"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// drawStretch begins a little before or after now, or for sure before it.
func (s *storm) drawStretch(begun bool) stretches {
	minutes := s.dice.IntN(8) - 3
	if begun {
		minutes = -3
	}
	from := s.Clock.Now().Truncate(time.Minute).Add(time.Duration(minutes) * time.Minute)
	to := from.Add(time.Duration(8+s.dice.IntN(20)) * time.Minute)
	s.edges = append(s.edges, from, to)
	return stretches{{from, to}}
}

// drawHold declares a freeze or disruption windows. The last window stays open for the rest of the storm.
func (s *storm) drawHold(c *calendar, begun bool) {
	held := s.drawStretch(begun)[0]
	if s.dice.IntN(2) == 0 {
		c.freezes = stretches{held}
	} else {
		c.windows = stretches{{held.from.Add(-time.Hour), held.from}, {held.to, held.to.Add(96 * time.Hour)}}
	}
}

// editCalendar changes the schedule of a pool or of its cluster.
func (s *storm) editCalendar(pool *poolWish, edit func(*calendar)) {
	if s.dice.IntN(2) == 0 && !pool.prepaid {
		edit(&pool.calendar)
		s.apply(pool)
	} else {
		edit(&s.cluster.calendar)
		s.applyCluster()
	}
	for _, pool := range s.pools {
		pool.rolled = pool.rolled || len(pool.calendar.rolls)+len(s.cluster.calendar.rolls) > 0
	}
}

func (s *storm) schedule(pool *poolWish) {
	s.editCalendar(pool, func(c *calendar) {
		switch s.dice.IntN(10) {
		case 0, 1:
			c.shutdown = s.drawStretch(false)
		case 2, 3:
			c.sized, c.size = s.drawStretch(false), 1+s.dice.IntN(5)
		case 4, 5, 6:
			s.drawHold(c, false)
		case 7, 8:
			c.rolls = []time.Time{s.Clock.Now().Truncate(time.Minute).Add(time.Duration(1+s.dice.IntN(3)) * time.Minute)}
			s.edges = append(s.edges, c.rolls[0])
		default:
			*c = pick(s.dice, calendar{}, calendar{shutdown: stretches{}, sized: stretches{}, windows: stretches{}})
		}
	})
}

// hold begins a freeze, or closes the window, at once.
func (s *storm) hold(pool *poolWish) {
	s.editCalendar(pool, func(c *calendar) { s.drawHold(c, true) })
}

func (s *storm) setOverride(pool *poolWish, size int) {
	s.reviewRoom()
	pool.override = override{size, s.Clock.Now().Truncate(time.Second).Add(time.Duration(2+s.dice.IntN(10)) * time.Minute)}
	s.edges = append(s.edges, pool.override.until)
	s.note("override %s: %s", pool.name, pool.override.annotation())
	s.Annotate(s.Pool(pool.key()), v1alpha1.OverrideAnnotation, pool.override.annotation())
}

func (s *storm) overrideOrClear(pool *poolWish) {
	if size := s.dice.IntN(7); size%2 == 0 || pool.override.until.IsZero() {
		s.setOverride(pool, size)
		return
	}
	s.note("clear the override of %s", pool.name)
	pool.override = override{}
	s.Annotate(s.Pool(pool.key()), v1alpha1.OverrideAnnotation, "")
}

// crossEdge jumps to just before or after the next edge of any calendar.
func (s *storm) crossEdge() {
	offset := pick(s.dice, -10*time.Second, time.Second, 2*landing)
	if s.edges = slices.DeleteFunc(s.edges, s.Clock.Now().After); len(s.edges) > 0 {
		s.jumpTo(slices.MinFunc(s.edges, time.Time.Compare).Add(offset))
	}
}

// jumpTo moves the clock while the operator stands still.
func (s *storm) jumpTo(t time.Time) {
	if t.After(s.Clock.Now()) {
		s.reviewRoom()
		s.note("the clock jumps to %s", t.In(shanghai).Format("Mon:15:04:05"))
		s.Clock.SetTime(t)
		s.excuseOpenBatches()
	}
}
