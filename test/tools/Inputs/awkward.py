"""Usage: awkward.py SOURCE COPY

Saves a source with a byte order mark, CRLF, tabs and no last newline. Each
statement gets a comment before it, in Latin-1 and in UTF-8 of every length.
"""

import re
import sys
from pathlib import Path

comment = b"/* caf\xe9 " + "é€🔥".encode() + b" */ "
text = Path(sys.argv[1]).read_bytes().rstrip().replace(b"  ", b"\t")
text = re.sub(rb"(?m)^(\t+)(?=\w)", lambda indent: indent[1] + comment, text)
Path(sys.argv[2]).write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
