package acksim

func (c *cluster) defaultLogProject() string { return "k8s-log-" + c.id }

// initLogs takes the log settings from the body of CreateCluster.
func (c *cluster) initLogs(body doc) {
	c.controlPlaneLog = doc{"aliuid": c.account.id, "components": []any{}}
	if components := list(body, "controlplane_log_components"); len(components) > 0 {
		c.setControlPlaneLog(doc{"components": components, "log_project": body["controlplane_log_project"], "log_ttl": body["controlplane_log_ttl"]})
	}
	c.audit = doc{}
	c.setAudit(flag(body, "audit_log_config.enabled"), str(body, "audit_log_config.sls_project_name"))
}

func (c *cluster) setControlPlaneLog(change doc) {
	merge(c.controlPlaneLog, clone(change))
	fill(c.controlPlaneLog, doc{"log_project": c.defaultLogProject(), "log_ttl": "30"})
}

func (c *cluster) setAudit(enabled bool, project string) {
	c.audit["audit_enabled"] = enabled
	if project != "" {
		c.audit["sls_project_name"] = project
	}
	if enabled {
		fill(c.audit, doc{"sls_project_name": c.defaultLogProject()})
	}
}
