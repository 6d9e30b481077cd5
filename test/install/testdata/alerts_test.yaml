# `make check-alerts` runs these with promtool. Samples are a minute apart.
rule_files: [../../../charts/poolkeeper/files/alerts.yaml]
tests:
  - name: a healthy fleet raises nothing
    interval: 1m
    input_series:
      - {series: 'poolkeeper_build_info{version="v1"}', values: 1x180}
      - {series: 'poolkeeper_condition{kind="NodePool",namespace="a",name="web",type="Ready",status="True"}', values: 1x180}
      - {series: 'poolkeeper_condition{kind="NodePool",namespace="a",name="web",type="NodesReady",status="True"}', values: 1x180}
      - {series: 'poolkeeper_sweep_age_seconds{namespace="a",name="prod"}', values: 59x180}
      - {series: 'poolkeeper_task_age_seconds{kind="NodePool",namespace="a",name="web",action="Modify"}', values: 0+30x180}
      - {series: 'poolkeeper_drift_corrections_total{kind="NodePool",namespace="a",name="web"}', values: 0x150 1x30}
      - {series: 'poolkeeper_ack_requests_total{action="Describe",outcome="success"}', values: 0+10x180}
      - {series: 'poolkeeper_ack_requests_total{action="Describe",outcome="throttled"}', values: 0+1x180}
      - {series: 'poolkeeper_ack_requests_total{action="Modify",outcome="busy"}', values: 0+10x180}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 3h, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'poolkeeper_condition{kind="NodePool",namespace="a",name="web",type="NodesReady",status="False"}', values: 1x180}
      - {series: 'poolkeeper_sweep_age_seconds{namespace="a",name="prod"}', values: 0+60x180}
      - {series: 'poolkeeper_task_age_seconds{kind="NodePool",namespace="a",name="web",action="Modify"}', values: 0+60x180}
      - {series: 'poolkeeper_drift_corrections_total{kind="NodePool",namespace="a",name="web"}', values: 0+1x180}
      - {series: 'poolkeeper_ack_requests_total{action="Describe",outcome="success"}', values: 0+10x180}
      - {series: 'poolkeeper_ack_requests_total{action="Describe",outcome="denied"}', values: 0+5x180}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="PoolkeeperCallsFailing"}', value: 1}
          - {labels: '{alertname="PoolkeeperCloudUnread"}', value: 1}
          - {labels: '{alertname="PoolkeeperDown"}', value: 1}
          - {labels: '{alertname="PoolkeeperDriftRepeats"}', value: 1}
          - {labels: '{alertname="PoolkeeperNodesMissing"}', value: 1}
          - {labels: '{alertname="PoolkeeperTaskSlow"}', value: 1}

  - name: a stall outlasts a new leader and a new reason
    interval: 1m
    input_series:
      - series: 'poolkeeper_condition{pod="one",kind="NodePool",namespace="a",name="web",type="Stalled",status="True",reason="Refused"}'
        values: 1x9 stale
      - series: 'poolkeeper_condition{pod="two",kind="NodePool",namespace="a",name="web",type="Stalled",status="True",reason="TaskFailed"}'
        values: _x10 1x10
    alert_rule_test:
      - {alertname: PoolkeeperStalled, eval_time: 14m, exp_alerts: []}
      - alertname: PoolkeeperStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, kind: NodePool, namespace: a, name: web}
            exp_annotations:
              summary: NodePool a/web needs a person
              description: The message of its Stalled condition says what to do.
