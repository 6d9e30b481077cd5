package plan

import (
	"cmp"
	"fmt"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

const (
	defaultKubeconfigMinutes = 480
	kubeconfigRetry          = 30 * time.Second
)

// Annotations on a published kubeconfig. ACK issues different bytes each time, so these decide on renewal.
const (
	issuedForAnnotation = v1alpha1.Group + "/issued-for"
	renewAtAnnotation   = v1alpha1.Group + "/renew-at"
	expiresAtAnnotation = v1alpha1.Group + "/expires-at"
)

// KubeconfigOrder is what to ask ACK for.
type KubeconfigOrder struct {
	Private  bool
	Lifetime time.Duration
	// terms changes whenever an issued kubeconfig no longer fits the order.
	terms string
}

// HeldKubeconfig is what a Secret's annotations say. Both times are zero if it does not fit the order.
type HeldKubeconfig struct{ RenewAt, ExpiresAt time.Time }

// MayPublish reports whether the object has a cluster in service that it may hand out access to.
func MayPublish(in ClusterInput) bool {
	if in.Found == nil || !InService(in.Found.Detail.State) {
		return false
	}
	c := newClusterPlanner(in)
	return c.claimCluster(ClusterResource(c.spec, in.Found.Detail))
}

// KubeconfigTrouble is a failure to publish that a person must mend.
func KubeconfigTrouble(message string) *Obstacle {
	return &Obstacle{Note: Note{v1alpha1.ReasonKubeconfigFailed, message}, Severity: Lasting}
}

var noPublicEndpoint = KubeconfigTrouble("kubeconfig.endpoint is Public, but the cluster has no public endpoint. Use Private, or give it one")

// OrderKubeconfig picks the endpoint and lifetime.
func OrderKubeconfig(spec v1alpha1.Kubeconfig, cluster wire.Cluster) (KubeconfigOrder, *Obstacle) {
	public, private := cluster.Endpoints()
	if spec.Endpoint == v1alpha1.EndpointPublic && public == "" {
		return KubeconfigOrder{}, noPublicEndpoint
	}
	order := KubeconfigOrder{
		Private:  spec.Endpoint == v1alpha1.EndpointPrivate || public == "",
		Lifetime: time.Duration(cmp.Or(spec.LifetimeMinutes, defaultKubeconfigMinutes)) * time.Minute,
	}
	address := public
	if order.Private {
		address = private
	}
	order.terms = fmt.Sprint(cluster.ClusterID, " ", order.Lifetime, " private=", order.Private, " ", address)
	return order, nil
}

// Stamp returns the annotations of a kubeconfig issued now. It is due at half life.
func (o KubeconfigOrder) Stamp(now, expires time.Time) map[string]string {
	if !expires.After(now) {
		expires = now.Add(o.Lifetime)
	}
	life := max(min(expires.Sub(now), o.Lifetime), 2*time.Minute)
	return map[string]string{
		issuedForAnnotation: o.terms,
		renewAtAnnotation:   now.Add(life / 2).UTC().Format(time.RFC3339),
		expiresAtAnnotation: expires.UTC().Format(time.RFC3339),
	}
}

// Held reads back the annotations that Stamp made.
func (o KubeconfigOrder) Held(annotations map[string]string) HeldKubeconfig {
	if annotations[issuedForAnnotation] != o.terms {
		return HeldKubeconfig{}
	}
	return HeldKubeconfig{wire.ParseTime(annotations[renewAtAnnotation]), wire.ParseTime(annotations[expiresAtAnnotation])}
}

// AfterFailure says what a failed renewal means. A passing fault shows only once no valid kubeconfig is left.
func (h HeldKubeconfig) AfterFailure(message string, passing bool, now time.Time) Access {
	switch {
	case !passing:
		return Access{Trouble: KubeconfigTrouble(message)}
	case now.Before(h.ExpiresAt):
		return Access{RenewAt: now.Add(kubeconfigRetry)}
	}
	return Access{Trouble: &Obstacle{Note: Note{v1alpha1.ReasonKubeconfigFailed, message}}}
}
