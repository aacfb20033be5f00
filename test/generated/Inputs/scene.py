"""The code around one edit, and the places in it that pieces plug into."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Flag, auto
from random import Random

from syntax import Global, Node, Part, Slot


class Life(Flag):
    """What a handle needs of a tensor, or what lasts of one as the program is written."""

    NOTHING = 0
    OBJECT = auto()
    """The `Tensor` itself, at its address."""
    DATA = auto()
    """Its sizes and its storage."""
    BOTH = OBJECT | DATA


@dataclass
class Terms:
    """A place inside an expression, where numbers are added later."""

    statement: Slot
    template: str
    """The statement, with `@N` for the sum."""
    terms: list[str] = field(default_factory=lambda: ["1"])

    def add(self, term: str) -> None:
        self.terms.append(term)
        self.write()

    def write(self) -> Terms:
        self.statement.body = [self.template.replace("@N", " + ".join(self.terms))]
        return self


@dataclass
class Window:
    """A stretch of a scene: a piece takes the subject at one end, and uses it at the other."""

    subject: str
    start: Slot
    end: Slot | Terms
    lasts: Life
    name_at_end: str = ""
    """How code at the end can name the subject, or the entry that is current there."""
    in_scope: bool = False
    """Whether the end sees what the start declares."""
    rank: int = 2
    container: str = ""
    """The standard sequence whose last entry is the subject."""
    name_lasts: bool = True
    """Whether a lambda that captures the subject's variables can run at the end."""


@dataclass
class Scene:
    """In a template, `%name` is a name of the current piece's own."""

    random: Random
    numbers: Iterator[int]
    features: set[str]
    body: list[Node] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)
    """The edit falls into these."""
    harmless: list[Window] = field(default_factory=list)
    """It falls outside these."""
    holder: str = ""
    """The variable that the edit would name."""
    iterator: str = "@List::iterator"
    """The type of an iterator of the windows' container."""
    top: Slot = field(default_factory=Slot)
    types: dict[str, str] = field(
        default_factory=lambda: {"$model": "Model", "$sum": "double"}
    )
    piece: int = 0

    def begin_piece(self, *features: str) -> None:
        self.piece = next(self.numbers)
        self.features.update(filter(None, features))

    def text(self, template: str, **values: str) -> str:
        filled = re.sub(r"@([A-Z])\b", lambda m: values.get(m[1], m[0]), template)
        return re.sub(r"%([A-Za-z]+)", rf"$\g<1>{self.piece}", filled)

    def pick(self, *templates: str, **values: str) -> str:
        return self.text(self.random.choice(templates), **values)

    def either(self, *nodes: Node) -> Node:
        return self.random.choice(nodes)

    def variable(self, kind: str, name: str, value: str = "") -> str:
        """Gives a declaration, and lets helpers take the variable."""
        self.types[self.text(name)] = self.text(kind).removesuffix("&")
        return self.text(f"{kind} {name}{f' = {value}' if value else '{}'};")

    def declare(self, kind: str, name: str, value: str = "") -> None:
        self.top.body.append(self.variable(kind, name, value))

    def define(self, template: str, **values: str) -> None:
        self.top.body.append(Global(self.text(template, **values)))

    def parameters(self, code: str) -> dict[str, str]:
        names = re.findall(r"\$\w+", code)
        return {name: self.types[name] for name in names if name in self.types}

    def call(self, result: str, code: str) -> str:
        """Gives an expression that runs the code somewhere else."""
        used = self.parameters(code)
        listed = [f"{kind} &{name}" for name, kind in used.items()]
        callee = f"$callee{next(self.numbers)}"
        signature, arguments = f"({', '.join(listed)}) {{ {code} }}", ", ".join(used)
        match self.random.randrange(7):
            case 0:
                self.define(f"inline {result} {callee}{signature}")
                return f"{callee}({arguments})"
            case 1:
                self.define(
                    f"struct {callee} : torch::nn::Module {{ {result} forward{signature} }};"
                )
                return f"{callee}().forward({arguments})"
            # A lambda that is kept would capture the object, which is a temporary.
            case 2 if "[&" not in code:
                members = "".join(f"{each}; " for each in listed)
                self.define(
                    f"struct {callee} {{ {members}{result} run() {{ {code} }} }};"
                )
                return f"{callee}{{{arguments}}}.run()"
            case 3:
                kind = self.pick(
                    "auto", f"std::function<{result}({', '.join(listed)})>"
                )
                self.top.body.append(f"{kind} {callee} = []{signature};")
                return f"{callee}({arguments})"
            case 4:
                self.features.add("threads")
                return f"std::async(std::launch::async, [&] {{ {code} }}).get()"
            case _:
                return f"[&] {{ {code} }}()"

    def start(self, window: Window, statement: str) -> None:
        """Runs the statement at the window's start: in place, or through a call."""
        statement = self.text(statement, T=window.subject)
        match self.random.randrange(5):
            case 0:
                window.start.body.append(Part(self.parameters(statement), [statement]))
            case 1:
                window.start.body.append(f"{self.call('void', statement)};")
            case _:
                window.start.body.append(statement)

    def end(self, window: Window, number: str) -> None:
        """Makes the number, as it is at the window's end, part of the result."""
        number = self.text(number)
        position = self.random.randrange(5)
        if position == 0:
            number = self.call("double", f"return double({number});")
        if isinstance(window.end, Terms):
            window.end.add(f"double({number})")
            return
        statement = f"$sum += {number};"
        window.end.body.append(
            Part(self.parameters(statement), [statement])
            if position == 1
            else statement
        )
