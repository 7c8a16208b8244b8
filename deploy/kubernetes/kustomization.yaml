# Change the image, the host here and in ingress.yaml, and the proxy's network. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: errand
resources: [deployment.yaml, service.yaml, ingress.yaml, autoscaler.yaml, disruption-budget.yaml]
labels:
  - pairs: { app.kubernetes.io/name: errand }
    includeSelectors: true
images:
  - name: errand
    newName: registry.example.com/errand
    newTag: 0.1.0
configMapGenerator:
  - name: errand
    literals:
      - ERRAND_PUBLIC_URL=https://mcp.example.com
      # The addresses from which the ingress controller connects.
      - ERRAND_TRUSTED_PROXY=10.244.0.0/16
      - ERRAND_METRICS_LISTEN=0.0.0.0:9464
      # Time for the ingress controller to learn that a pod is going.
      - ERRAND_DRAIN_SECONDS=10
