package plan

import (
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// missingRoles names the service role behind codes that do not.
var missingRoles = map[string]string{
	"EntityNotExist.Role":              "AliyunCSDefaultRole",
	"ErrManagedKuberneteRoleNotAttach": "AliyunCSManagedKubernetesRole",
	"ErrKubernetesAuditRoleNotAttach":  "AliyunCSKubernetesAuditRole",
	"ErrManagedSecurityRoleNotAttach":  "AliyunCSManagedSecurityRole",
	"ErrAutoScalerRoleNotAttach":       "AliyunCSManagedAutoScalerRole",
}

// Explain turns a failed call into a reason and a message that says what to do.
func Explain(err *wire.Error) Note {
	text := strings.TrimRight(err.Error(), ". ")
	switch {
	case err.Class == wire.Throttled:
		return Note{v1alpha1.ReasonThrottled, text}
	case err.Class == wire.Transient:
		return Note{v1alpha1.ReasonCloudUnavailable, text}
	case err.Class == wire.Busy || err.PoolGone() || err.ClusterGone():
		// The next read settles whether it is really gone.
		return Note{v1alpha1.ReasonBusy, text}
	case missingRoles[err.Code] != "" && !strings.Contains(text, "Aliyun"):
		return Note{v1alpha1.ReasonAccessDenied, text + ". Have an administrator grant the missing role, usually " + missingRoles[err.Code]}
	case err.Class == wire.Denied:
		return Note{v1alpha1.ReasonAccessDenied, text + ". Check the credentials, their RAM policy and the account's service roles"}
	case err.Code == "InvalidParameter.Management":
		return Note{v1alpha1.ReasonRefused, text + ". Auto repair needs the add-on ack-node-problem-detector in the cluster"}
	}
	return Note{v1alpha1.ReasonRefused, text}
}
