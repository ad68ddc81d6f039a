# Metricbeat 8 or later, on each NodeManager: host samples to Laggard.
# It has never been run against Metricbeat. See docs/logstash.md.

# This becomes host.name. It must be the name that `yarn node -list` shows.
name: ${YARN_NODE_NAME}

# Documents that are taken together become one sample.
metricbeat.max_start_delay: 0s

metricbeat.modules:
  - module: system
    period: 5s
    metricsets: [cpu, memory, diskio, network]
    cpu.metrics: [normalized_percentages]
  - module: linux
    period: 5s
    metricsets: [memory, pressure] # leave pressure out if there is no /proc/pressure

queue.mem:
  flush.timeout: 500ms

output.kafka:
  hosts: ["${KAFKA_BROKER:localhost:9092}"]
  topic: laggard.${LAGGARD_CLUSTER:default}.metricbeat
  key: "%{[host.name]}"
  version: "2.1.0" # the least that Kafka 4 takes
  required_acks: -1
  compression: lz4
