apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: errand
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: errand }
  minReplicas: 3
  # Each replica needs its own connections to Postgres, whose default allows 100.
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
