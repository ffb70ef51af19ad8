# Compose's Prometheus reads all that follows the line `spec:`, so keep it last.
# `critical` means that forecasts have stopped or cannot be read: page someone. A `warning` can wait for the morning.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: citetide
spec:
  groups:
    - name: citetide-pipeline
      rules:
        - alert: CitetideNotScraped
          expr: absent(up{job="citetide"})
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Prometheus finds no citetide service, so no other alert can fire.
            description: >-
              Check that the pods exist, and that the PodMonitor has the labels that your Prometheus selects.

        - alert: CitetideServiceDown
          # Looks back, since a pod that is gone has no `up` of 0.
          expr: |
            count by (namespace, service) (last_over_time(up{job="citetide"}[6h]))
              unless count by (namespace, service) (up{job="citetide"} == 1)
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: No replica of {{ $labels.service }} answers.
            description: >-
              Read the last lines of its log, and see whether it ran out of memory. Events wait in Kafka meanwhile, and
              it goes on from where it stopped. If you removed the service, this clears after six hours.

        - alert: CitetideWorkerStalled
          # The trainer's turn is a whole fit; CitetideTrainingOverdue watches it.
          expr: time() - min by (namespace, worker) (citetide_last_turn_timestamp_seconds{worker!="trainer"}) > 600
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A {{ $labels.worker }} worker has finished no batch for {{ $value | humanizeDuration }}.
            description: >-
              Most often Kafka or Redis cannot be reached, or Redis is out of memory or disk. The worker's log names the
              cause. Restore that, and the worker retries its batch by itself. Do not move its offsets.

        - alert: CitetideWorkerFailing
          expr: sum by (namespace, worker, cause) (increase(citetide_failures_total[10m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: The {{ $labels.worker }} worker keeps retrying batches ({{ $labels.cause }}).
            description: >-
              Nothing is lost, but it is slower. Its log has each error. Look for a broker or a Redis that restarts, or
              for a quota.

        - alert: CitetideInputFallingBehind
          # Only the input topics count, and a pass over all papers writes nothing to them.
          expr: |
            sum by (namespace) (citetide_lag_messages{worker="history"}) > 1000
              and sum by (namespace) (delta(citetide_lag_messages{worker="history"}[15m])) >= 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Events have come faster than they are counted for an hour; {{ $value | humanize }} messages wait.
            description: >-
              During a bulk load, wait. Otherwise add history replicas, up to the number of partitions. If Redis already
              uses a whole core, more replicas will not help: have producers send arrays of events instead.

        - alert: CitetideForecastsBehind
          # A pass over all papers puts millions of records on the histories topic, and they take a while to drain.
          expr: |
            sum by (namespace, worker) (citetide_lag_messages{worker=~"classifier|predictor-.*"}) > 10000
              unless on (namespace) max_over_time(citetide_backlog_papers{queue="pass"}[6h]) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The {{ $labels.worker }} worker is {{ $value | humanize }} records behind, with no pass to explain it.
            description: >-
              Add replicas, up to the number of partitions, or raise its CPU request. `citetide status` shows the lag.

        - alert: CitetidePassStuck
          expr: |
            max by (namespace, worker) (citetide_backlog_papers{queue="pass"}) > 0
              unless max by (namespace, worker) (changes(citetide_backlog_papers{queue="pass"}[1h])) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The {{ $labels.worker }} worker's pass over all papers has not moved for an hour.
            description: >-
              Some papers still show the last model's forecasts. Read the worker's log. A restart is safe: the pass is
              kept in Redis, and resumes.

        - alert: CitetideManyRejections
          expr: |
            sum by (namespace) (increase(citetide_rejections_total[30m])) > 100
              and sum by (namespace) (rate(citetide_rejections_total[30m]))
                > 0.05 * sum by (namespace) (rate(citetide_events_total[30m]))
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: More than one record is rejected for every twenty events applied.
            description: >-
              A producer has probably changed its format. `citetide rejected` lists the records with their reasons and
              origins. Fix the producer and publish them again; repeats are not counted twice.

        - alert: CitetideRedisLostData
          expr: sum by (namespace) (increase(citetide_recoveries_total[1h])) > 0
          labels: {severity: warning}
          annotations:
            summary: Redis came back behind Kafka, and is being caught up from the topics.
            description: >-
              That needs no help; `citetide status --wait` returns when it is done. Find out why it happened: Redis
              should have a lasting volume, `appendonly yes`, `appendfsync always` and `maxmemory-policy noeviction`.

        - alert: CitetideApiErrors
          expr: |
            sum by (namespace) (rate(citetide_request_seconds_count{status=~"5.."}[10m]))
              / sum by (namespace) (rate(citetide_request_seconds_count[10m])) > 0.05
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: The api fails {{ $value | humanizePercentage }} of its requests.
            description: >-
              It reads only from Redis, so check Redis first, then the api's log. Subscribers on Kafka are not affected
              by the api itself.

    - name: citetide-models
      rules:
        - alert: CitetideTrainingOverdue
          expr: time() - max by (namespace) (citetide_train_timestamp_seconds != 0) > 9 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The trainer last looked at the data {{ $value | humanizeDuration }} ago.
            description: >-
              The last models keep serving, but no year closes. See whether the trainer runs out of memory or is held,
              then run `citetide train`. If you set CITETIDE_TRAIN_SECONDS above a week, raise this limit with it.

        - alert: CitetideTrainerHeld
          expr: max by (namespace) (citetide_trainer_holds) > 0
          for: 12h
          labels: {severity: warning}
          annotations:
            summary: A producer has kept the trainer waiting for twelve hours.
            description: >-
              If a load is still running, wait: half a dump would train wrong models. Otherwise end the `citetide hold`
              or `citetide publish` that asked for it.

        - alert: CitetideFitRefused
          expr: sum by (namespace, model, outcome) (increase(citetide_fits_total{outcome=~"worse|broken"}[6h])) > 0
          labels: {severity: warning}
          annotations:
            summary: A new {{ $labels.model }} model was {{ $labels.outcome }}, and is not served.
            description: >-
              The last version keeps serving. The trainer's log says why. Look for a partial or wrong load of events.
              If the data is right and the model only scored worse, `citetide train --force` serves it.

        - alert: CitetideIntervalsTooNarrow
          expr: max by (namespace, model) (citetide_realised_coverage) < 0.7
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Only {{ $value | humanizePercentage }} of last year's outcomes fell in {{ $labels.model }}'s 80% intervals.
            description: >-
              Check first whether a source was added or dropped last year, which moves every count. `citetide backtest`
              on your files shows whether earlier years were covered.

        - alert: CitetideBlendWorseThanMM
          expr: |
            max by (namespace) (citetide_realised_error{model="blend", measure="male"})
              > 1.1 * max by (namespace) (citetide_realised_error{model="mm", measure="male"})
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Last year's blend forecasts erred a tenth more than MM's.
            description: >-
              Run `citetide backtest` on your files to see whether one year or every year is like this. Meanwhile
              subscribers can read MM's topic, and `citetide rollback` serves an earlier version.
