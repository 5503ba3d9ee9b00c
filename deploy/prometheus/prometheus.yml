# Scrapes each node directly: through a balancer, every scrape would read another node's counters.
global:
  scrape_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: beam-directory
    authorization:
      # The value of BEAM_ADMIN_TOKEN.
      credentials_file: beam-admin-token
    static_configs:
      - targets: ["127.0.0.1:3100"]
