"""The deployment files, as compose and Kustomize read them."""

import json
import subprocess
from functools import cache
from typing import NamedTuple

import yaml

from tests.programs import ROOT, need

OVERLAYS = ("development", "production")
MONITORING = ROOT / "monitoring"


class Launch(NamedTuple):
    """How a container of ours is started."""

    has_torch: bool
    arguments: list[str]
    environment: dict[str, str]


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@cache
def compose():
    need("docker-compose")
    return json.loads(output("docker-compose", "--profile=demo", "config", "--format=json", cwd=ROOT))["services"]


@cache
def manifests(overlay):
    need("kubectl")
    return list(yaml.safe_load_all(output("kubectl", "kustomize", ROOT / "k8s/overlays" / overlay)))


def of_kind(overlay, *kinds):
    return {item["metadata"]["name"]: item for item in manifests(overlay) if item["kind"] in kinds}


def container(workload):
    (only,) = workload["spec"]["template"]["spec"]["containers"]
    return only


def compose_launches():
    """Those that run the image's own entry point."""
    return {
        name: Launch("trainer" in service["image"], service["command"], service["environment"])
        for name, service in compose().items()
        if service["image"].startswith("citetide") and not service.get("entrypoint")
    }


def manifest_launches(overlay, secret=None):
    """`secret` is what the operator puts in the Secret that the manifests refer to."""
    launches = {}
    for name, workload in of_kind(overlay, "Deployment", "Job").items():
        own, environment = container(workload), {}
        for source in own["envFrom"]:
            map_name = source.get("configMapRef", {}).get("name")
            environment |= of_kind(overlay, "ConfigMap")[map_name]["data"] if map_name else secret
        environment |= {entry["name"]: entry["value"] for entry in own.get("env", ())}
        launches[name] = Launch("trainer" in own["image"], own["args"], environment)
    return launches


def alert_rules():
    return yaml.safe_load((MONITORING / "alerts.yaml").read_text())["spec"]


def panel_queries():
    """(panel, query) for each query of each dashboard."""
    for path in sorted(MONITORING.glob("dashboards/*.json")):
        for panel in json.loads(path.read_text())["panels"]:
            for target in panel["targets"]:
                yield panel["title"], target["expr"]
