# One process owns a data folder, so there is one replica.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lineage-aggregator
spec:
  replicas: 1
  serviceName: lineage-aggregator
  selector:
    matchLabels: {app.kubernetes.io/name: lineage-aggregator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lineage-aggregator}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/scheme: https
        prometheus.io/port: "5000"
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
      terminationGracePeriodSeconds: 60
      containers:
        - name: aggregator
          image: lineage-mesh:0.1.0
          args: [aggregator, --config, /config/lineage.toml]
          env:
            - {name: LINEAGE_MESH_NATS, value: "tls://nats:4222"}
          ports:
            - {name: http, containerPort: 5000}
            - {name: grpc, containerPort: 50051}
          # None depends on NATS or on another region: a server that is cut off goes on working.
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTPS}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: lineage-config}}
        - {name: secrets, secret: {secretName: lineage-aggregator, defaultMode: 0440}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: lineage-aggregator
spec:
  selector: {app.kubernetes.io/name: lineage-aggregator}
  ports:
    - {name: http, port: 5000, targetPort: http}
    - {name: grpc, port: 50051, targetPort: grpc}
