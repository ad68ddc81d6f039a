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

receivers:
  # Put your own pager here.
  - name: on-call
    webhook_configs:
      - url: http://127.0.0.1:5001/
        send_resolved: true
