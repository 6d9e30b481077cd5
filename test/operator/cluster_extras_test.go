package operator

import (
	"slices"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestAMinimalClusterRestsAndReadsNoExtras(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		expectCalls(r, settleCluster(r), "CreateCluster")
		r.AssertAtRest()
		r.RunFor(time.Hour)
		if calls := r.Sim.Calls(clusterExtraReads...); len(calls) > 0 {
			t.Errorf("read %v", rig.Actions(calls))
		}
	})
}

var clusterExtraReads = []string{"CheckControlPlaneLogEnable", "GetClusterAuditProject", "GetClusterAddonInstance", "ListClusterAddonInstances"}

func TestDeclaredExtrasAreReadOnTheSlowSweepWhichMendsTheirDrift(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r, `auditLogConfig: {enabled: true}`)
	r.Sim.ResetCalls()
	r.RunFor(120 * r.Poll)
	reads := rig.Actions(r.Sim.Calls(clusterExtraReads...))
	if len(reads) == 0 || len(reads) > 3 || slices.ContainsFunc(reads, func(action string) bool { return action != "GetClusterAuditProject" }) {
		t.Errorf("120 sweeps read %v", reads)
	}
	r.Must(r.Sim.PatchLogs(cloudCluster(r, "prod").ID, `{"audit_enabled":false}`))
	expectCalls(r, r.Writes(func() { r.RunFor(65 * r.Poll) }), "UpdateClusterAuditLogConfig")
}

func TestAnEditMadeWhileACKIsDownIsComparedWithAFreshRead(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r, `addons: [{name: a}]`)
	r.Sim.Inject(acksim.Fault{Action: "DescribeClusterDetail", Count: 2})
	expectCalls(r, settleCluster(r, `{addons: [{name: a}], auditLogConfig: {enabled: true}}`), "UpdateClusterAuditLogConfig")
}

func TestALogSettingThatMayNotBeReadIsNamedAndHoldsNothingBack(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r)
	r.Sim.Inject(acksim.Fault{Action: "CheckControlPlaneLogEnable", Status: 403, Code: "ForbiddenCheckControlPlaneLog", Message: "no rights"})
	expectCalls(r, r.Writes(func() {
		r.Apply(rig.ClusterYAML("prod", `{controlPlaneLogComponents: [kcm], auditLogConfig: {enabled: true}}`))
		r.AwaitStalled("prod", v1alpha1.ReasonAccessDenied, "ForbiddenCheckControlPlaneLog")
		r.RunFor(r.Poll)
	}), "UpdateClusterAuditLogConfig")
	r.AssertAtRest()
	r.Sim.ClearFaults()
	expectCalls(r, r.Writes(func() { r.AwaitReady() }), "UpdateControlPlaneLog")
}
