"""Checking records against the committed JSON Schemas."""

import json

from jsonschema import Draft202012Validator

from tests.programs import ROOT


def validator(kind):
    schema = json.loads((ROOT / f"docs/schemas/{kind}.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def assert_valid(kind, records):
    """There is at least one, and the schema knows each of their fields."""
    check = validator(kind)
    assert records
    for record in records:
        check.validate(record)
        assert record.keys() <= check.schema["properties"].keys()
