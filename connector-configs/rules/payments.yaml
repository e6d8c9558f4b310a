# For payments, as {"id": 7, "card": "card-17", "amount": 12.5, "status": "paid"}.
name: card-testing
description: Several tiny declined payments, and then a large one that goes through
severity: critical
group.by: value.card
window: 30m
steps:
  - {when: value.status == 'declined' && value.amount < 2, times: 3}
  - {when: value.status == 'paid' && value.amount >= 100}
message: "{{ value.card }} paid {{ value.amount }} after being tested"
tests:
  - name: tested, then used
    records:
      - {times: 3, value: {card: card-17, amount: 0.5, status: declined}}
      - value: {card: card-17, amount: 900, status: paid}
    alerts: [card-17 paid 900 after being tested]
  - name: the declines were large
    records:
      - {times: 3, value: {card: card-17, amount: 900, status: declined}}
      - value: {card: card-17, amount: 900, status: paid}
    alerts: 0
---
name: spend-limit
description: A card spends over 5,000 in an hour
when: value.status == 'paid'
group.by: value.card
window: 1h
measure: value.amount
having: window.sum > 5000
message: "{{ value.card }} spent {{ window.sum }} in an hour"
tests:
  - name: just over
    records:
      - {times: 5, value: {card: card-17, amount: 1000.1, status: paid}}
    alerts: [card-17 spent 5000.5 in an hour]
  - name: exactly at the limit
    records:
      - {times: 5, value: {card: card-17, amount: 1000, status: paid}}
    alerts: 0
---
name: payment-stuck
description: A payment is still pending after 15 minutes
severity: error
group.by: value.id
window: 15m
steps:
  - {when: value.status == 'pending'}
  - {when: "value.status in ['paid', 'declined']", absent: true}
message: "Payment {{ value.id }} is still pending"
tests:
  - name: no outcome, while others go on
    records:
      - {timestamp: 2026-03-02T09:00:00Z, value: {id: 7, status: pending}}
      - {timestamp: 2026-03-02T09:16:00Z, value: {id: 8, status: paid}}
    alerts: [Payment 7 is still pending]
  - name: declined in time
    records:
      - {timestamp: 2026-03-02T09:00:00Z, value: {id: 7, status: pending}}
      - {timestamp: 2026-03-02T09:14:00Z, value: {id: 7, status: declined}}
      - {timestamp: 2026-03-02T09:16:00Z, value: {id: 8, status: paid}}
    alerts: 0
