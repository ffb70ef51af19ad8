apiVersion: batch/v1
kind: Job
metadata:
  name: topics
spec:
  backoffLimit: 10
  ttlSecondsAfterFinished: 60 # a Job cannot be changed, so it must be gone before the next apply
  template:
    metadata:
      labels: {app.kubernetes.io/component: topics}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: citetide
          image: citetide:0.1.0
          args: [topics]
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 256Mi}
