"""Usage: edits.py json|sarif REPORT

Applies the safe fixes of a report, as a consumer of that format would.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlparse

BOM = b"\xef\xbb\xbf"
Edit = tuple[Path, int, int, str]


def json_edits(report: Any) -> Iterator[Edit]:
    for finding in report["findings"]:
        for edit in finding["fix"]:
            start = edit["offset"]
            yield Path(edit["path"]), start, start + edit["length"], edit["text"]


def offset_of(data: bytes, line: int, utf16_column: int) -> int:
    start = len(BOM) if data.startswith(BOM) else 0
    lines = data[start:].splitlines(keepends=True)
    units = lines[line - 1].decode(errors="surrogateescape")
    before = units.encode("utf-16-le", "surrogatepass")[: 2 * (utf16_column - 1)]
    text = before.decode("utf-16-le", "surrogatepass")
    column = len(text.encode(errors="surrogateescape"))
    return start + sum(map(len, lines[: line - 1])) + column


def sarif_edits(report: Any) -> Iterator[Edit]:
    (run,) = report["runs"]
    fixes = (fix for result in run["results"] for fix in result.get("fixes", []))
    for fix in fixes:
        for change in fix["artifactChanges"] if fix["properties"]["safe"] else []:
            artifact = change["artifactLocation"]
            base = run["originalUriBaseIds"][artifact["uriBaseId"]]["uri"]
            path = Path(unquote(urlparse(urljoin(base, artifact["uri"])).path))
            data = path.read_bytes()
            for edit in change["replacements"]:
                region = edit["deletedRegion"]
                start = offset_of(data, region["startLine"], region["startColumn"])
                end = offset_of(data, region["endLine"], region["endColumn"])
                yield path, start, end, edit["insertedContent"]["text"]


read = {"json": json_edits, "sarif": sarif_edits}[sys.argv[1]]
edits = list(read(json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))))
for path, start, end, text in sorted(edits, reverse=True):
    data = path.read_bytes()
    path.write_bytes(data[:start] + text.encode() + data[end:])
