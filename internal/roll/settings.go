package roll

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/drain"
)

// maxReimaged is the most nodes that ACK reimages at a time. A larger batch would only sit drained.
const maxReimaged = 10

// Settings are a roll's settings with the defaults filled in, as the API server fills them.
type Settings struct {
	Strategy                        v1alpha1.RollStrategy
	Drain                           v1alpha1.RollDrain
	OnFailure                       v1alpha1.RollOnFailure
	BatchPercent, MinHealthyPercent int
	GracePeriod, DrainTimeout       time.Duration
	RespectPDB, RespectDoNotDisrupt bool
	VerifyWorkloads                 bool
	Soak, DeregistrationDelay       time.Duration
}

// SettingsOf fills in the defaults, which a manifest read from a file lacks.
func SettingsOf(spec v1alpha1.RollSettings) Settings {
	return Settings{
		Strategy:            cmp.Or(spec.Strategy, v1alpha1.RollSurge),
		Drain:               cmp.Or(spec.Drain, v1alpha1.DrainEvict),
		OnFailure:           cmp.Or(spec.OnFailure, v1alpha1.OnFailureStop),
		BatchPercent:        int(ptr.Deref(spec.BatchSizePercentage, 20)),
		MinHealthyPercent:   int(ptr.Deref(spec.BatchMinHealthyPercentage, 50)),
		GracePeriod:         ptr.Deref(spec.GracePeriod, metav1.Duration{Duration: 15 * time.Minute}).Duration,
		DrainTimeout:        ptr.Deref(spec.DrainTimeout, metav1.Duration{Duration: 30 * time.Minute}).Duration,
		RespectPDB:          ptr.Deref(spec.RespectPDB, true),
		RespectDoNotDisrupt: ptr.Deref(spec.RespectDoNotDisrupt, true),
		VerifyWorkloads:     ptr.Deref(spec.VerifyWorkloads, true),
		Soak:                ptr.Deref(spec.Soak, metav1.Duration{}).Duration,
		DeregistrationDelay: ptr.Deref(spec.DeregistrationDelay, metav1.Duration{Duration: 30 * time.Second}).Duration,
	}
}

// Rules are what a roll's drains respect and wait for.
func (s Settings) Rules() drain.Rules {
	rules := drain.Rules{
		Budgets: s.RespectPDB, Markers: s.RespectDoNotDisrupt && s.Drain == v1alpha1.DrainEvict,
		GracePeriod: s.GracePeriod, Soak: s.Soak, DeregistrationDelay: s.DeregistrationDelay,
	}
	switch {
	case !s.VerifyWorkloads || s.Drain != v1alpha1.DrainEvict:
	case s.Strategy == v1alpha1.RollReimage:
		rules.Verify = drain.Afterwards
	default:
		rules.Verify = drain.BeforeRelease
	}
	return rules
}

// BatchSize is how many nodes a batch replaces in a pool of the given size.
func (s Settings) BatchSize(poolSize int) int {
	size := max(1, divideUp(poolSize*s.BatchPercent, 100))
	if s.Strategy == v1alpha1.RollReimage {
		return min(size, maxReimaged)
	}
	return size
}

// Batches is how many batches it takes to replace that many nodes of a pool of the given size.
func (s Settings) Batches(nodes, poolSize int) int { return divideUp(nodes, s.BatchSize(poolSize)) }

func (s Settings) healthyEnough(ready, of int) bool { return ready*100 >= of*s.MinHealthyPercent }

func divideUp(a, b int) int { return (a + b - 1) / b }
