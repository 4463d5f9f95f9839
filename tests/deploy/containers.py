"""What each container of deploy/ is given, under Compose and under Kubernetes, and that on this machine."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"
HUB_HOST = "hub.example.com"
_IMAGE_ENVIRONMENT = dict(re.findall(r"(LINEAGE_MESH_\w+)=(\S+)", (DEPLOY / "Dockerfile").read_text()))


def read_yaml(path):
    return yaml.safe_load(path.read_text())


def make_secrets(deploy, **variables):
    command = ["env", *(f"{name}={value}" for name, value in variables.items()), deploy / "make-secrets"]
    return subprocess.run(command, capture_output=True, text=True)


def copy_with_secrets(folder):
    deploy = shutil.copytree(DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns("secrets", ".env"))
    made = make_secrets(deploy, HUB_HOST=HUB_HOST, REGIONS="eu us")
    assert (made.returncode, made.stderr) == (0, "")
    return deploy


@dataclass
class Container:
    image: str
    arguments: list
    environment: dict
    mounts: dict  # by path, the folder that it shows; None for an empty volume

    @property
    def program(self):
        return self.image.partition(":")[0].rpartition("/")[2]

    def unpacked(self, root, addresses=None):
        """Its arguments and environment, with its mounts copied under `root`, and `addresses` replaced."""
        paths = re.compile(rf"(?<![\w/.])(?:{'|'.join(self.mounts)})\b")

        def local(text):
            text = re.sub(r"[\w.-]+:\d+", lambda found: (addresses or {}).get(found[0], found[0]), text)
            return paths.sub(lambda found: f"{root}{found[0]}", text)

        for path, source in self.mounts.items():
            target = root / path.lstrip("/")
            target.mkdir(parents=True)
            for file in source.iterdir() if source else ():
                text = file.read_text()
                (target / file.name).write_text(local(text) if file.suffix in (".toml", ".yml") else text)
        environment = (_IMAGE_ENVIRONMENT if self.program == "lineage-mesh" else {}) | self.environment
        return list(map(local, self.arguments)), {name: local(value) for name, value in environment.items()}


def compose_containers(deploy):
    variables = dict(line.split("=") for line in (deploy / ".env").read_text().split())
    found = {}
    for name, service in read_yaml(deploy / "compose.yaml")["services"].items():
        environment = {
            key: re.sub(r"\$\{(\w+)[^}]*\}", lambda found: variables[found[1]], value)
            for key, value in service.get("environment", {}).items()
        }
        volumes = (each.split(":") for each in service["volumes"])
        mounts = {path: deploy / source if source[0] == "." else None for source, path, *_ in volumes}
        found[name] = Container(service["image"], service.get("command", []), environment, mounts)
    return found


def kustomized(folder):
    """The objects, and the data of each generated ConfigMap."""
    settings, objects, maps = read_yaml(folder / "kustomization.yaml"), [], {}
    for path in (folder / each for each in settings.get("resources", ())):
        more = kustomized(path) if path.is_dir() else (yaml.safe_load_all(path.read_text()), {})
        objects += more[0]
        maps |= more[1]
    for generator in settings.get("configMapGenerator", ()):
        files = {name: (folder / name).read_text() for name in generator.get("files", ())}
        maps[generator["name"]] = files | dict(each.split("=") for each in generator.get("literals", ()))
    return objects, maps


def kubernetes_containers(deploy, site):
    """With the secrets that docs/deploy.md has made of the folders in secrets/."""
    objects, maps = kustomized(deploy / "kubernetes" / site)

    def secret(name):
        return deploy / "secrets" / site / name.removeprefix("lineage-")

    def value(variable, earlier):
        match variable:
            case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                return (secret(name) / key).read_text()
            case {"valueFrom": {"configMapKeyRef": {"name": name, "key": key}}}:
                return maps[name][key]
        return re.sub(r"\$\((\w+)\)", lambda found: earlier[found[1]], variable["value"])

    def folder(volume):
        match volume:
            case {"secret": {"secretName": name}}:
                return secret(name)
            case {"configMap": {"name": name}}:
                (target := deploy / "maps" / site / name).mkdir(parents=True, exist_ok=True)
                for key, text in maps[name].items():
                    (target / key).write_text(text)
                return target
        return None

    found = {}
    for workload in (each["spec"] for each in objects if "template" in each["spec"]):
        pod, environment = workload["template"]["spec"], {}
        [container] = pod["containers"]
        for variable in container["env"]:
            environment[variable["name"]] = value(variable, environment)
        volumes = {each["name"]: folder(each) for each in pod["volumes"]}
        volumes |= {each["metadata"]["name"]: None for each in workload.get("volumeClaimTemplates", ())}
        mounts = {each["mountPath"]: volumes[each["name"]] for each in container["volumeMounts"]}
        name = "aggregator" if container["name"] == "aggregator" else f"{site}-{container['name']}"
        found[name] = Container(container["image"], container["args"], environment, mounts)
    return found
