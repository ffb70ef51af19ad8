"""Logs as JSON lines on standard error."""

import json
import logging
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from citetide.settings import Settings

# Below WARNING these log whole requests, credentials included. Faust's parts log under the module that subclasses them.
_CHATTY = ("aiokafka", "faust", "kafka", "mode", f"{__package__}.faust_app")


class _JsonLines(logging.Formatter):
    def __init__(self, service: str, secrets: list[str]) -> None:
        super().__init__()
        self._service, self._secrets = service, secrets

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        for secret in self._secrets:
            message = message.replace(secret, "***")
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps(
            {
                "time": time,
                "level": record.levelname,
                "service": self._service,
                "logger": record.name,
                "message": message,
            }
        )


def log_as_json(service: str, settings: Settings) -> None:
    in_url = urlsplit(settings.redis).password or ""
    secrets = [settings.kafka_password, settings.kafka_key_password, settings.redis_password, in_url, unquote(in_url)]
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(service, [secret for secret in secrets if secret]))
    logging.basicConfig(level=settings.log_level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.getLogger().level))
