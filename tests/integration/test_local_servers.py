import socket

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from redis import Redis

from citetide.errors import CitetideError
from citetide_services.local.kafka_jars import kafka_programs
from citetide_services.local.kafka_server import KafkaServer
from citetide_services.local.ports import LOOPBACK, free_port
from citetide_services.local.redis_server import RedisServer
from tests.programs import need


def test_kafka_keeps_an_acknowledged_message_through_a_kill(tmp_path):
    need(*kafka_programs())
    server = KafkaServer(tmp_path / "données 𝄞", {"num.partitions": "3"})
    try:
        server.start()
        with KafkaAdminClient(bootstrap_servers=server.address) as admin:
            admin.create_topics(["kept"])
        with KafkaProducer(bootstrap_servers=server.address) as producer:
            producer.send("kept", b"event", partition=2).get(60)
        server.kill()
        server.start()
        with KafkaConsumer(bootstrap_servers=server.address, auto_offset_reset="earliest") as consumer:
            consumer.assign([TopicPartition("kept", 2)])
            assert next(consumer).value == b"event"
    finally:
        server.kill()


def test_redis_keeps_an_acknowledged_write_through_a_kill(tmp_path):
    need("redis-server")
    with RedisServer(tmp_path, {"requirepass": "two words"}) as server:
        Redis.from_url(server.url, password="two words").set("count", 7)
        server.kill()
        server.start()
        assert Redis.from_url(server.url, password="two words").get("count") == b"7"


def test_a_server_that_cannot_start_shows_why(tmp_path):
    need("redis-server")
    with socket.create_server((LOOPBACK, free_port())) as taken, pytest.raises(CitetideError, match="already in use"):
        RedisServer(tmp_path, port=taken.getsockname()[1]).start()


def test_missing_programs_are_named_with_their_packages(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(CitetideError, match="apt-get install default-jre-headless maven`"):
        KafkaServer(tmp_path).start()
    with pytest.raises(CitetideError, match="apt-get install redis-server`"):
        RedisServer(tmp_path).start()
