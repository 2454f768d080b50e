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
        # The second half covers a catalogue that has no instance yet.
        expr: xrcat_instance_stale == 1 or (xrcat_stale == 1 unless ignoring(xroad_instance) xrcat_instance_stale == 1)
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: No full run of {{ or $labels.xroad_instance "anything" }} has succeeded within --stale-after. Run xrcat status.
      - alert: XrcatRunFailed
        # A run that failed for a full disk cannot be recorded, so the process's counter is asked too.
        expr: >-
          xrcat_instance_last_run_failed == 1
          or (increase(xrcat_runs_total{status="failed"}[1h]) > 0 unless ignoring(xroad_instance, status) xrcat_instance_last_run_failed == 1)
        labels: {severity: warning}
        annotations:
          summary: A run {{ with $labels.xroad_instance }}of {{ . }} {{ end }}failed. The log and xrcat status say why.
      - alert: XrcatOnFallback
        expr: xrcat_instance_on_fallback == 1
        labels: {severity: warning}
        annotations:
          summary: Our Security Server in {{ $labels.xroad_instance }} failed, and the last run went through a fallback. Run xrcat status.
      - alert: XrcatRemovalHeld
        expr: xrcat_instance_held_removals{state="waiting"} > 0 or (xrcat_held_removals > 0 unless ignoring(xroad_instance, state) xrcat_instance_held_removals{state="waiting"} > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A large removal {{ with $labels.xroad_instance }}in {{ . }} {{ end }}is held back. Confirm or reject it with xrcat holds before three scheduled runs agree on it.
      - alert: XrcatManyServersDown
        expr: xrcat_instance_breakers_open > 5 and xrcat_instance_breakers_open > 0.25 * xrcat_instance_servers
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the providers' servers in {{ $labels.xroad_instance }} do not answer. The fault may be in our network.
      - alert: XrcatLogAhead
        expr: xrcat_change_log_ahead == 1
        labels: {severity: warning}
        annotations:
          summary: New entries are stamped in the future, since a clock ran fast or runs slow. Run xrcat clock.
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
