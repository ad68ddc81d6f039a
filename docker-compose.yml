# A trial of the whole stack, without logins and so on loopback only:
#   docker compose up --build
# The page is at http://localhost:9480, and Kibana at http://localhost:5601.
name: laggard

x-laggard: &laggard
  build:
    context: .
    dockerfile: deploy/image/Dockerfile
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    LAGGARD_CLUSTER: demo
    LAGGARD_KAFKA_BROKERS: kafka:19092
    LAGGARD_ELASTICSEARCH_ADDRESSES: http://elasticsearch:9200
    LAGGARD_KIBANA_URL: http://kibana:5601
    LAGGARD_HTTP_LISTEN: 0.0.0.0:9480

x-patience: &patience
  interval: 5s
  timeout: 15s
  retries: 12
  start_period: 3m

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s

  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.21
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms512m -Xmx512m
    healthcheck:
      <<: *patience
      test: [CMD, curl, -fs, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]

  kibana:
    image: docker.elastic.co/kibana/kibana:8.19.21
    ports: ["127.0.0.1:5601:5601"]
    depends_on:
      elasticsearch: {condition: service_healthy}
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, "curl -fs http://127.0.0.1:5601/api/status | grep -q '\"overall\":{\"level\":\"available\"'"]

  # Nothing waits for it: the server makes its own topics and templates.
  setup:
    <<: *laggard
    command: [setup]
    restart: on-failure:5
    depends_on:
      kafka: {condition: service_healthy}
      kibana: {condition: service_healthy}

  server:
    <<: *laggard
    command: [serve]
    ports: ["127.0.0.1:9480:9480"]
    depends_on:
      kafka: {condition: service_healthy}
      elasticsearch: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, wget, -qO-, "http://127.0.0.1:9480/readyz"]

  # Plays a recording of real Hadoop once, at the pace of life.
  feed:
    <<: *laggard
    command: [demo, --speed=1]
    depends_on:
      server: {condition: service_healthy}

volumes:
  kafka:
  elasticsearch:
