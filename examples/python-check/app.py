"""A site's check in Python: zswap should be off."""

from componentize_py_types import Err, Ok
from wit_world import exports
from wit_world.exports.reporter import Failure_Incomplete
from wit_world.imports import output, reads


def report(status: output.Status, observed: str) -> None:
    advice = "boot with zswap.enabled=0"
    output.add_finding(
        output.Finding("site-zswap", status, "zswap", [], observed, "off", advice)
    )


class Reporter(exports.Reporter):
    def run(self) -> int:
        answer = reads.objects("site-zswap", None)
        if answer.fault:
            raise Err(Failure_Incomplete(answer.fault.message))
        for module in answer.objects:
            enabled = next(it for it in module.attributes if it.key == "enabled").value
            if not isinstance(enabled, Ok):
                report(output.Status.UNKNOWN, enabled.value.detail)
            elif enabled.value.value:
                report(output.Status.WARN, "on")
            else:
                report(output.Status.OK, "off")
        return 0
