apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sandboxes.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Sandbox, plural: sandboxes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              lifetime: {type: string, format: duration}
---
apiVersion: example.com/v1
kind: Sandbox
metadata:
  name: demo
spec:
  lifetime: 168h
