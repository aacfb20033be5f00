"""Pieces that reach a tensor again: a handle, a place to keep it, and an action on it."""

from __future__ import annotations

from dataclasses import dataclass

from scene import Life, Scene, Window


@dataclass(frozen=True)
class Handle:
    """`@T` is the subject, `@H` the handle, and `@S` the subject's name at the end."""

    feature: str
    needs: Life
    kind: str
    value: str
    use: str


def family(feature: str, needs: Life, *rows: tuple[str, str, str]) -> list[Handle]:
    return [Handle(feature, needs, *row) for row in rows]


FLOATS = "@T.data_ptr<float>()"
LATER = "std::function<double()>"

# The use of these gives a tensor, which an action then gets.
POINTERS = [
    *family(
        "address",
        Life.OBJECT,
        ("Tensor *", "&@T", "(*@H)"),
        ("Tensor *", "std::addressof(@T)", "@H[0]"),
        ("void *", "&@T", "(*static_cast<Tensor *>(@H))"),
    ),
    *family(
        "reference",
        Life.OBJECT,
        ("Tensor &", "@T", "@H"),
        ("Tensor &", "skips(2) ? @T : @T", "@H"),
        ("std::reference_wrapper<Tensor>", "std::ref(@T)", "@H.get()"),
        ("std::tuple<Tensor &>", "std::tie(@T)", "std::get<0>(@H)"),
    ),
    *family(
        "integer address",
        Life.OBJECT,
        ("uintptr_t", "uintptr_t(&@T)", "(*reinterpret_cast<Tensor *>(@H))"),
    ),
    *family(
        "capture",
        Life.OBJECT,
        ("std::function<Tensor &()>", "[&]() -> Tensor & { return @T; }", "@H()"),
        (
            "std::function<Tensor &()>",
            "[at = &@T]() -> Tensor & { return *at; }",
            "@H()",
        ),
    ),
    *family("span", Life.OBJECT, ("std::span<Tensor>", "std::span(&@T, 1)", "@H[0]")),
    *family(
        "from_blob",
        Life.DATA,
        ("Tensor", "torch::from_blob(@T.data_ptr(), {1, 2})", "@H"),
        ("Tensor", f"torch::from_blob({FLOATS}, @T.sizes(), @T.strides())", "@H"),
    ),
]
ITERATORS = family(
    "iterator",
    Life.OBJECT,
    ("@I", "std::prev(@C.end())", "(*@H)"),
    ("@I", "std::next(@C.begin(), @C.size() - 1)", "(*@H)"),
    ("std::reverse_iterator<@I>", "@C.rbegin()", "(*@H)"),
)
ALIASES = family(
    "alias",
    Life.NOTHING,
    ("Tensor", "@T", "@H"),
    ("Tensor", "@T.detach()", "@H"),
    ("Tensor", "@T.unsqueeze(0)", "@H"),
    ("Tensor", "@T.contiguous()", "@H"),
    ("Tensor", "@T.to(device())", "@H"),
    ("c10::IValue", "c10::IValue(@T)", "@H.toTensor()"),
)

