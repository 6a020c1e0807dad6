"""Outputs for continuous integration: JUnit XML and a Markdown summary."""

from xml.etree import ElementTree

from .. import narrative
from ..gates import Outcome
from ..language import Language, printable
from ..results import Comparison, Report
from .brief import brief, gate_detail
from .templating import fill


def markdown(result: Report | Comparison, t: Language) -> bytes:
    return fill("summary.md", result.settings.templates, t, **brief(result, t)).encode()


def junit(result: Report | Comparison, t: Language) -> bytes:
    """Each gate is a test. Findings are its output, and fail it only through --fail-on."""
    suites = ElementTree.Element("testsuites")
    for name, report in (result.models if isinstance(result, Comparison) else {result.name: result}).items():
        gates, name = report.gates or [Outcome("report", True)], printable(name)
        counts = {"tests": str(len(gates)), "failures": str(sum(not gate.passed for gate in gates)), "errors": "0"}
        suite = ElementTree.SubElement(
            suites, "testsuite", counts, name=name, timestamp=report.provenance.created.isoformat()
        )
        for gate in gates:
            case = ElementTree.SubElement(suite, "testcase", name=printable(gate.rule), classname=name)
            if not gate.passed:
                ElementTree.SubElement(case, "failure", message=gate_detail(gate, t))
        lines = (f"{each.severity}: {each.id}: {narrative.tell(each, t).message}" for each in report.findings)
        ElementTree.SubElement(suite, "system-out").text = "\n".join(lines)
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, "utf-8", xml_declaration=True))
