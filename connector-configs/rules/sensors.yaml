# For readings, as {"sensor": "boiler-2", "celsius": 71.5}.
name: sensor-silent
description: A sensor has sent nothing for ten minutes
severity: error
when: has(value.sensor)
group.by: value.sensor
absent: 10m
message: "{{ value.sensor }} has gone silent"
tests:
  - name: one of two stops
    records:
      - {timestamp: 2026-03-02T09:00:00Z, value: {sensor: boiler-1}}
      - {timestamp: 2026-03-02T09:05:00Z, value: {sensor: boiler-2}}
      - {timestamp: 2026-03-02T09:11:00Z, value: {sensor: boiler-2}}
    alerts: [boiler-1 has gone silent]
  - name: every nine minutes
    records:
      - {timestamp: 2026-03-02T09:00:00Z, value: {sensor: boiler-1}}
      - {timestamp: 2026-03-02T09:09:00Z, value: {sensor: boiler-1}}
      - {timestamp: 2026-03-02T09:18:00Z, value: {sensor: boiler-1}}
    alerts: 0
---
name: sensor-stays-hot
description: Every reading of five minutes is over 90
severity: critical
when: has(value.celsius)
group.by: value.sensor
window: 5m
measure: value.celsius
having: window.count >= 5 && window.min > 90
message: "{{ value.sensor }} has been over 90, at least {{ window.min }}"
tests:
  - name: five hot readings
    records:
      - {times: 5, value: {sensor: boiler-1, celsius: 93.5}}
    alerts: ["boiler-1 has been over 90, at least 93.5"]
  - name: one of them is cool
    records:
      - value: {sensor: boiler-1, celsius: 70}
      - {times: 5, value: {sensor: boiler-1, celsius: 93.5}}
    alerts: 0
---
name: sensor-outlier
description: A reading is far from the sensor's recent ones
when: has(value.celsius)
group.by: value.sensor
window: 10m
measure: value.celsius
having: window.count >= 30 && value.celsius > window.mean + 4 * window.stddev
message: "{{ value.sensor }} read {{ value.celsius }}"
tests:
  - name: a jump
    records:
      - {times: 20, value: {sensor: boiler-1, celsius: 70}}
      - {times: 20, value: {sensor: boiler-1, celsius: 72}}
      - value: {sensor: boiler-1, celsius: 85}
    alerts: [boiler-1 read 85]
  - name: ordinary noise
    records:
      - {times: 20, value: {sensor: boiler-1, celsius: 70}}
      - {times: 20, value: {sensor: boiler-1, celsius: 72}}
      - value: {sensor: boiler-1, celsius: 73}
    alerts: 0
