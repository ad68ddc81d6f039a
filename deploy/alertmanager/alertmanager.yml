# A sample Alertmanager route for Laggard. Nodes of one rack often fail together,
# behind one switch or power strip, so they make one notification.
route:
  receiver: on-call
  routes:
    - matchers: [alertname = LaggardNode]
      receiver: on-call
      group_by: [cluster, rack]
      # Each node is found slow in its own time, so wait for the rest of the rack.
      group_wait: 1m
      # Nodes that follow later, and recoveries, come as one update at most this often.
      group_interval: 15m
      repeat_interval: 24h
    # With alertmanager.heartbeat set, this fires for as long as Laggard judges.
    - matchers: [alertname = LaggardHeartbeat]
      receiver: dead-mans-switch
      group_by: [cluster]
      group_wait: 0s
      group_interval: 30s
      repeat_interval: 50s

receivers:
  # Put your own pager here.
  - name: on-call
    webhook_configs:
      - url: http://127.0.0.1:5001/
        send_resolved: true
  # Put a service here that pages when it has not been called for 3 minutes.
  - name: dead-mans-switch
    webhook_configs:
      - url: http://127.0.0.1:5002/
        send_resolved: false
