# Everything in a suite but the fields of each step type. `field.rs` documents the keys of a field.

suite:
  shape: object
  fields:
    metadata:
      shape: object
      fields:
        name: {}
        owner: {}
        description: {}
        tags: &strings { shape: list, each: {} }
        schemaVersion: { choices: [v1, v2] }
        telemetry: { shape: bool }
      rules:
        - { unless: { schemaVersion: [v2] }, forbids: [telemetry], because: it needs schemaVersion v2 }

    variables: { shape: map, format: variable-name, each: { shape: any } }

    environment:
      shape: object
      rules:
        - when: { source: [] }
          forbids: [services, dependencies, seed, imageRegistry, imagePullPolicy]
          because: an environment with a source declares nothing itself
      fields:
        services:
          shape: map
          each:
            shape: object
            atLeastOne: [[image, project]]
            rules:
              - { when: { image: [] }, forbids: [project], because: a service is an image or a project }
              - when: { image: [] }
                unless: { project: [] }
                forbids: [endpoint]
                because: only a project has named endpoints
              - when: { project: [] }
                unless: { image: [] }
                forbids: [httpPort, ports, healthCheck]
                because: it is for an image, and this service is a project
              - when: { project: [] }
                unless: { image: [] }
                forbids: [security]
                because: it is for an image, and this service is a project
                stage: pipeline
              - when: { ports: [], healthCheck.type: [http] }
                unless: { httpPort: [] }
                limits: { healthCheck.type: [tcp] }
                because: the service has ports and no httpPort
            fields:
              image: { nonEmpty: true }
              project: { nonEmpty: true, format: project }
              endpoint: { nonEmpty: true }
              httpPort: &port { shape: digits, range: [1, 65535] }
              ports: { shape: list, nonEmpty: true, each: { shape: any } }
              env: &env { shape: map, format: env-name }
              imagePullPolicy: &pullPolicy { choices: [Always, Missing, Never] }
              healthCheck:
                shape: object
                fields:
                  type: { required: true, choices: [tcp, http] }
                  port: *port
                  path: {}
                rules:
                  - { when: { type: [tcp] }, requires: [port], forbids: [path], because: a tcp check only connects to a port }
                  - { when: { type: [http] }, forbids: [port], because: an http check uses the service's httpPort }
              security: &security
                shape: object
                fields:
                  profile: &profile { required: true, choices: [tls, mtls] }
                  endpoint: { shape: size, required: true, format: port-or-name }
                  caCert: &file { nonEmpty: true, format: local-file }
                  clientCert: *file
                  clientKey: *file
                  clientKeyPassword: { format: secret }
                  serverArtifacts:
                    shape: list
                    fields:
                      source: &requiredFile { required: true, format: local-file }
                      target: { required: true, format: container-path }
                rules:
                  - { when: { profile: [mtls] }, requires: [clientCert, clientKey], because: with mtls the client proves who it is }
                  - { when: { profile: [tls] }, forbids: [clientCert, clientKey, clientKeyPassword], because: it needs the mtls profile }

        dependencies:
          shape: map
          each:
            shape: object
            rules:
              - when: { type: [] }
                unless: { type: [kafka] }
                forbids: [schemaRegistry, security]
                because: only a kafka dependency has it
              - when: { type: [] }
                unless: { type: [azureservicebus] }
                forbids: [queues, topics]
                because: only an azureservicebus dependency has it
            fields:
              type:
                required: true
                choices: [azureservicebus, dynamodb, elasticsearch, kafka, mailpit, minio, mongodb,
                  mysql, nats, postgres, rabbitmq, redis, s3, sqlserver]
              version: { shape: name, nullable: true }
              image: { nullable: true }
              env: *env
              schemaRegistry: { shape: bool-or-string, nullable: true }
              security: *security
              queues: &names { shape: list, nullable: true, each: { shape: name } }
              topics:
                shape: list
                nullable: true
                fields:
                  name: { shape: name, required: true }
                  subscriptions: *names

        seed:
          shape: map
          each:
            shape: object
            fields:
              sql: { shape: list, each: *file }

        imageRegistry: {}
        imagePullPolicy: *pullPolicy
        source:
          shape: object
          fields:
            driver: { required: true, choices: [compose] }
            config: { required: true }

    listeners:
      shape: map
      each:
        shape: object
        fields:
          kind: { required: true, choices: [webhook-listener, otlp-receiver] }
          security:
            shape: object
            required: true
            fields:
              profile: *profile
              serverCert: *requiredFile
              serverKey: *requiredFile
              serverKeyPassword: { format: secret }
              clientCaCert: *file
            rules:
              - { when: { profile: [mtls] }, requires: [clientCaCert], because: with mtls the listener checks its callers }
              - { when: { profile: [tls] }, forbids: [clientCaCert], because: it needs the mtls profile }

    steps: { shape: list, required: true, nonEmpty: true, each: { shape: step } }

step:
  id: { required: true, format: step-id }
  type: { required: true }
  description: {}
  capture:
    shape: map
    format: variable-name
    each:
      shape: object
      shorthand: true
      atLeastOne: [[jsonpath, xpath]]
      fields:
        jsonpath: {}
        xpath: {}
      rules:
        - { when: { jsonpath: [] }, forbids: [xpath], because: a capture has one expression }
  verifyMode: { choices: [IMMEDIATE, RETRY] }
  timeout: { shape: name, format: duration }
  continueOnFailure: { shape: bool }

target: { required: true }

composeConfig:
  shape: object
  fields:
    version: { shape: digits, required: true, range: [1, 1] }
    files: { shape: list, required: true, nonEmpty: true, each: { nonEmpty: true } }
    projectDirectory: {}
    profiles: *strings
    envFiles: *strings
    environment: { shape: map }
    startupTimeoutSeconds: { shape: digits }
    cleanupTimeoutSeconds: { shape: digits }
    services:
      shape: map
      each:
        shape: object
        fields:
          service: { required: true }
          port: &requiredPort { shape: digits, required: true, range: [1, 65535] }
          readiness: { shape: any, required: true }
          type: { choices: [http, tcp] }
    dependencies:
      shape: map
      each:
        shape: object
        fields:
          type: { required: true, choices: [postgres] }
          service: { required: true }
          port: *requiredPort
          database: { required: true }
          username: { required: true }
          password: { required: true, format: env-secret }

connectionParts:
  host: &addressed [dynamodb, elasticsearch, kafka, mailpit, minio, mongodb, mysql, nats, postgres,
    rabbitmq, redis, s3, sqlserver]
  port: *addressed
  username: [mongodb, mysql, nats, postgres, rabbitmq, sqlserver]
  password: [mongodb, mysql, nats, postgres, rabbitmq, redis, sqlserver]
  database: [mongodb, mysql, postgres, sqlserver]

seededKinds: [mysql, postgres, sqlserver]
