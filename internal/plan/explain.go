package plan

import (
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/hold"
)

// missingRoles names the service role behind codes that do not.
var missingRoles = map[string]string{
	"EntityNotExist.Role":              "AliyunCSDefaultRole",
	"ErrManagedKuberneteRoleNotAttach": "AliyunCSManagedKubernetesRole",
	"ErrKubernetesAuditRoleNotAttach":  "AliyunCSKubernetesAuditRole",
	"ErrManagedSecurityRoleNotAttach":  "AliyunCSManagedSecurityRole",
	"ErrAutoScalerRoleNotAttach":       "AliyunCSManagedAutoScalerRole",
}

// Explain turns a failed call into a hold whose message says what to do.
func Explain(err *wire.Error) *hold.Hold {
	h := hold.Stall(v1alpha1.ReasonRefused, "%s", strings.TrimRight(err.Error(), ". "))
	if err.Retriable() {
		h.Kind = hold.Polled
	}
	switch {
	case err.Class == wire.Throttled:
		h.Reason = v1alpha1.ReasonThrottled
	case err.Class == wire.Transient:
		h.Reason = v1alpha1.ReasonCloudUnavailable
	case err.Class == wire.Busy || err.PoolGone() || err.ClusterGone():
		h.Reason = v1alpha1.ReasonBusy // the next read settles whether it is really gone
	case missingRoles[err.Code] != "" && !strings.Contains(h.Message, "Aliyun"):
		h.Reason, h.Message = v1alpha1.ReasonAccessDenied, h.Message+". Have an administrator grant the missing role, usually "+missingRoles[err.Code]
	case err.Class == wire.Denied:
		h.Reason, h.Message = v1alpha1.ReasonAccessDenied, h.Message+". Check the credentials, their RAM policy and the account's service roles"
	case err.Code == "InvalidParameter.Management":
		h.Message += ". Auto repair needs the add-on ack-node-problem-detector in the cluster"
	}
	return h
}
