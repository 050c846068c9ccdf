"""What the package and the containers are said to need, against what the code uses."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from memory_project.stack import postgres
from memory_project.stack.programs import conda_prefix
from tests.managed.servers import ROOT
from tests.upgrade.surface import READS_VARIABLE

pytestmark = pytest.mark.slow

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
NOT_FOR_COMPOSE = {"TIEBREAK_DEBUG", "TIEBREAK_TRANSACTION_POOLING", "SERVER_SOFTWARE"}


def test_compose_accepts_the_file_and_passes_every_setting_on(tmp_path):
    names = set(READS_VARIABLE.findall((ROOT / "memory_project/settings.py").read_text())) - NOT_FOR_COMPOSE
    chosen = {name: f"my-{name}" for name in names - {"DATABASE_URL", "REDIS_URL"}}
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in chosen.items()))
    compose = conda_prefix("docker-compose-5", ["docker-compose 5.*"]) / "bin/docker-compose"
    command = [compose, "--file", ROOT / "compose.yaml", "--env-file", tmp_path / ".env", "config", "--format=json"]

    assert "POSTGRES_PASSWORD" in subprocess.run(command, env={}, capture_output=True, text=True).stderr
    services = json.loads(subprocess.check_output(command, env={"POSTGRES_PASSWORD": "secret"}))["services"]

    for part in ("prepare", "web", "detection", "delivery", "beat"):
        assert chosen.items() - services[part]["environment"].items() == set()
    tuning = {f"{name}={value}" for name, value in postgres.SETTINGS.items() if name != "listen_addresses"}
    assert tuning <= set(services["postgres"]["command"])


def test_every_imported_package_is_declared():
    def normal(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    own = [
        package for package in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"] if "/" not in package
    ]
    nodes = [
        node for name in own for file in (ROOT / name).rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))
    ]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    foreign = {name.partition(".")[0] for name in imported} - {*own, "tiebreak_client", *sys.stdlib_module_names}
    declared, providers = set(map(normal, PROJECT["project"]["dependencies"])), packages_distributions()
    assert len(foreign) > 30
    assert [name for name in foreign if not declared & set(map(normal, providers[name]))] == []
