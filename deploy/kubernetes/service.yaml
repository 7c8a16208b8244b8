apiVersion: v1
kind: Service
metadata:
  name: errand
spec:
  selector: { app.kubernetes.io/name: errand }
  ports:
    - { name: http, port: 80, targetPort: http }
