"""Usage: %database FILE... -- FLAG...

Writes a compile_commands.json for the files into the current folder.
"""

import json
import sys
from pathlib import Path

split = sys.argv.index("--")
entries = [
    {
        "directory": str(Path.cwd()),
        "file": file,
        "arguments": ["c++", *sys.argv[split + 1 :], "-c", file, "-o", f"{file}.o"],
    }
    for file in sys.argv[1:split]
]
Path("compile_commands.json").write_text(json.dumps(entries, indent=2))
