package plan

import (
	"fmt"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

var issuedAt = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func clusterWithEndpoint(id, public string) wire.Cluster {
	return wire.Cluster{ClusterID: id, MasterURL: fmt.Sprintf(`{"api_server_endpoint":%q,"intranet_api_server_endpoint":"https://inside"}`, public)}
}

func TestAKubeconfigsEndpointIsPublicWhereThereIsOneUnlessToldOtherwise(t *testing.T) {
	for _, c := range []struct {
		endpoint         v1alpha1.KubeconfigEndpoint
		public           string
		private, refused bool
	}{
		{"", "https://outside", false, false},
		{"", "", true, false},
		{v1alpha1.EndpointPrivate, "https://outside", true, false},
		{v1alpha1.EndpointPublic, "https://outside", false, false},
		{v1alpha1.EndpointPublic, "", false, true},
	} {
		order, trouble := OrderKubeconfig(v1alpha1.Kubeconfig{Endpoint: c.endpoint}, clusterWithEndpoint("c1", c.public))
		if order.Private != c.private || (trouble != nil) != c.refused {
			t.Errorf("%+v: got %+v and %v", c, order, trouble)
		}
	}
}

func TestAKubeconfigIsDueAtHalfLife(t *testing.T) {
	order, _ := OrderKubeconfig(v1alpha1.Kubeconfig{}, clusterWithEndpoint("c1", ""))
	for name, c := range map[string]struct {
		expires time.Time
		due     time.Duration
	}{
		"as ordered":            {issuedAt.Add(8 * time.Hour), 4 * time.Hour},
		"shorter than ordered":  {issuedAt.Add(time.Hour), 30 * time.Minute},
		"longer than ordered":   {issuedAt.AddDate(3, 0, 0), 4 * time.Hour},
		"no expiry given":       {time.Time{}, 4 * time.Hour},
		"too short to keep up":  {issuedAt.Add(time.Second), time.Minute},
		"our clock is far fast": {issuedAt.Add(-time.Hour), 4 * time.Hour},
	} {
		if due := order.Held(order.Stamp(issuedAt, c.expires)).RenewAt.Sub(issuedAt); due != c.due {
			t.Errorf("%s: due after %v, want %v", name, due, c.due)
		}
	}
}

func TestAKubeconfigIsKeptOnlyWhileItFitsTheOrder(t *testing.T) {
	cluster := clusterWithEndpoint("c1", "https://outside")
	first, _ := OrderKubeconfig(v1alpha1.Kubeconfig{}, cluster)
	stamps := first.Stamp(issuedAt, issuedAt.Add(first.Lifetime))
	for name, c := range map[string]struct {
		spec    v1alpha1.Kubeconfig
		cluster wire.Cluster
		kept    bool
	}{
		"the defaults spelled out": {v1alpha1.Kubeconfig{Endpoint: v1alpha1.EndpointPublic, LifetimeMinutes: 480}, cluster, true},
		"another lifetime":         {v1alpha1.Kubeconfig{LifetimeMinutes: 60}, cluster, false},
		"the other endpoint":       {v1alpha1.Kubeconfig{Endpoint: v1alpha1.EndpointPrivate}, cluster, false},
		"a new address":            {v1alpha1.Kubeconfig{}, clusterWithEndpoint("c1", "https://elsewhere"), false},
		"another cluster":          {v1alpha1.Kubeconfig{}, clusterWithEndpoint("c2", "https://outside"), false},
	} {
		order, _ := OrderKubeconfig(c.spec, c.cluster)
		if kept := order.Held(stamps).RenewAt.After(issuedAt); kept != c.kept {
			t.Errorf("%s: kept is %v", name, kept)
		}
	}
}

func TestAPassingFailureToRenewShowsOnlyWithNoValidKubeconfigLeft(t *testing.T) {
	held := HeldKubeconfig{ExpiresAt: issuedAt.Add(time.Hour)}
	if access := held.AfterFailure("down", true, issuedAt); access.Trouble != nil || !access.RenewAt.Before(held.ExpiresAt) {
		t.Errorf("while valid: %+v", access)
	}
	if trouble := held.AfterFailure("down", true, held.ExpiresAt).Trouble; trouble == nil || trouble.Severity == Lasting {
		t.Errorf("once expired: %+v", trouble)
	}
	if trouble := held.AfterFailure("denied", false, issuedAt).Trouble; trouble == nil || trouble.Severity != Lasting {
		t.Errorf("when refused: %+v", trouble)
	}
}
