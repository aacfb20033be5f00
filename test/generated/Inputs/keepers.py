"""The places where a scene keeps its tensors."""

from __future__ import annotations

from dataclasses import dataclass

from scene import Scene


@dataclass(frozen=True)
class Holder:
    """Each template names the holder `%held`."""

    kind: str
    last: str
    """The newest tensor."""
    store: str = ""
    """Adds the tensor `@V`."""
    read: str = ""
    """A number that depends on every tensor."""
    value: str = ""
    definition: str = ""
    sequence: str = ""
    """The standard sequence of tensors in it, if there is one."""
    feature: str = ""


def each(entry: str, entries: str = "%held") -> str:
    return f"[&] {{ double all = 0; for (auto &entry : {entries}) all += total({entry}); return all; }}()"


def sequence(kind: str, path: str = "%held", **rest: str) -> Holder:
    read = each("entry", path) if "std::" in kind else f"total(torch::cat({path}))"
    store = f"{path}.push_back(@V);"
    return Holder(kind, f"{path}.back()", store, read, sequence=path, **rest)


LISTS = [
    sequence("@List"),
    sequence("@List"),
    sequence("std::deque<Tensor>"),
    sequence("std::list<Tensor>"),
    sequence("std::unique_ptr<@List>", "(*%held)", value="std::make_unique<@List>()"),
    sequence("%Bag", "%held.items", definition="struct %Bag { @List items; };"),
    Holder(
        "%Log",
        "%held.newest()",
        "%held.add(@V);",
        "%held.sum()",
        definition="class %Log { @List items; public:"
        " void add(const Tensor &item) { items.push_back(item); }"
        " Tensor &newest() { return items.back(); }"
        " double sum() { return total(torch::cat(items)); } };",
    ),
    Holder(
        "std::map<size_t, Tensor>",
        "%held.rbegin()->second",
        "%held.emplace(%held.size(), @V);",
        each("entry.second"),
    ),
    Holder(
        "std::vector<%Entry>",
        "%held.back().value",
        "%held.push_back({@V, 1});",
        each("entry.value"),
        definition="struct %Entry { Tensor value; int step; };",
    ),
    Holder(
        "std::list<%Entry>",
        "%held.back().value",
        "%held.push_back({@V});",
        each("entry.value"),
        definition="struct %Mark { ~%Mark() { record(3); } };"
        " struct %Entry { Tensor value; %Mark mark; };",
        feature="destructor",
    ),
]

# An entry of a container has to be this large before its replacement is reported.
FIELD = "torch::rand({1024, 1024}, device())"
CELLS = [
    Holder("Tensor", "%held", value=FIELD),
    Holder("Tensor", "%held", value=FIELD),
    Holder(
        "%State",
        "%held.field",
        value=f"{{{FIELD}}}",
        definition="struct %State { Tensor field; };",
    ),
    Holder("std::array<Tensor, 2>", "%held[1]", value=f"{{{FIELD}, {FIELD}}}"),
    Holder("std::map<int, Tensor>", "%held[7]", value=f"{{{{7, {FIELD}}}}}"),
    Holder(
        "std::shared_ptr<Tensor>",
        "(*%held)",
        value=f"std::make_shared<Tensor>({FIELD})",
    ),
]


def declare(scene: Scene, choices: list[Holder]) -> Holder:
    holder = scene.random.choice(choices)
    scene.begin_piece(holder.feature)
    if holder.definition:
        scene.define(holder.definition)
    scene.declare(holder.kind, "%held", holder.value)
    scene.holder = scene.text("%held")
    if holder.sequence == "%held":
        scene.iterator = f"{holder.kind}::iterator"
    return holder
