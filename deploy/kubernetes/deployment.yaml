apiVersion: apps/v1
kind: Deployment
metadata:
  name: errand
spec:
  # No `replicas`: the autoscaler owns it.
  selector:
    matchLabels: { app.kubernetes.io/name: errand }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: errand }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # 10 s of draining, the 300 s ceiling of a run, and 30 s to flush the audit log.
      terminationGracePeriodSeconds: 340
      automountServiceAccountToken: false
      # The Service's name would put variables among Errand's own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: errand }
          matchLabelKeys: [pod-template-hash]
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: errand }
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: errand
          image: errand
          envFrom:
            - configMapRef: { name: errand }
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: errand, key: DATABASE_URL }
            - name: ERRAND_MASTER_KEY
              valueFrom:
                secretKeyRef: { name: errand, key: ERRAND_MASTER_KEY }
            - name: ERRAND_ADMIN_KEY
              valueFrom:
                secretKeyRef: { name: errand, key: ERRAND_ADMIN_KEY, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # Not /readyz: a restart while Postgres is away would lose the queued audit rows.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          # No CPU limit. Errand moves busy programs to low-priority threads, and throttling would stop all threads alike.
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