# The use of these gives a number.
BORROWS = [
    *family(
        "data_ptr",
        Life.DATA,
        ("const float *", FLOATS, "@H[1]"),
        ("float *", f"{FLOATS} + 1", "(*@H += 2)"),
        ("const float *", "@T.const_data_ptr<float>()", "*@H"),
        ("void *", "@T.data_ptr()", "static_cast<float *>(@H)[1]"),
        ("const void *", "@T.storage().data()", "static_cast<const float *>(@H)[1]"),
        ("c10::TensorImpl *", "@T.unsafeGetTensorImpl()", "@H->numel()"),
        ("const c10::Storage *", "&@T.storage()", "@H->nbytes()"),
    ),
    *family(
        "integer address",
        Life.DATA,
        ("uintptr_t", "uintptr_t(@T.data_ptr())", "*reinterpret_cast<float *>(@H)"),
        ("int64_t", f"reinterpret_cast<int64_t>({FLOATS}) + 4", "*(float *)@H"),
    ),
    *family(
        "accessor",
        Life.DATA,
        ("at::TensorAccessor<float, @R>", "@T.accessor<float, @R>()", "@H@Z"),
        ("at::TensorAccessor<float, @R>", "@T.accessor<float, @R>()", "(@H@Z += 2)"),
        ("const float *", "&@T.accessor<float, @R>()@Z", "*@H"),
    ),
    *family(
        "span",
        Life.DATA,
        ("std::span<float>", f"std::span({FLOATS}, 2)", "@H.back()"),
        ("c10::ArrayRef<float>", f"c10::ArrayRef<float>({FLOATS}, 2)", "@H[1]"),
        ("std::string_view", "std::string_view((char *)@T.data_ptr(), 8)", "@H[6]"),
    ),
    *family(
        "sizes",
        Life.DATA,
        ("torch::IntArrayRef", "@T.sizes()", "@H[0]"),
        ("torch::IntArrayRef", "@T.strides()", "@H.back()"),
        (
            "torch::IntArrayRef",
            "@T.sizes().slice(0, 1)",
            "total(torch::ones(@H.vec()))",
        ),
        ("const int64_t *", "@T.sizes().begin()", "*@H"),
    ),
    *family("capture", Life.OBJECT, (LATER, "[&] { return total(@T); }", "@H()")),
    *family(
        "capture", Life.DATA, (LATER, f"[at = {FLOATS}] {{ return *at; }}", "@H()")
    ),
    *family(
        "threads",
        Life.OBJECT,
        (
            "std::shared_future<double>",
            "std::async(std::launch::deferred, [&] { return total(@T); }).share()",
            "@H.get()",
        ),
    ),
]
COMPARISONS = [
    *family(
        "address comparison",
        Life.OBJECT,
        ("const Tensor *", "&@T", "(@H == &@S)"),
        ("uintptr_t", "uintptr_t(&@T)", "(uintptr_t(&@S) != @H)"),
    ),
    *family(
        "address comparison",
        Life.DATA,
        ("const void *", "@T.data_ptr()", "(@H == @S.data_ptr())"),
        (
            "const void *",
            "@T.unsafeGetTensorImpl()",
            "(@H == @S.unsafeGetTensorImpl())",
        ),
    ),
    *family(
        "address comparison",
        Life.NOTHING,
        ("Tensor", "@T", "@H.is_same(@S)"),
        ("Tensor", "@T", "@H.is_alias_of(@S)"),
    ),
]
SAVED_FLAGS = family(
    "requires_grad",
    Life.NOTHING,
    ("bool", "@T.requires_grad()", "@H"),
    ("bool", "@T.grad_fn() != nullptr", "@H"),
    (
        "Tensor",
        "torch::ones(2).requires_grad_(@T.requires_grad())",
        "@H.requires_grad()",
    ),
)

