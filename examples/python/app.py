"""A report in Python: the MTU of each network interface."""

import json

from componentize_py_types import Err, Ok
from wit_world import exports
from wit_world.exports.reporter import Failure_Incomplete
from wit_world.imports import output, system, types


def value_of(thing: types.Object, key: str) -> object:
    """An attribute's value, or None if it is absent."""
    for attribute in thing.attributes:
        if attribute.key == key and isinstance(attribute.value, Ok):
            return attribute.value.value.value
    return None


class Reporter(exports.Reporter):
    def run(self) -> int:
        answer = system.objects("netdev", None)
        rows = [
            {"name": value_of(it, "name"), "mtu": value_of(it, "mtu")}
            for it in answer.objects
        ]
        output.data(json.dumps(rows))
        for row in rows:
            output.text(f"{row['name']} {row['mtu'] or 'N/A'}\n")
        if answer.fault:
            raise Err(Failure_Incomplete(answer.fault.message))
        return 0
