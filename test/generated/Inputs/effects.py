"""Pieces whose result depends on the grad mode, or on when something ends."""

from __future__ import annotations

from borrows import keep
from scene import Scene, Window
from syntax import Block, Node, Part

MODE_READS = [
    "torch::GradMode::is_enabled()",
    "c10::AutogradState::get_tls_state().get_grad_mode()",
    "at::GradMode::is_enabled() && !c10::InferenceMode::is_enabled()",
    "($model->head->bias * 2).requires_grad()",
    "bool($model->head->bias.exp().grad_fn())",
]


def read_mode(scene: Scene, windows: list[Window]) -> None:
    window = scene.random.choice(windows)
    scene.begin_piece("grad mode")
    mode = scene.pick(*MODE_READS)
    match scene.random.randrange(3):
        case 0:
            has, name = keep(scene, window, "bool", mode)
            scene.end(window, f"({has or 'true'} && {name})")
        case 1:
            noisy = f"torch::dropout($model(batch()), 0.5, {mode})"
            scene.start(window, f"$sum += total({noisy});")
        case 2:
            scene.start(
                window, f"if ({mode}) record(4); $sum += total($model(batch()));"
            )


# Each is the body of a function that gives `@V` as its first call saw it.
CACHES = [
    ("", "static Tensor cached = @V; return cached;"),
    ("", "static const auto cached = [&] { return @V; }(); return cached;"),
    (
        "",
        "thread_local Tensor cached; if (!cached.defined()) cached = @V; return cached;",
    ),
    (
        "",
        "static std::once_flag once; static Tensor cached;"
        " std::call_once(once, [&] { cached = @V; }); return cached;",
    ),
    (
        "",
        "static std::map<int, Tensor> cached; return cached.try_emplace(0, @V).first->second;",
    ),
    ("Tensor cached;", "if (!cached.defined()) cached = @V; return cached;"),
    ("std::optional<Tensor> cached;", "if (!cached) cached = @V; return *cached;"),
    (
        "std::once_flag once; Tensor cached;",
        "std::call_once(once, [&] { cached = @V; }); return cached;",
    ),
]


def fill_cache(scene: Scene, windows: list[Window]) -> None:
    """A run that needs no gradient fills a cache, through which another trains."""
    window = scene.random.choice(windows)
    scene.begin_piece("lasting cache")
    members, code = scene.random.choice(CACHES)
    value = scene.pick("model->body->weight.t()", "model->head->weight * 2")
    scene.define(
        f"struct %Tied {{ {members} Tensor weight(Model &model) {{ {code} }}".replace(
            "@V", value
        )
        + " Tensor forward(Model &model) { return model(batch()).mm(weight(model)); } };"
    )
    scene.declare("%Tied", "%tied")
    scene.start(window, "$sum += total(%tied.forward($model));")
    scene.end(window, "(learn(%tied.forward($model)), 0)")


def end_with_effect(scene: Scene, windows: list[Window]) -> None:
    """Declares a variable whose end the program can tell."""
    window = scene.random.choice(windows)
    scene.begin_piece("destructor")
    scene.declare("int", "%open", "1")
    scene.define("struct %Closer { int &open; ~%Closer() { open = 0; } };")
    scene.declare("std::mutex", "%lock")
    scene.declare("std::shared_ptr<int>", "%token", "std::make_shared<int>()")
    declaration, probe = scene.random.choice(
        [
            ("%Closer %scoped{%open};", "%open"),
            ("std::unique_ptr<%Closer> %scoped(new %Closer{%open});", "%open"),
            (
                "std::shared_ptr<void> %scoped(nullptr, [&](void *) { ++%open; });",
                "%open",
            ),
            ("auto %scoped = %token;", "%token.use_count()"),
            (
                "std::lock_guard<std::mutex> %scoped(%lock);",
                "std::async(std::launch::async, [&] { return"
                " std::unique_lock(%lock, std::try_to_lock).owns_lock(); }).get()",
            ),
        ]
    )
    window.start.body.append(scene.text(declaration))
    scene.end(window, probe)


def autocast(scene: Scene) -> None:
    """Autocast keeps the first run's casts of the weights, and the second trains through them."""
    scene.begin_piece("autocast")
    switch = "at::autocast::set_autocast_enabled(at::kCPU, @B);"
    if scene.random.random() < 0.3:
        switch = "at::autocast::set_cpu_enabled(@B);"
    on = scene.text(switch, B="true")
    off = f"at::autocast::clear_cache(); {scene.text(switch, B='false')}"
    target = scene.pick(
        "%target = $model(batch()).detach();",
        "$sum += total($model(batch()));",
    )
    scene.declare("Tensor", "%target", "batch()")
    step: list[Node] = [
        scene.either(target, Part(scene.parameters(target), [target])),
        scene.text("Tensor %loss = ($model(batch()) - %target).square().mean();"),
    ]
    backward = scene.text("%loss.backward();")
    if scene.random.random() < 0.5:
        scene.define(f"struct %Mixed {{ %Mixed() {{ {on} }} ~%Mixed() {{ {off} }} }};")
        step = [scene.text("%Mixed %mixed;"), *step, backward]
    else:
        step = [scene.either(on, Part({}, [on])), *step, off, backward]
    scene.body = [Block(scene.text("for (int %step = 0; %step < 2; ++%step)"), step)]
