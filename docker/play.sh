#!/bin/bash
# Starts Firn and Datagen, then gives Datagen the second schema. Firn's config never changes.
set -euo pipefail
connect=http://connect:8083

put() {
  local reply
  reply=$(curl -sS -X PUT -H 'Content-Type: application/json' --data-binary @- \
    "$connect/connectors/$1/config")
  if [[ $reply == *'"error_code"'* ]]; then
    echo "$reply" >&2
    return 1
  fi
}

generate() {
  put datagen <<JSON
{
  "connector.class": "io.confluent.kafka.connect.datagen.DatagenConnector",
  "kafka.topic": "user",
  "schema.filename": "/schemas/$1",
  "schema.keyfield": "username",
  "max.interval": "1000"
}
JSON
}

echo "Waiting for Schema Registry and Connect"
timeout 600 bash -c "until curl -fs -o /dev/null http://schema-registry:8081/subjects \
  && curl -fs -o /dev/null $connect/connectors; do sleep 2; done"

generate user-1.avsc
put firn < /play/firn.json
echo "Loading nine fields into KAFKA.RAW.KAFKA_USER_DATA"
sleep 30

generate user-2.avsc
echo "The records now have email and notes: the table should gain both"
sleep 30
curl -sS "$connect/connectors/firn/status"
