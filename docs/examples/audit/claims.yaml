apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: claims.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Claim, plural: claims}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [pool]
            properties:
              pool: {type: string, pattern: '^pool-[a-z]{3,}$'}
              lifetime: {type: string, format: duration}
              timeout: {type: string, pattern: '^([0-9]+(s|m))+$'}
              retention: {type: string, pattern: '^[0-9]+(d|h|m|s)$'}
              grace: {type: string}
          status:
            type: object
            properties:
              boundAt: {type: string, format: date-time}
              waitTime: {type: string}
