# Filebeat 8 or later, on each NodeManager: the schedulers' log lines to Laggard.
# It has never been run against Filebeat. See docs/logstash.md.

filebeat.inputs:
  - type: filestream
    id: laggard-yarn
    # An ApplicationMaster nearly always runs in its application's first container.
    # Repeat these for each folder of yarn.nodemanager.log-dirs.
    paths:
      - ${YARN_LOG_DIR:/var/log/hadoop-yarn/containers}/application_*/container_*_000001/syslog*
      - ${YARN_LOG_DIR:/var/log/hadoop-yarn/containers}/application_*/container_*_000001/stderr
      - ${YARN_LOG_DIR:/var/log/hadoop-yarn/containers}/application_*/container_*_000001/stdout
    ignore_older: 1h
    # The defaults would hold a line back for up to 10 s.
    prospector.scanner.check_interval: 2s
    backoff.init: 500ms
    backoff.max: 1s
    # YARN deletes a log as soon as it is aggregated, so read on to its end.
    close.on_state_change.removed: false
    clean_removed: false # must be off if the setting above is
    clean_inactive: 24h # must be over ignore_older + check_interval

queue.mem:
  flush.timeout: 500ms

output.kafka:
  hosts: ["${KAFKA_BROKER:localhost:9092}"]
  topic: laggard.${LAGGARD_CLUSTER:default}.lines
  key: "%{[log.file.path]}"
  version: "2.1.0" # the least that Kafka 4 takes
  required_acks: -1
  compression: lz4
