"""One secured Kafka and Redis, and one stream on them, for all the tests of this folder."""

import io
from contextlib import redirect_stdout

import pytest

from citetide.simulator import simulate
from citetide_services.local.kafka_jars import kafka_programs
from tests.integration.client.secured import SUBJECT, Company
from tests.programs import need
from tests.stream import citetide, drain, running, write_events


def printed_requests(settings, *flags):
    with redirect_stdout(io.StringIO()) as out:
        citetide(settings, "topics", "--print", *flags)
    return out.getvalue().splitlines()


@pytest.fixture(scope="package")
def company(tmp_path_factory):
    """Its administrator has granted what `citetide topics --print` asks for, and nothing more."""
    need(*kafka_programs(), "redis-server")
    with Company(tmp_path_factory.mktemp("company")).running() as company:
        company.administer(printed_requests(company.settings))
        for_certificate = printed_requests(company.mutual, "--principal", f"User:{SUBJECT}")
        company.administer(line for line in for_certificate if line.startswith("kafka-acls.sh"))
        yield company


@pytest.fixture(scope="package")
def stream(company):
    """Every service, with forecasts for 300 simulated papers."""
    papers = write_events(company.folder / "papers.jsonl", list(simulate(300)))
    with running(company.settings, company.folder, "api") as services:
        citetide(company.settings, "publish", papers)
        drain(company.settings)
        yield services


@pytest.fixture
def in_folder_with_papers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_events(tmp_path / "papers.jsonl", [{"id": "A", "year": 2020}])
