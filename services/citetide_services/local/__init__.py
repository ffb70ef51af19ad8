"""Kafka, Redis and the services as processes of this machine, for `citetide up` and for tests."""
