name: library
version: "1.0.0"
config-version: 2
profile: library
flags:
  send_anonymous_usage_stats: false
