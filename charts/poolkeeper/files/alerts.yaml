# A plain Prometheus rule file. Each rule drops the pod and the reason, so that
# neither a new leader nor a new reason restarts its timer.
groups:
  - name: poolkeeper
    rules:
      - alert: PoolkeeperDown
        expr: absent(poolkeeper_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No Poolkeeper manager is being scraped
          description: Nodes keep running, but edits, schedules and rolls wait. Look at the manager's pods.
      - alert: PoolkeeperStalled
        expr: max by (kind, namespace, name) (poolkeeper_condition{type="Stalled", status="True"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} needs a person"
          description: The message of its Stalled condition says what to do.
      - alert: PoolkeeperNodesMissing
        expr: |
          max by (namespace, name) (poolkeeper_condition{kind="NodePool", type="NodesReady", status="False"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "NodePool {{ $labels.namespace }}/{{ $labels.name }} has too few Ready nodes"
          description: The message of its NodesReady condition has the counts.
      - alert: PoolkeeperCloudUnread
        expr: max by (namespace, name) (poolkeeper_sweep_age_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "ManagedCluster {{ $labels.namespace }}/{{ $labels.name }} has not been read for over 10 minutes"
          description: Its status and that of its pools may be out of date. Check the credentials and the way to ACK.
      - alert: PoolkeeperTaskSlow
        expr: max by (kind, namespace, name, action) (poolkeeper_task_age_seconds) > 7200
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.action }} has run for over 2 hours on {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}"
          description: Look up status.task.id in the ACK console.
      - alert: PoolkeeperDriftRepeats
        expr: sum by (kind, namespace, name) (increase(poolkeeper_drift_corrections_total[1h])) > 5
        labels: {severity: warning}
        annotations:
          summary: "Something else keeps changing {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}"
          description: Its Events name the fields. Stop the other writer, or list the fields in spec.ignoreFields.
      - alert: PoolkeeperCallsFailing
        expr: |
          sum by (outcome) (rate(poolkeeper_ack_requests_total{outcome=~"throttled|denied|transient"}[10m]))
            / scalar(sum(rate(poolkeeper_ack_requests_total[10m]))) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the calls to Alibaba end as {{ $labels.outcome }}"
          description: The manager's log has the error codes and request ids. If throttled, lower --ack-qps or raise --poll-interval.
