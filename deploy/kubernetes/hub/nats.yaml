apiVersion: apps/v1
kind: Deployment
metadata:
  name: nats
spec:
  replicas: 1
  # Two hubs would not know of each other.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nats}
    spec:
      automountServiceAccountToken: false
      # Else each Service's name becomes variables, which a server could take for its settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: nats:2.11.9-alpine
          args: [--config, /config/hub.conf, --http_port, "8222"]
          env:
            - name: hub_address
              valueFrom: {configMapKeyRef: {name: lineage-site, key: hub}}
            - name: EU_PASSWORD
              valueFrom: {secretKeyRef: {name: nats, key: eu-password}}
            - name: US_PASSWORD
              valueFrom: {secretKeyRef: {name: nats, key: us-password}}
            - name: AGGREGATOR_PASSWORD
              valueFrom: {secretKeyRef: {name: nats, key: aggregator-password}}
            # nats-server reads a variable as configuration text, hence the quotes within quotes.
            - {name: CLIENT_LISTEN, value: '"0.0.0.0:4222"'}
            - {name: LEAF_LISTEN, value: '"0.0.0.0:7422"'}
            - {name: LEAF_ADVERTISE, value: '"$(hub_address)"'}
            - {name: TLS_CA, value: '"/secrets/ca.pem"'}
            - {name: TLS_CERT, value: '"/secrets/cert.pem"'}
            - {name: TLS_KEY, value: '"/secrets/key.pem"'}
          ports:
            - {name: client, containerPort: 4222}
            - {name: leaf, containerPort: 7422}
            - {name: monitor, containerPort: 8222}
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - {name: config, configMap: {name: nats-config}}
        - {name: secrets, secret: {secretName: nats, defaultMode: 0440}}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app.kubernetes.io/name: nats}
  ports:
    - {name: client, port: 4222, targetPort: client}
---
apiVersion: v1
kind: Service
metadata:
  name: nats-leaf
spec:
  # All that regions need to reach. Limit it to them with loadBalancerSourceRanges.
  type: LoadBalancer
  selector: {app.kubernetes.io/name: nats}
  ports:
    - {name: leaf, port: 7422, targetPort: leaf}
