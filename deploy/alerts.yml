# Example Prometheus rules, for a scrape job named xrcat.
groups:
  - name: xrcat
    rules:
      - alert: XrcatDown
        expr: up{job="xrcat"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: xrcat does not answer.
      - alert: XrcatDatabaseDown
        expr: xrcat_database_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: xrcat cannot read its database. Run xrcat doctor.
      - alert: XrcatStale
        expr: xrcat_stale == 1
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: No full run has succeeded within --stale-after. Run xrcat status.
      - alert: XrcatRunFailed
        # A run that failed for a full disk cannot be recorded, so the process's counter is asked too.
        expr: xrcat_last_run_status{status="failed"} == 1 or increase(xrcat_runs_total{status="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A run failed. The log and xrcat status say why.
      - alert: XrcatRemovalHeld
        expr: xrcat_held_removals > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A large removal is held back. Look at /admin/holds before three runs agree on it.
      - alert: XrcatManyServersDown
        expr: xrcat_breakers_open > 5 and xrcat_breakers_open > 0.25 * ignoring(kind) xrcat_records{kind="server"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the providers' servers do not answer. The fault may be in our network.
      - alert: XrcatSchedulePaused
        expr: xrcat_schedule_paused == 1
        for: 24h
        labels: {severity: warning}
        annotations:
          summary: The schedule has been paused for a day.
      - alert: XrcatPoolWithoutWorkers
        expr: xrcat_pool_size == 0 and xrcat_pool_queue > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A run waits for {{ $labels.pool }}, which has no workers. Resize it with xrcat pools.
