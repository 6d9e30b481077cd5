package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// family is a gauge's description, with the label names that a prometheus.Desc does not give back.
type family struct {
	desc   *prometheus.Desc
	labels []string
}

func newFamily(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(name, help, labels, nil), labels}
}

// scrape emits gauges that share their label pairs. A scrape holds every series at once, and
// constant metrics, each with its own copy, take twice the memory.
type scrape struct {
	out   chan<- prometheus.Metric
	pairs map[[2]string]*dto.LabelPair
}

func (s scrape) gauge(f family, value float64, labels ...string) {
	pairs := make([]*dto.LabelPair, len(labels))
	for i, text := range labels {
		key := [2]string{f.labels[i], text}
		if s.pairs[key] == nil {
			s.pairs[key] = &dto.LabelPair{Name: new(f.labels[i]), Value: new(text)}
		}
		pairs[i] = s.pairs[key]
	}
	slices.SortFunc(pairs, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	s.out <- &sample{f.desc, pairs, value}
}

type sample struct {
	desc   *prometheus.Desc
	labels []*dto.LabelPair
	value  float64
}

func (s *sample) Desc() *prometheus.Desc { return s.desc }

func (s *sample) Write(metric *dto.Metric) error {
	metric.Label, metric.Gauge = s.labels, &dto.Gauge{Value: &s.value}
	return nil
}
