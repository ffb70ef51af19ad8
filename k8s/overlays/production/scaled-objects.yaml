# lagThreshold is the messages that may wait for each replica. A message of an input topic may hold many events.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: history}
spec:
  scaleTargetRef: {name: history}
  triggers:
    - type: kafka
      metadata: {consumerGroup: citetide.history, lagThreshold: "1000"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: classifier}
spec:
  scaleTargetRef: {name: classifier}
  triggers:
    - type: kafka
      metadata: {consumerGroup: citetide.classifier, lagThreshold: "50000"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: predictor-mm}
spec:
  scaleTargetRef: {name: predictor-mm}
  triggers:
    - type: kafka
      metadata: {consumerGroup: citetide.predictor-mm, lagThreshold: "50000"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: predictor-gcn}
spec:
  scaleTargetRef: {name: predictor-gcn}
  triggers:
    - type: kafka
      metadata: {consumerGroup: citetide.predictor-gcn, lagThreshold: "50000"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: predictor-blend}
spec:
  scaleTargetRef: {name: predictor-blend}
  triggers:
    - type: kafka
      metadata: {consumerGroup: citetide.predictor-blend, lagThreshold: "50000"}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: kafka}
spec:
  secretTargetRef:
    - {parameter: username, name: citetide, key: CITETIDE_KAFKA_USERNAME}
    - {parameter: password, name: citetide, key: CITETIDE_KAFKA_PASSWORD}
