apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  activeDeadlineSeconds: -5
  containers:
  - name: app
    image: example.com/app:1
