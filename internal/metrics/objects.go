package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

const listTimeout = 5 * time.Second

var (
	condition = prometheus.NewDesc("poolkeeper_condition", "1 for each condition's current status and reason.",
		[]string{"kind", "namespace", "name", "type", "status", "reason"}, nil)
	taskAge = prometheus.NewDesc("poolkeeper_task_age_seconds", "Age of the ACK task that an object is waiting for.",
		[]string{"kind", "namespace", "name", "action"}, nil)
	sweepAge = prometheus.NewDesc("poolkeeper_sweep_age_seconds", "Time since a cluster and its pool list were last read.",
		[]string{"namespace", "name"}, nil)
	poolNodes = prometheus.NewDesc("poolkeeper_nodepool_nodes", "A pool's nodes by state. The states overlap.",
		[]string{"namespace", "name", "state"}, nil)
	rollNodes = prometheus.NewDesc("poolkeeper_roll_nodes", "A roll's total, replaced and blocked nodes.",
		[]string{"namespace", "name", "pool", "state"}, nil)
)

// Objects reads gauges off the cached objects at each scrape, so a series goes away with its object.
type Objects struct {
	Cache   client.Reader
	Clock   clock.PassiveClock
	SweptAt func(cluster types.NamespacedName) time.Time
}

// Describe implements prometheus.Collector.
func (Objects) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{condition, taskAge, sweepAge, poolNodes, rollNodes} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (o Objects) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	var clusters v1alpha1.ManagedClusterList
	var pools v1alpha1.NodePoolList
	var rolls v1alpha1.NodeRollList
	for _, list := range []client.ObjectList{&clusters, &pools, &rolls} {
		if err := o.Cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			out <- prometheus.NewInvalidMetric(condition, err)
			return
		}
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		o.resource(out, "ManagedCluster", cluster, cluster.Status.ResourceStatus)
		if at := o.SweptAt(client.ObjectKeyFromObject(cluster)); !at.IsZero() {
			out <- gauge(sweepAge, o.Clock.Since(at).Seconds(), cluster.Namespace, cluster.Name)
		}
	}
	for i := range pools.Items {
		pool := &pools.Items[i]
		o.resource(out, "NodePool", pool, pool.Status.ResourceStatus)
		for state, count := range nodeCounts(&pool.Status) {
			if count != nil {
				out <- gauge(poolNodes, float64(*count), pool.Namespace, pool.Name, state)
			}
		}
	}
	for i := range rolls.Items {
		roll, status := &rolls.Items[i], &rolls.Items[i].Status
		conditions(out, "NodeRoll", roll, status.Conditions)
		for state, count := range map[string]int32{"total": status.TotalNodes, "replaced": status.ReplacedNodes, "blocked": status.BlockedNodes} {
			out <- gauge(rollNodes, float64(count), roll.Namespace, roll.Name, roll.Spec.NodePoolRef.Name, state)
		}
	}
}

func nodeCounts(s *v1alpha1.NodePoolStatus) map[string]*int32 {
	return map[string]*int32{
		"desired": s.DesiredNodes, "total": s.TotalNodes, "ready": s.ReadyNodes, "healthy": s.HealthyNodes, "serving": s.ServingNodes,
		"initial": s.InitialNodes, "failed": s.FailedNodes, "offline": s.OfflineNodes, "removing": s.RemovingNodes, "outdated": s.OutdatedNodes,
	}
}

func (o Objects) resource(out chan<- prometheus.Metric, kind string, object metav1.Object, status v1alpha1.ResourceStatus) {
	conditions(out, kind, object, status.Conditions)
	if task := status.Task; task != nil {
		out <- gauge(taskAge, o.Clock.Since(task.StartedAt.Time).Seconds(), kind, object.GetNamespace(), object.GetName(), task.Action)
	}
}

func conditions(out chan<- prometheus.Metric, kind string, object metav1.Object, all []metav1.Condition) {
	for _, c := range all {
		out <- gauge(condition, 1, kind, object.GetNamespace(), object.GetName(), c.Type, string(c.Status), c.Reason)
	}
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
