apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 1
  serviceName: nats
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
          args: [--config, /config/region.conf, --http_port, "8222"]
          env:
            - name: hub_address
              valueFrom: {configMapKeyRef: {name: lineage-site, key: hub}}
            - name: region_name
              valueFrom: {configMapKeyRef: {name: lineage-site, key: region}}
            - name: hub_password
              valueFrom: {secretKeyRef: {name: nats, key: hub-password}}
            - name: NODE_PASSWORD
              valueFrom: {secretKeyRef: {name: nats, key: node-password}}
            - name: ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: nats, key: admin-password}}
            # nats-server reads a variable as configuration text, hence the quotes within quotes.
            - {name: CLIENT_LISTEN, value: '"0.0.0.0:4222"'}
            - {name: REGION, value: '"$(region_name)"'}
            - {name: HUB_URL, value: '"tls://$(region_name):$(hub_password)@$(hub_address)"'}
            - {name: STORE_DIR, value: '"/data"'}
            - {name: TLS_CA, value: '"/secrets/ca.pem"'}
            - {name: TLS_CERT, value: '"/secrets/cert.pem"'}
            - {name: TLS_KEY, value: '"/secrets/key.pem"'}
          ports:
            - {name: client, containerPort: 4222}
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
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - {name: config, configMap: {name: nats-config}}
        - {name: secrets, secret: {secretName: nats, defaultMode: 0440}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app.kubernetes.io/name: nats}
  ports:
    - {name: client, port: 4222, targetPort: client}
