title: Since when is a misspelt field refused?
steps:
- name: misspell data, with Strict
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, dta: {mode: fast}}
  query: {fieldValidation: Strict}
