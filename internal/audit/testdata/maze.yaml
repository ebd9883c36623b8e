# Each duration here is hard to reach in its own way.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mazes.test.k8s.io
spec:
  group: test.k8s.io
  scope: Namespaced
  names: {kind: Maze, plural: mazes}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {namespace: nowhere, name: nothing}}
  versions:
  - name: v0
    served: false
    storage: false
    schema:
      openAPIV3Schema: {type: object, properties: {unservedTimeout: {type: string}}}
  - name: v1
    served: true
    storage: false
    schema:
      openAPIV3Schema: {type: object, properties: {oldTimeout: {type: string}}}
  - name: v2
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations: [{rule: self.metadata.name == 'cluster'}]
        required: [spec]
        properties:
          metadata: {type: object, properties: {name: {type: string}}}
          spec:
            type: object
            required: [id, address, peers]
            properties:
              id: {type: string, minLength: 12, pattern: '^[A-Z]{2}-[0-9a-f]+$'}
              address: {type: string, format: ipv4}
              peers:
                type: array
                minItems: 2
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    peerTimeout: {type: string, format: duration}
              timeouts: {type: object, additionalProperties: {type: string}}
              retryIntervals: {type: array, items: {type: string, pattern: '^([0-9]{1,5}(h|m|s))+$'}}
              step:
                type: object
                required: [type]
                x-kubernetes-validations:
                - {rule: "(self.type == 'Run') == has(self.run)", message: run goes with Run}
                - {rule: "(self.type == 'Wait') == has(self.wait)", message: wait goes with Wait}
                properties:
                  type: {type: string, enum: [Run, Wait]}
                  run: {type: object, properties: {command: {type: string}}}
                  wait:
                    type: object
                    x-kubernetes-validations: [{rule: has(self.reason) && self.reason.startsWith('because')}]
                    properties:
                      reason: {type: string, maxLength: 50}
                      delay: {type: string}
              source:
                type: object
                oneOf: [{required: [url]}, {required: [poll]}]
                properties:
                  url: {type: string}
                  poll: {type: object, properties: {interval: {type: string}}}
              range:
                type: object
                required: [low, high]
                x-kubernetes-validations: [{rule: self.low <= self.high}]
                properties:
                  low: {type: integer, format: int32, minimum: 0}
                  high: {type: integer, format: int32, minimum: 0}
              ports: {type: array, items: {type: object, properties: {port: {x-kubernetes-int-or-string: true}}}}
              replicas: {type: integer, format: int32}
              minutesTimeout: {type: string, pattern: '^([0-9]{1,3}m)?([0-9]{1,2}s)?$', minLength: 2}
              guardedTimeout:
                type: string
                x-kubernetes-validations: [{rule: duration(self) >= duration('10000h')}]
              sealed:
                type: object
                not: {required: [timeout]}
                properties: {timeout: {type: string}}
          status:
            type: object
            properties:
              lastDuration: {type: string}
