# For an access log, as {"ip": "192.0.2.7", "host": "shop", "method": "GET", "path": "/a?b=c", "status": 200}.
name: web-path-traversal
description: A request climbs out of the web root, and is served
severity: critical
when: >-
  value.path.matches(r'(?i)(\.|%2e){2}(/|\\|%2f|%5c)') && value.status < 300
group.by: value.ip
quiet: 10m
message: "{{ value.ip }} was served {{ value.path }}"
tests:
  - name: an encoded climb is served
    records:
      - value: {ip: 192.0.2.7, path: "/files?name=%2e%2e%2fetc/passwd", status: 200}
    alerts: 1
  - name: it is refused
    records:
      - value: {ip: 192.0.2.7, path: /../../etc/passwd, status: 400}
    alerts: 0
---
name: web-scan
description: One address asks for many pages that do not exist
when: value.status == 404
group.by: value.ip
window: 60s
measure: value.path
having: window.count >= 30 && window.distinct >= 3
quiet: 1h
message: "{{ value.ip }} asked for {{ window.distinct }} missing pages"
tests:
  - name: several pages
    records:
      - {times: 10, value: {ip: 192.0.2.7, path: /.env, status: 404}}
      - {times: 10, value: {ip: 192.0.2.7, path: /wp-login.php, status: 404}}
      - {times: 10, value: {ip: 192.0.2.7, path: /.git/config, status: 404}}
    alerts: [192.0.2.7 asked for 3 missing pages]
  - name: one broken link
    records:
      - {times: 100, value: {ip: 192.0.2.7, path: /favicon.ico, status: 404}}
    alerts: 0
---
name: web-error-spike
description: Server errors are over five times those of the five minutes before
severity: error
when: value.status >= 500
group.by: value.host
window: 5m
having: window.count >= 20 && window.count > 5 * window.previous.count
message: "{{ value.host }}: {{ window.count }} errors, up from {{ window.previous.count }}"
tests:
  - name: a spike
    records:
      - {times: 4, timestamp: 2026-03-02T09:00:00Z, value: {host: shop, status: 500}}
      - {times: 30, timestamp: 2026-03-02T09:06:00Z, value: {host: shop, status: 503}}
    alerts: ["shop: 21 errors, up from 4"]
  - name: a rise
    records:
      - {times: 15, timestamp: 2026-03-02T09:00:00Z, value: {host: shop, status: 500}}
      - {times: 30, timestamp: 2026-03-02T09:06:00Z, value: {host: shop, status: 500}}
    alerts: 0
