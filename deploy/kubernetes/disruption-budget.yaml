apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: errand
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: errand }
