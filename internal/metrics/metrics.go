// Package metrics exports what the operator does and what its objects report.
package metrics

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/version"
)

// Metrics counts what happens. What can be read off the objects is left to Objects.
type Metrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
	waited   prometheus.Histogram
	drift    *prometheus.CounterVec
	tasks    *prometheus.CounterVec
}

// New registers the metrics.
func New(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	with.NewGauge(prometheus.GaugeOpts{
		Name: "poolkeeper_build_info", Help: "Always 1; the label has the version.", ConstLabels: prometheus.Labels{"version": version.Version},
	}).Set(1)
	buckets := []float64{0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}
	return &Metrics{
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "poolkeeper_ack_requests_total", Help: "Calls to Alibaba Cloud.",
		}, []string{"action", "outcome"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "poolkeeper_ack_request_duration_seconds", Help: "Time that calls spent on the network.", Buckets: buckets,
		}, []string{"action"}),
		waited: with.NewHistogram(prometheus.HistogramOpts{
			Name: "poolkeeper_ack_rate_limit_wait_seconds", Help: "Time that calls waited for the client's own rate limit.", Buckets: buckets,
		}),
		drift: with.NewCounterVec(prometheus.CounterOpts{
			Name: "poolkeeper_drift_corrections_total", Help: "Writes that undid a change made outside the spec.",
		}, []string{"kind", "namespace", "name"}),
		tasks: with.NewCounterVec(prometheus.CounterOpts{
			Name: "poolkeeper_tasks_total", Help: "ACK tasks that the operator started and saw end.",
		}, []string{"action", "outcome"}),
	}
}

// Call counts one call to Alibaba Cloud.
func (m *Metrics) Call(call ack.Call) {
	m.requests.WithLabelValues(call.Action, cmp.Or(string(call.Class), "success")).Inc()
	m.duration.WithLabelValues(call.Action).Observe(call.Duration.Seconds())
	m.waited.Observe(call.Waited.Seconds())
}

// DriftCorrected counts one write that undid an outside change.
func (m *Metrics) DriftCorrected(kind string, key types.NamespacedName) {
	m.drift.WithLabelValues(kind, key.Namespace, key.Name).Inc()
}

// TaskEnded counts one task.
func (m *Metrics) TaskEnded(action string, failed bool) {
	outcome := "success"
	if failed {
		outcome = "failed"
	}
	m.tasks.WithLabelValues(action, outcome).Inc()
}

// Forget drops the series of an object that is gone.
func (m *Metrics) Forget(kind string, key types.NamespacedName) {
	m.drift.DeleteLabelValues(kind, key.Namespace, key.Name)
}
