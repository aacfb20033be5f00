"""A program as a tree, and the styles in which one tree can be written as C++."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Block:
    """Statements under a header, such as `if (...)`."""

    header: str
    body: list[Node]


@dataclass
class Loop:
    counter: str
    count: int
    body: list[Node]


@dataclass
class Part:
    """Statements with no jump out of them, which may move into a helper."""

    parameters: dict[str, str]
    """The type of each variable that the statements use."""
    body: list[Node]


@dataclass
class Slot:
    """A place in the tree where statements are added later."""

    body: list[Node] = field(default_factory=list)


@dataclass
class Global:
    """A declaration that goes ahead of the program's functions."""

    text: str


Node = str | Block | Loop | Part | Slot | Global
"""In a string, `$name` is a variable and `@List` is the type of a tensor list."""

FILES = ["programs.h", "programs.cpp", "helpers.cpp"]
Text = dict[str, str]
"""A program's share of each of the files."""


@dataclass(frozen=True)
class Style:
    renamed: bool = False
    while_loops: bool = False
    aliases: bool = False
    parts: Literal["inline", "helpers", "other file"] = "inline"
    own_torch: str = ""
    """A declaration that hides libtorch's namespace from the program."""


@dataclass
class Writer:
    """Writes one program, and collects the helpers that it calls."""

    style: Style
    shared: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    helpers: list[str] = field(default_factory=list)

    def text(self, template: str) -> str:
        def name(match: re.Match[str]) -> str:
            return f"v_{match[1][::-1]}" if self.style.renamed else match[1]

        kind = "TensorList" if self.style.aliases else "std::vector<Tensor>"
        return re.sub(r"\$(\w+)", name, template).replace("@List", kind)

    def braces(self, header: str, body: list[Node]) -> Iterator[str]:
        yield f"{self.text(header)} {{".lstrip()
        for node in body:
            yield from (f"  {line}" for line in self.lines(node))
        yield "}"

    def lines(self, node: Node) -> Iterator[str]:
        match node:
            case str():
                yield self.text(node)
            case Global():
                self.shared.append(self.text(node.text))
            case Slot():
                for each in node.body:
                    yield from self.lines(each)
            case Block():
                yield from self.braces(node.header, node.body)
            case Loop(i, count, body) if self.style.while_loops:
                yield self.text(f"int {i} = -1;")
                yield from self.braces(f"while (++{i} < {count})", body)
            case Loop(i, count, body):
                yield from self.braces(f"for (int {i} = 0; {i} < {count}; ++{i})", body)
            case Part() if self.style.parts == "inline":
                yield from self.braces("", node.body)
            case Part():
                yield self.extract(node)

    def extract(self, part: Part) -> str:
        name = f"part{len(self.declarations)}"
        listed = ", ".join(f"{kind} &{each}" for each, kind in part.parameters.items())
        signature = f"void {name}({listed})"
        self.declarations.append(self.text(signature) + ";")
        self.helpers += [*self.braces(signature, part.body)]
        return self.text(f"{name}({', '.join(part.parameters)});")


def write(name: str, body: list[Node], style: Style) -> Text:
    """Writes the program as the function NAME::run()."""
    writer = Writer(style)
    whole = ["Model $model;", "double $sum = 0;", *body]
    run = [*writer.braces("double run()", [*whole, "return $sum + gradients($model);"])]
    if style.parts == "other file":
        files = [[*writer.shared, *writer.declarations], run, writer.helpers]
    else:
        files = [[], [*writer.shared, *writer.helpers, *run], []]
    if style.own_torch:
        files = [[line.replace("torch::", "::torch::") for line in f] for f in files]
        files[style.parts != "other file"].insert(0, style.own_torch)
    return {
        file: "\n".join([f"namespace {name} {{", *lines, f"}} // namespace {name}\n"])
        for file, lines in zip(FILES, files)
    }