# Each is the body of a function of the tensor `@X`, which gives a number.
ACTIONS = {
    "": ["return total(@X);", "return @X.numel();"],
    "in-place layer": [
        "return total(torch::nn::ReLU(torch::nn::ReLUOptions(true))(@X));",
        "return total(torch::nn::ReLU6(torch::nn::ReLU6Options().inplace(true))->forward(@X));",
        "torch::nn::Dropout drop(torch::nn::DropoutOptions(0.5).inplace(true)); return total(drop(@X));",
        "torch::nn::ReLU relu; relu->options.inplace(skips(2)); return total(relu(@X));",
        "torch::nn::Sequential layers(torch::nn::ReLU(true), torch::nn::Tanh()); return total(layers->forward(@X));",
        "torch::nn::Sequential layers{torch::nn::Identity()}; layers->push_back(torch::nn::ReLU(true)); return total(layers->forward(@X));",
        "torch::nn::AnyModule layer(torch::nn::ReLU(true)); return total(layer.forward(@X));",
        "struct Block : torch::nn::Module {"
        ' torch::nn::ReLU relu = register_module("relu", torch::nn::ReLU(true));'
        " Tensor forward(Tensor input) { return relu(input); } };"
        " return total(Block().forward(@X));",
        "namespace F = torch::nn::functional; return total(F::relu(@X, F::ReLUFuncOptions(true)));",
        "namespace F = torch::nn::functional; auto options = F::HardtanhFuncOptions().inplace(true); return total(F::hardtanh(@X, options));",
    ],
    "out=": [
        "return total(torch::mul_out(@X, @X, torch::full({}, 2.0)));",
        "return total(torch::abs_outf(@X, @X));",
        "Tensor into = @X; torch::neg_out(into, into.clone()); return 0;",
    ],
    "write": [
        "return total(@X.mul_(2));",
        "@X += 1; return 0;",
        "@X.detach().zero_(); return 0;",
        "@X.data().fill_(3); return 0;",
        "@X.index_put_({torch::indexing::Ellipsis}, 5); return 0;",
        "@X.slice(0) = 4; return 0;",
        "torch::relu_(@X); return 0;",
        "torch::_foreach_add_({@X}, 1); return 0;",
        "torch::nn::init::ones_(@X); return 0;",
        "std::fill_n(@X.data_ptr<float>(), 2, 7.f); return 0;",
        "@X.transpose_(0, -1); return 0;",
    ],
    "layout": [
        "return @X.stride(0);",
        "return @X.strides()[0];",
        "return @X.is_contiguous();",
        "return @X.storage_offset();",
        "return @X.storage().nbytes();",
        "return @X.is_view();",
        "return total(@X.as_strided({4}, {128}, 0));",
        "return total(torch::as_strided(@X, {2}, {1}));",
        "return @X.detach().storage_offset();",
        "return @X.data_ptr<float>()[3];",
    ],
    "requires_grad": [
        "return @X.requires_grad();",
        "return (@X * 2).requires_grad();",
        "return @X.options().requires_grad() + @X.is_leaf();",
        "return @X.grad_fn() ? @X.grad_fn()->name().size() : 0;",
        "std::stringstream file; torch::save(@X, file); Tensor back; torch::load(back, file); return back.requires_grad();",
        "return torch::pickle_load(torch::pickle_save(@X)).toTensor().requires_grad();",
        "learn(@X); return 0;",
    ],
}
# These layers are made at the start of the scene, far from their use.
EARLY_LAYERS = {
    "torch::nn::ReLU": "torch::nn::ReLU(true)",
    "torch::nn::ELU": "torch::nn::ELU(torch::nn::ELUOptions().inplace(true))",
    "torch::nn::Sequential": "torch::nn::Sequential(torch::nn::ReLU(true), torch::nn::Tanh())",
}


@dataclass(frozen=True)
class Keeper:
    """Keeps a handle of the type `@K` in `%kept`. `@V` is the handle to keep."""

    kind: str
    put: str
    has: str
    get: str
    definition: str = ""


KEEPERS = [
    Keeper("std::optional<@K>", "%kept.emplace(@V);", "%kept", "(*%kept)"),
    Keeper("std::vector<@K>", "%kept.push_back(@V);", "!%kept.empty()", "%kept.back()"),
    Keeper(
        "std::map<int, @K>",
        "%kept.clear(); %kept.emplace(1, @V);",
        "%kept.count(1)",
        "%kept.at(1)",
    ),
    Keeper(
        "std::unique_ptr<%Box>",
        "%kept.reset(new %Box{@V});",
        "%kept",
        "%kept->handle",
        "struct %Box { @K handle; };",
    ),
    Keeper(
        "%Memo",
        "%kept.keep(@V);",
        "%kept.handle",
        "(*%kept.handle)",
        "struct %Memo { std::optional<@K> handle; void keep(@K given) { handle.emplace(given); } };",
    ),
    Keeper(
        "",
        "%kept.emplace(@V);",
        "%kept",
        "(*%kept)",
        "inline std::optional<@K> %kept;",
    ),
]
NO_EMPTY_VALUE = ("at::TensorAccessor", "std::reference_wrapper", "std::tuple")


