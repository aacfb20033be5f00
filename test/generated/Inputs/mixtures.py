"""Programs of random statements over shared variables. Their bugs are not known."""

from __future__ import annotations

import re
from random import Random

from syntax import Block, Loop, Node, Part

VARIABLES = {
    "$model": "Model",
    "$sum": "double",
    "$a": "Tensor",
    "$b": "Tensor",
    "$mean": "Tensor",
    "$first": "@List",
    "$second": "@List",
    "$rows": "@List",
}
DECLARATIONS: list[Node] = [
    "Tensor $a = batch(), $b = batch(), $mean = batch().mean();",
    "@List $first, $second, $rows;",
    "Tensor &$alias = $a;",
    "@List &$both = $second;",
]

# T stands for any tensor, and L for any list of tensors of that shape.
STATEMENTS = [
    "T = batch();",
    "T = torch::rand({128, 128}, device());",
    "T = torch::ones(T.sizes(), device());",
    "T = $model(batch());",
    "T = $model(T);",
    "T = T;",
    "T = T.detach();",
    "T = 0.5 * T + 0.5 * T;",
    "T.detach().mul_(0.5);",
    "$mean = $mean + T.mean();",
    "$mean = $model(T).mean();",
    "L.push_back(T);",
    "L.push_back(batch());",
    "L.push_back($model(batch()));",
    "L.push_back(T.detach());",
    "L.clear();",
    "L = L;",
    "L.swap(L);",
    "$rows.push_back(T[1]);",
    "$rows.push_back($model(batch())[1]);",
    "$sum += total(T);",
    "$sum += total($mean);",
    "$sum += total($model(T));",
    "$sum += T.requires_grad();",
    "$sum += $first.size();",
    "if (!$first.empty()) $sum += total($first.back());",
    "if (!$first.empty()) T = $first.front();",
    "if (!$second.empty()) $sum += total(torch::cat($second));",
    "if (!$rows.empty()) $sum += total(torch::cat($rows));",
    "if ($second.size() > 2) $second.pop_back();",
    "if (!$first.empty()) learn(torch::cat($first));",
    "for (const Tensor &$entry : L) $sum += total($entry.cpu());",
    "learn(T);",
    "learn($mean);",
    "train($model);",
]


class Mixer:
    def __init__(self, random: Random) -> None:
        self.random = random
        # A few kinds of statement for each program make longer stories.
        self.menu = random.sample(STATEMENTS, 9)
        self.loops = 0

    def statement(self, in_part: bool) -> str:
        choices = {"T": ["$a", "$b"], "L": ["$first", "$second"]}
        if not in_part:
            choices = {"T": [*choices["T"], "$alias"], "L": [*choices["L"], "$both"]}
        return re.sub(
            r"\b[TL]\b",
            lambda m: self.random.choice(choices[m[0]]),
            self.random.choice(self.menu),
        )

    def block(self, depth: int, counter: str | None, in_part: bool) -> list[Node]:
        body: list[Node] = []
        for _ in range(self.random.randint(2, 4)):
            body += self.nodes(depth, counter, in_part)
        return body

    def nodes(self, depth: int, counter: str | None, in_part: bool) -> list[Node]:
        kind = self.random.randrange(14) if depth else 13
        test = f"if ({self.random.choice(['skips', 'stops'])}({counter or 2}))"

        def inner() -> list[Node]:
            return self.block(depth - 1, counter, in_part)

        if kind < 4:
            self.loops += 1
            name = f"$i{self.loops}"
            return [Loop(name, 5, self.block(depth - 1, name, in_part))]
        if kind == 4:
            return [Block(test, inner())]
        if kind == 5:
            return [Block("", ["torch::NoGradGuard $off;", *inner()])]
        if kind == 6 and not in_part:
            return [Part(VARIABLES, self.block(depth - 1, None, True))]
        if kind == 7 and counter:
            leave = "break;" if in_part else "return $sum;"
            return [Block(test, [self.random.choice(["break;", "continue;", leave])])]
        if kind == 8:
            attempt = [*inner(), Block(test, ["throw 0;"]), self.statement(in_part)]
            return [
                Block("try", attempt),
                Block("catch (int)", [self.statement(in_part)]),
            ]
        return [self.statement(in_part)]


def generate(random: Random) -> list[Node]:
    mixer = Mixer(random)
    return [*DECLARATIONS, *mixer.block(2, None, False), *mixer.block(1, None, False)]
