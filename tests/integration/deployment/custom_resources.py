"""The fields of KEDA's and the Prometheus operator's resources that the manifests use, and no others.

Look a new field up in its project's own definition before adding it: config/crd/bases in kedacore/keda, and
example/prometheus-operator-crd in prometheus-operator/prometheus-operator. A trailing ! marks a required field.
"""

LABELS = {"type": "object", "additionalProperties": {"type": "string"}}
SPECS = {
    "keda.sh/v1alpha1/ScaledObject": {
        "scaleTargetRef!": {"name!": str},
        "minReplicaCount": int,
        "maxReplicaCount": int,
        "advanced": {"horizontalPodAutoscalerConfig": {"behavior": {"scaleDown": {"stabilizationWindowSeconds": int}}}},
        "triggers!": [{"type!": str, "metadata!": LABELS, "authenticationRef": {"name!": str}}],
    },
    "keda.sh/v1alpha1/TriggerAuthentication": {"secretTargetRef": [{"parameter!": str, "name!": str, "key!": str}]},
    "monitoring.coreos.com/v1/PodMonitor": {
        "jobLabel": str,
        "selector!": {"matchLabels": LABELS},
        "podMetricsEndpoints": [
            {"port": str, "path": str, "interval": str, "relabelings": [{"sourceLabels": [str], "targetLabel": str}]}
        ],
    },
    "monitoring.coreos.com/v1/PrometheusRule": {
        "groups": [
            {"name!": str, "rules": [{"alert": str, "expr!": str, "for": str, "labels": LABELS, "annotations": LABELS}]}
        ]
    },
}


def definitions():
    for path, spec in SPECS.items():
        group, version, kind = path.split("/")
        plural, schema = f"{kind.lower()}s", {"openAPIV3Schema": _schema({"spec!": spec})}
        yield {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
            },
        }


def _schema(shape):
    if shape is LABELS:
        return shape
    if isinstance(shape, list):
        return {"type": "array", "items": _schema(shape[0])}
    if isinstance(shape, dict):
        properties = {name.rstrip("!"): _schema(inner) for name, inner in shape.items()}
        return {"type": "object", "properties": properties, "required": [n[:-1] for n in shape if n.endswith("!")]}
    return {"type": {str: "string", int: "integer"}[shape]}
