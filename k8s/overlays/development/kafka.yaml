apiVersion: v1
kind: Service
metadata:
  name: kafka
spec:
  selector: {app.kubernetes.io/name: kafka}
  ports: [{name: kafka, port: 19092}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
spec:
  serviceName: kafka
  selector:
    matchLabels: {app.kubernetes.io/name: kafka}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kafka}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # the image would take KAFKA_PORT and its like for settings
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kafka
          image: apache/kafka:4.2.2
          envFrom:
            - configMapRef: {name: kafka}
          env:
            - {name: KAFKA_LISTENERS, value: "CLIENT://:19092,HOST://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093"}
            # HOST is for `kubectl port-forward`.
            - {name: KAFKA_ADVERTISED_LISTENERS, value: "CLIENT://kafka:19092,HOST://127.0.0.1:9092"}
          ports: [{name: kafka, containerPort: 19092}]
          readinessProbe:
            tcpSocket: {port: kafka}
            periodSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1536Mi}
          securityContext: # the image writes its configuration under /opt/kafka, so its root stays writable
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /var/lib/kafka/data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
