# yaml-language-server: $schema=../../scenario.schema.json
title: A Secret's type cannot change
steps:
- create: &secret
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    stringData: {username: admin}
- name: change its type
  patch: {<<: *secret, type: kubernetes.io/basic-auth}
- name: read it back
  get: *secret
  show: [type]
