"""Connecting to Kafka, and saying why it did not work."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import errors

from citetide.errors import CitetideError
from citetide.settings import AFTER_UP, Settings

CONNECT_SECONDS = 10


class KafkaUnavailableError(CitetideError):
    """Kafka did not do what was asked. Trying again may help."""


def security_options(settings: Settings) -> dict[str, Any]:
    """The keywords that kafka-python and aiokafka both take."""
    options: dict[str, Any] = {
        "bootstrap_servers": [server.strip() for server in settings.kafka.split(",")],
        "security_protocol": settings.kafka_security,
    }
    if settings.kafka_security.startswith("SASL"):
        if not (settings.kafka_username and settings.kafka_password):
            raise CitetideError("SASL needs CITETIDE_KAFKA_USERNAME and CITETIDE_KAFKA_PASSWORD")
        options["sasl_mechanism"] = settings.kafka_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password
    elif settings.kafka_password:
        raise CitetideError("a Kafka password is set, so set CITETIDE_KAFKA_SECURITY to SASL_SSL (or SASL_PLAINTEXT)")
    if settings.kafka_security.endswith("SSL"):
        options["ssl_context"] = _tls(settings)
    elif settings.kafka_ca or settings.kafka_certificate:
        raise CitetideError("a Kafka certificate is set, so set CITETIDE_KAFKA_SECURITY to SSL or SASL_SSL")
    return options


def _tls(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca)
        if settings.kafka_certificate:
            context.load_cert_chain(settings.kafka_certificate, settings.kafka_key, settings.kafka_key_password or "")
    except OSError as error:
        raise CitetideError(f"cannot load CITETIDE_KAFKA_CA, _CERTIFICATE or _KEY: {error}") from None
    return context


def client_options(settings: Settings) -> dict[str, Any]:
    """The keywords of every kafka-python client."""
    return security_options(settings) | {
        "client_id": "citetide",
        "bootstrap_timeout_ms": CONNECT_SECONDS * 1000,
        "reconnect_backoff_max_ms": 2000,
    }


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    """Turns kafka-python's errors into ones that name a cure."""
    try:
        yield
    except errors.KafkaError as error:
        name = type(error).__name__
        if "Authorization" in name:
            cure = "`citetide topics --print` lists the ACLs that citetide needs."
        elif "Authentication" in name or "Sasl" in name:
            cure = "Check CITETIDE_KAFKA_USERNAME, CITETIDE_KAFKA_PASSWORD and CITETIDE_KAFKA_MECHANISM."
        else:
            cure = f"Check that it runs, and CITETIDE_KAFKA and its security settings. {AFTER_UP}"
        raise KafkaUnavailableError(f"Kafka at {settings.kafka} failed: {str(error)[:300]}. {cure}") from error
