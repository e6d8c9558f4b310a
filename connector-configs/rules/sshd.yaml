# For lines of sshd's log, as {"host": "web-1", "text": "Failed password for ann from 192.0.2.7 port 22 ssh2"}.
# The user's name is the client's to choose, so the address is taken from the end of the line.
name: ssh-brute-force
description: Many failed logins from one address
severity: critical
let:
  ip: value.text.capture(r'.* from (\S+) port \d+')
when: value.text.startsWith('Failed password')
except:
  our scanners: ip in lists.scanners
group.by: ip
window: 60s
having: window.count >= 5
quiet: 10m
message: "{{ window.count }} failed logins in a minute from {{ ip }}"
tests:
  - name: five failures
    records:
      - {times: 5, value: {text: Failed password for root from 192.0.2.7 port 4022 ssh2}}
    alerts: [5 failed logins in a minute from 192.0.2.7]
  - name: four failures, and a scanner of ours
    records:
      - {times: 4, value: {text: Failed password for root from 192.0.2.7 port 4022 ssh2}}
      - {times: 9, value: {text: Failed password for root from 10.99.0.3 port 4022 ssh2}}
    alerts: 0
---
list: scanners
description: Your own vulnerability scanners
values: [10.99.0.0/28]
---
name: ssh-password-spray
description: One address tries many users
severity: error
let:
  ip: value.text.capture(r'.* from (\S+) port \d+')
when: value.text.startsWith('Failed password')
group.by: ip
window: 10m
measure: value.text.capture(r'for (?:invalid user )?(\S+)')
having: window.distinct >= 4
message: "{{ ip }} tried {{ window.distinct }} users"
tests:
  - name: four users
    records:
      - value: {text: Failed password for root from 192.0.2.7 port 1 ssh2}
      - value: {text: Failed password for invalid user git from 192.0.2.7 port 2 ssh2}
      - value: {text: Failed password for invalid user oracle from 192.0.2.7 port 3 ssh2}
      - value: {text: Failed password for deploy from 192.0.2.7 port 4 ssh2}
    alerts: [192.0.2.7 tried 4 users]
  - name: one user, again and again
    records:
      - {times: 20, value: {text: Failed password for root from 192.0.2.7 port 1 ssh2}}
    alerts: 0
---
name: ssh-break-in
description: A login succeeds from an address that had been failing
severity: critical
let:
  ip: value.text.capture(r'.* from (\S+) port \d+')
group.by: ip
window: 10m
steps:
  - {when: value.text.startsWith('Failed password'), times: 5}
  - {when: value.text.startsWith('Accepted')}
message: "{{ ip }} got in after failing: {{ value.text }}"
tests:
  - name: failures, then a success
    records:
      - {times: 5, value: {text: Failed password for ann from 192.0.2.7 port 1 ssh2}}
      - value: {text: Accepted password for ann from 192.0.2.7 port 2 ssh2}
    alerts: 1
  - name: the success came first
    records:
      - value: {text: Accepted password for ann from 192.0.2.7 port 2 ssh2}
      - {times: 5, value: {text: Failed password for ann from 192.0.2.7 port 1 ssh2}}
    alerts: 0
---
name: ssh-root-from-outside
description: root logs in from a public address
severity: critical
let:
  ip: value.text.capture(r'.* from (\S+) port \d+')
when: value.text.matches(r'^Accepted \S+ for root ')
except: ip.inRange('10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7')
message: "root logged in to {{ value.host }} from {{ ip }}"
tests:
  - name: from the internet
    records:
      - value: {host: web-1, text: "Accepted publickey for root from 2001:db8::7 port 1 ssh2"}
    alerts: ["root logged in to web-1 from 2001:db8::7"]
  - name: from inside
    records:
      - value: {host: web-1, text: Accepted publickey for root from 10.1.2.3 port 1 ssh2}
    alerts: 0
