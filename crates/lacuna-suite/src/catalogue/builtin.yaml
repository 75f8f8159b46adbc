# The built-in step types. `field.rs` documents the keys of a field.
# A field's `sample` is what a skeleton step holds until someone fills it in. One with
# `scaffold` in it keeps the step unfinished.

families:
  cache-assert: { asserts: true, intent: Check what a cache or search index holds. }
  db-assert: { asserts: true, intent: Check what a database holds. }
  http: { asserts: true, intent: Send a request to a service and check the reply. }
  mail-expect: { asserts: true, asynchronous: true, intent: Wait for an email to arrive. }
  metrics-assert: { asserts: true, intent: Check a metric that a service exposes. }
  mq-expect: { asserts: true, asynchronous: true, intent: Wait for a message on a broker. }
  mq-publish: { intent: Put a message on a broker. }
  script: { intent: Run code where no other step type fits. }
  storage-assert: { asserts: true, intent: Check an object in a bucket. }
  trace-expect: { asserts: true, asynchronous: true, intent: Wait for a span of a trace. }
  webhook-listen: { asserts: true, asynchronous: true, intent: Wait for a service to call back. }

types:
  http.rest:
    description: Calls a REST endpoint. With no expectation, any 2xx status passes.
    targets: { service: true }
    protocol: HTTP
    rules:
      - when: { method: [HEAD] }
        forbids: &bodyChecks [expect.json, expect.bodyContains]
        because: the reply to HEAD has no body
        stage: pipeline
      - when: { expect.status: ["204", "304"] }
        unless: { method: [HEAD] }
        forbids: *bodyChecks
        because: a reply with this status has no body
        stage: pipeline
    fields:
      method: { required: true, choices: [GET, POST, PUT, DELETE, PATCH, HEAD, OPTIONS], sample: GET }
      path: &path { required: true, role: locator, format: url-path, sample: / }
      headers: { shape: map }
      body: { shape: any }
      expect:
        shape: object
        role: expectation
        fields:
          status: { shape: digits, impossible: 599 }
          json:
            shape: map
            nonEmpty: true
            format: json-path
            each:
              shape: object
              shorthand: true
              fields:
                exists: { shape: bool, presence: true, required: true }
          bodyContains: { shape: text, nonEmpty: true }

  http.soap:
    description: Calls a SOAP endpoint. With no expectation, status 200 and no fault passes.
    targets: { service: true }
    protocol: HTTP
    fields:
      path: *path
      envelope: { required: true, sample: <Envelope/> }
      action: {}
      expect:
        shape: object
        role: expectation
        fields:
          status: { shape: digits, impossible: 599 }
          fault: { shape: bool }
          xpath:
            shape: list
            fields:
              path: { required: true, role: locator }
              value: { shape: text, required: true }

  db-assert.postgres:
    description: Runs a query on PostgreSQL and checks the rows.
    targets: { dependencies: [postgres] }
    ignoresSecrets: true
    fields: &sql
      query: { required: true, sample: SELECT 1 AS scaffold }
      parameters: { shape: map }
      expect:
        shape: object
        required: true
        role: expectation
        atLeastOne: [[rowCount, row]]
        fields:
          rowCount: { shape: digits, sample: 0 }
          row: { shape: map }

  db-assert.mysql:
    description: Runs a query on MySQL and checks the rows.
    targets: { dependencies: [mysql] }
    ignoresSecrets: true
    fields: *sql

  db-assert.sqlserver:
    description: Runs a query on SQL Server and checks the rows.
    targets: { dependencies: [sqlserver] }
    ignoresSecrets: true
    fields: *sql

  db-assert.mongodb:
    description: Filters a MongoDB collection and checks the documents.
    targets: { dependencies: [mongodb] }
    ignoresSecrets: true
    fields:
      collection: { required: true, role: locator, sample: scaffold-collection }
      filter: { required: true, sample: "{}" }
      expect:
        shape: object
        required: true
        role: expectation
        atLeastOne: [[count, document]]
        fields:
          count: { shape: digits, sample: 0 }
          document: { shape: map }

  db-assert.dynamodb:
    description: Fetches a DynamoDB item by its key and checks it.
    targets: { dependencies: [dynamodb] }
    ignoresSecrets: true
    fields:
      table: { required: true, role: locator, sample: scaffold-table }
      key: { required: true, role: locator, sample: '{"id": "scaffold"}' }
      expect:
        shape: object
        required: true
        role: expectation
        fields:
          exists: { shape: bool, presence: true, sample: false }
          item: { shape: map }
        rules:
          - { when: { exists: ["false"] }, forbids: [item], because: an absent item has no attributes, stage: pipeline }

  cache-assert.redis:
    description: Reads a Redis key and checks its value, presence or length.
    targets: { dependencies: [redis] }
    ignoresSecrets: true
    rules:
      - { when: { operation: [hget] }, requires: [field], because: hget reads one field of a hash }
      - { when: { operation: [get, hget] }, requires: [expect.value], because: this operation reads a value }
      - { when: { operation: [exists, ttl] }, requires: [expect.exists], because: this operation answers yes or no }
      - { when: { operation: [hlen, llen, scard] }, requires: [expect.length], because: this operation counts }
    fields:
      key: { required: true, role: locator, sample: scaffold-key }
      operation: { required: true, choices: [get, hget, exists, ttl, hlen, llen, scard], sample: exists }
      field: { role: locator }
      expect:
        shape: object
        required: true
        role: expectation
        fields:
          exists: { shape: bool, presence: true, sample: false }
          value: { shape: text }
          length: { shape: digits }

  cache-assert.elasticsearch:
    description: Searches an Elasticsearch index and checks the hits.
    targets: { dependencies: [elasticsearch] }
    fields:
      index: { shape: name, required: true, role: locator, format: path-segment, sample: scaffold-index }
      query: {}
      expect:
        shape: object
        required: true
        role: expectation
        fields:
          count: { shape: digits, sample: 0 }
          min-count: { shape: digits }
          fields:
            shape: list
            fields:
              field: { required: true, role: locator, format: undotted }
              value: { shape: text, required: true }

  mq-publish.kafka:
    description: Publishes a record to a Kafka topic.
    targets: { service: true, dependencies: [kafka] }
    protocol: Kafka
    fields:
      topic: &topic { shape: name, required: true, role: locator, sample: scaffold-topic }
      payload: &payload { shape: text, required: true, sample: scaffold }
      key: { shape: text }
      headers: { shape: map }
      avro:
        shape: object
        fields:
          schemaRegistry: { required: true, role: locator, dependency: kafka }
          subject: { required: true }
          schema: { required: true }
          record: { shape: map, required: true }

  mq-publish.rabbitmq:
    description: Publishes a message to a RabbitMQ exchange.
    targets: { dependencies: [rabbitmq] }
    fields:
      routingKey: { required: true, role: locator, sample: scaffold-queue }
      payload: *payload
      exchange: { role: locator }
      headers: { shape: map }

  mq-publish.nats:
    description: Publishes a message to a NATS subject.
    targets: { dependencies: [nats] }
    fields:
      subject: &subject { required: true, role: locator, sample: scaffold-subject }
      payload: *payload
      stream: { role: locator }

  mq-publish.redis:
    description: Adds an entry to a Redis stream.
    targets: { dependencies: [redis] }
    fields:
      stream: &stream { required: true, role: locator, sample: scaffold-stream }
      payload: *payload

  mq-publish.azureservicebus:
    description: Sends a message to a Service Bus queue or topic.
    targets: { dependencies: [azureservicebus] }
    exactlyOne: [[queue, topic]]
    fields:
      queue: &queue { shape: name, role: locator, sample: scaffold-queue }
      topic: { shape: name, role: locator }
      payload: *payload
      properties: { shape: map }

  mq-expect.kafka:
    description: Waits for a matching record on a Kafka topic.
    targets: { service: true, dependencies: [kafka] }
    protocol: Kafka
    fields:
      topic: *topic
      avro:
        shape: object
        fields:
          schemaRegistry: { required: true, role: locator, dependency: kafka }
          subject: {}
          schema: {}
      match:
        shape: object
        required: true
        role: expectation
        atLeastOne: [[key, headers, payloadContains, json]]
        fields:
          key: { shape: text }
          headers: { shape: map }
          payloadContains: &contains { shape: text, sample: scaffold }
          json: { shape: map }

  mq-expect.rabbitmq:
    description: Waits for a matching message on a RabbitMQ queue.
    targets: { dependencies: [rabbitmq] }
    fields:
      queue:
        shape: name
        required: true
        role: locator
        sample: scaffold-queue
        # The default exchange routes to the queue that the key names.
        copies: { from: routingKey, unless: exchange }
      match:
        shape: object
        required: true
        role: expectation
        atLeastOne: [[headers, payloadContains, json]]
        fields:
          headers: { shape: map }
          payloadContains: *contains
          json: { shape: map }

  mq-expect.nats:
    description: Waits for a matching message on a NATS subject.
    targets: { dependencies: [nats] }
    fields:
      subject: *subject
      stream: { role: locator }
      match: &payloadMatch
        shape: object
        required: true
        role: expectation
        atLeastOne: [[payloadContains, json]]
        fields:
          payloadContains: *contains
          json: { shape: map }

  mq-expect.redis:
    description: Waits for a matching entry on a Redis stream.
    targets: { dependencies: [redis] }
    fields:
      stream: *stream
      match: *payloadMatch

  mq-expect.azureservicebus:
    description: Waits for a matching message on a Service Bus queue or subscription.
    targets: { dependencies: [azureservicebus] }
    atLeastOne: [[expectPayloadContains, expectProperties]]
    rules:
      - { unless: { queue: [], topic: [] }, requires: [queue], because: &entity "the step reads a queue, or else a topic's subscription" }
      - { when: { queue: [] }, forbids: [topic, subscription], because: *entity }
      - { when: { topic: [] }, unless: { queue: [] }, requires: [subscription], because: *entity }
    fields:
      queue: *queue
      topic: { shape: name, role: locator }
      subscription: { role: locator, sample: scaffold-subscription }
      expectPayloadContains: { shape: text, role: expectation, sample: scaffold }
      expectProperties: { shape: map, role: expectation }

  mail-expect.smtp:
    description: Waits for matching mail in Mailpit. With no count, one or more passes.
    targets: { dependencies: [mailpit] }
    fields:
      expect:
        shape: object
        required: true
        role: expectation
        fields:
          count: { shape: digits, range: [1, 2147483647] }
          match:
            shape: object
            required: true
            atLeastOne: [[to, subject-contains, body-contains]]
            fields:
              to: {}
              subject-contains: *contains
              body-contains: { shape: text }

  metrics-assert.prometheus:
    description: Scrapes a service's Prometheus endpoint and checks one metric.
    targets: { service: true }
    protocol: HTTP
    fields:
      metric: { required: true, role: locator, sample: scaffold_metric }
      path: { role: locator, format: url-path }
      labels: { shape: map, role: locator }
      expect:
        shape: object
        required: true
        role: expectation
        atLeastOne: [[value, min, max]]
        fields:
          value: { shape: name, sample: 0, impossible: -1999999999 }
          min: { shape: name, impossible: 1999999999999999999 }
          max: { shape: name, impossible: -1999999999999999999 }

  storage-assert.s3:
    description: Fetches an object from S3 or MinIO and checks it.
    targets: { dependencies: [s3, minio] }
    fields:
      bucket: { required: true, role: locator, sample: scaffold-bucket }
      key: { required: true, role: locator, sample: scaffold-key }
      expect:
        shape: object
        required: true
        role: expectation
        fields:
          exists: { shape: bool, presence: true, sample: false }
          size: { shape: size }
          minSize: { shape: size, impossible: 1999999999999999 }
          sha256: { impossible: &noDigest ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff }
          contentType: {}
          contentContains: { shape: text }
          metadata: { shape: map }
        rules:
          - when: { exists: ["false"] }
            forbids: [size, minSize, sha256, contentType, contentContains, metadata]
            because: an absent object has nothing to check
            stage: pipeline
          - { when: { size: [] }, forbids: [minSize], because: the size is already exact, stage: pipeline }

  webhook-listen.http:
    description: Waits for a matching request at a listener that the runner hosts.
    fields:
      listener: { required: true, role: locator, hosts: webhook-listener, sample: scaffold_listener }
      match:
        shape: object
        required: true
        role: expectation
        atLeastOne: [[method, path, headers, bodyContains, peerCertificateSha256]]
        fields:
          method: { sample: POST, impossible: TRACE }
          path: { impossible: /lacuna-falsified }
          headers: { shape: map }
          bodyContains: { shape: text }
          peerCertificateSha256: { format: peer-certificate, impossible: *noDigest }

  trace-expect.otlp:
    description: Waits for a matching span at an OTLP receiver that the runner hosts.
    fields:
      receiver: { required: true, role: locator, hosts: otlp-receiver, sample: scaffold_receiver }
      match:
        shape: object
        required: true
        role: expectation
        fields:
          traceId: { required: true, role: locator, sample: 5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e }
          service: {}
          spanName: {}
          attributes: { shape: map }
          peerCertificateSha256: { format: peer-certificate, impossible: *noDigest }

  script.csharp:
    description: Runs C#. The step fails if the script throws.
    exactlyOne: [[code, file]]
    fields:
      code: { nonEmpty: true, script: code, sample: // scaffold }
      file: { nonEmpty: true, role: locator, script: file }
