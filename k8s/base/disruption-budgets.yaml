# One replica of a service at a time. The trainer has no budget: it may always move, and then fits again.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: history}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: history}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: classifier}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: classifier}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: predictor-mm}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: predictor-mm}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: predictor-gcn}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: predictor-gcn}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: predictor-blend}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: predictor-blend}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: api}