def act(scene: Scene, action: str, tensor: str) -> str:
    """Gives the number that one of the action's spellings makes of the tensor."""
    scene.features.update(filter(None, [action]))
    if action == "in-place layer" and scene.random.random() < 0.3:
        kind, value = scene.random.choice([*EARLY_LAYERS.items()])
        scene.declare(kind, "%layer", value)
        return f"total(%layer->forward({tensor}))"
    code = scene.random.choice(ACTIONS[action])
    if code.startswith("return"):
        return scene.text(
            f"({code.removeprefix('return ').removesuffix(';')})", X=tensor
        )
    function = scene.text(f"(Tensor &x) -> double {{ {code} }}", X="x")
    if scene.random.random() < 0.5:
        return f"[]{function}({tensor})"
    scene.define(f"inline auto %action{function}")
    return f"%action({tensor})"


def keep(scene: Scene, window: Window, kind: str, value: str) -> tuple[str, str]:
    """Keeps the value from the window's start. Gives a test for it, and its name."""
    if kind.endswith("&") or (window.in_scope and scene.random.random() < 0.3):
        window.start.body.append(scene.variable(kind, "%kept", value))
        return "", "%kept"
    if not kind.startswith(NO_EMPTY_VALUE) and scene.random.random() < 0.5:
        scene.declare(kind, "%kept")
        scene.declare("bool", "%has")
        scene.start(window, f"%kept = {value}; %has = true;")
        return "%has", "%kept"
    keeper = scene.random.choice(KEEPERS)
    if keeper.definition:
        scene.define(keeper.definition, K=kind)
    if keeper.kind:
        scene.declare(scene.text(keeper.kind, K=kind), "%kept")
    scene.start(window, scene.text(keeper.put, V=value))
    return keeper.has, keeper.get


def fits(handle: Handle, window: Window) -> bool:
    return (
        handle.needs in window.lasts
        and (window.in_scope or not handle.kind.endswith("&"))
        and (window.name_lasts or "[&]" not in handle.value)
        and bool(window.container or "@C" not in handle.value)
        and bool(window.name_at_end or "@S" not in handle.use)
    )


def reach(
    scene: Scene, windows: list[Window], handles: list[Handle], action: str | None
) -> None:
    """Adds one of the handles that fit. An action goes with those that give a tensor."""
    pairs = [(h, w) for h in handles for w in windows if fits(h, w)]
    if not pairs:
        return
    handle, window = scene.random.choice(pairs)
    scene.begin_piece(handle.feature)
    words = {
        "T": window.subject,
        "S": window.name_at_end,
        "C": window.container,
        "I": scene.iterator,
        "R": str(window.rank),
        "Z": "[0]" * window.rank,
    }
    kind, value = scene.text(handle.kind, **words), scene.text(handle.value, **words)
    has, name = keep(scene, window, kind, value)
    number = scene.text(handle.use, H=name, **words)
    if action is not None:
        number = act(scene, action, number)
    scene.end(window, f"({has} ? double({number}) : 0)" if has else number)


def borrow(scene: Scene, windows: list[Window]) -> None:
    reach(scene, windows, BORROWS, None)


def point(scene: Scene, windows: list[Window]) -> None:
    reach(scene, windows, POINTERS, "")


def iterate(scene: Scene, windows: list[Window]) -> None:
    reach(scene, windows, ITERATORS, "")


def compare(scene: Scene, windows: list[Window]) -> None:
    reach(scene, windows, COMPARISONS, None)


def apply(scene: Scene, windows: list[Window], action: str) -> None:
    """Applies the action by the tensor's own name, an alias or a pointer."""
    named = [window for window in windows if window.name_at_end]
    if named and scene.random.random() < 0.5:
        window = scene.random.choice(named)
        scene.begin_piece()
        scene.end(window, act(scene, action, window.name_at_end))
    else:
        reach(scene, windows, scene.random.choice([ALIASES, POINTERS]), action)


def write(scene: Scene, windows: list[Window]) -> None:
    apply(
        scene, windows, scene.pick("in-place layer", "in-place layer", "out=", "write")
    )


def read_layout(scene: Scene, windows: list[Window]) -> None:
    apply(scene, windows, "layout")


def read_flag(scene: Scene, windows: list[Window]) -> None:
    if scene.random.random() < 0.25:
        reach(scene, windows, SAVED_FLAGS, None)
    else:
        apply(scene, windows, "requires_grad")
