# For the cluster's default controller. docs/deploy.md lists the timeouts and sizes to set on it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: errand
spec:
  tls:
    - hosts: [mcp.example.com]
      secretName: errand-tls
  rules:
    - host: mcp.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: errand
                port: { name: http }
