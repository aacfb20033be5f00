//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// torch's operators, by the table that the C++ front end uses too.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "support/Identifiers.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace tensorlife::python {

Device deviceOf(World &W, const Value *Argument) {
  if (!Argument || Argument->T.is(Kind::None))
    return Device::Unset;
  // The meta device allocates nothing.
  auto IsHost = [&](Atom A) {
    return A.K == Kind::Text
               ? isOneOf(W.word(A), "cpu meta")
               : A.K == Kind::None || (A.K == Kind::Device && A.Detail);
  };
  return all_of(Argument->T, IsHost) ? Device::Host : Device::Accelerator;
}

bool isDtype(Lowering &Out, const Value &Argument) {
  if (Argument.T.has(Kind::Dtype))
    return true;
  const Node *Written = Argument.Written;
  return Written && !Argument.T.has(Kind::Device) &&
         ((Written->is(Syntax::Attribute) &&
           Out.text((*Written)[Role::Name]) == "dtype") ||
          Out.W.Names.isUsedAsDtype(Out.Self.Of, *Written));
}

Place settingsOf(Lowering &Out, const Value &Model) {
  Operation Op{Origin::Settings, Aliasing::Copy, ResultShape::Like};
  Op.CutsGraph = true;
  const Place Source = Out.placeOf(Model);
  Instruction &I = Out.compute(Out.temporary(), Op);
  I.Settings.push_back(Source);
  return I.Dest;
}

/// Whether \p V may be a tensor, or hold some.
static bool isOperand(const Value &V) {
  return V.Where || V.T.has(Kind::Unknown);
}

static Value emitOperator(Lowering &Out, const Operation &Op,
                          ArrayRef<Value> Operands,
                          Access Accesses = Access::None,
                          Kind Result = Kind::Tensor) {
  SmallVector<Place, 2> Places;
  for (const Value &V : Operands)
    Places.push_back(Out.placeOf(V));
  Instruction &I = Out.compute(Out.temporary(), Op, Places);
  I.Accesses = Accesses;
  return {Result, I.Dest};
}

Value partOf(Lowering &Out, const Value &Whole, StringRef Label) {
  Operation Op{Origin::Operator, Aliasing::View};
  if (!Label.empty())
    Op.Label = Out.W.P.field(Label);
  Op.IsPart = !Whole.T.is(Kind::Tensor);
  return emitOperator(Out, Op, Whole, Op.IsPart ? Access::Any : Access::None,
                      Op.IsPart ? Kind::Opaque : Kind::Tensor);
}

Value shardOf(Lowering &Out, const Value &Piece, const Node &Written) {
  Operation Op{Origin::Operator, Aliasing::View};
  Op.Narrows = true;
  Value Shard = emitOperator(Out, Op, Piece);
  Out.noteView(Shard, Written);
  return Shard;
}

void mutate(Lowering &Out, const Value &Target, ArrayRef<Value> Operands,
            bool CutsGraph) {
  SmallVector<Place, 2> Places{Out.placeOf(Target)};
  for (const Value &V : Operands) {
    if (!isOperand(V))
      continue;
    // The copy gives a fix something to detach.
    const SiteId Source = Out.siteOf(V);
    Instruction &Copy = Out.put(Out.temporary(), V);
    Copy.Source = Copy.Kind == Opcode::Copy ? Source : SiteId();
    Places.push_back(Copy.Dest);
  }
  Instruction &Change = Out.emit(Opcode::Mutate, {}, Places);
  Change.Op.CutsGraph = CutsGraph;
  Change.Op.Shape = ResultShape::Pointwise;
}

bool endsInOne(World &W, const Value *Size) {
  const Atom One(Kind::Integer, 1);
  const Atom *Tuple = Size ? Size->T.sole(Kind::Container) : nullptr;
  if (!Tuple)
    return Size && is_contained(Size->T, One);
  Shape &Sizes = W.shape(*Tuple);
  return !Sizes.Fields.empty() &&
         is_contained(W.read(*Sizes.Fields.back().second), One);
}

/// Multiplies the sizes that a factory is given.
static void describeSize(Lowering &Out, ArrayRef<Value> Sizes, Operation &Op) {
  Op.Elements = 1;
  auto Multiply = [&](const Value &Factor) {
    if (const Atom *Number = Factor.T.sole(Kind::Integer))
      Op.Elements = SaturatingMultiply<uint64_t>(Op.Elements,
                                                 std::abs(int(Number->Detail)));
    else
      Op.Factors.push_back(Factor.Key);
  };
  for (const Value &Given : Sizes) {
    const Atom *Tuple = Given.T.sole(Kind::Container);
    if (!Tuple || Out.W.shape(*Tuple).Fields.empty())
      Multiply(Given);
    else
      for (Slot *Item : make_second_range(Out.W.shape(*Tuple).Fields))
        Multiply(Out.W.read(*Item));
    if (Tuple && Out.W.shape(*Tuple).Form == Shape::Tuple &&
        !Out.W.shape(*Tuple).Fields.empty() &&
        !Out.W.shape(*Tuple).Entries.Held.empty())
      Op.Factors.push_back({});
  }
  // One size that is not known is mostly that of a batch.
  const bool IsVector = Op.Factors.size() == 1 && Op.Elements < 64;
  Op.Extent = Op.Factors.empty() || Op.Elements >= 1U << 20
                  ? sizeOfElements(Op.Elements)
              : IsVector ? Size::Unknown
                         : Size::Dynamic;
}

static void describeOptions(Lowering &Out, const Arguments &Args,
                            Operation &Op) {
  Op.Target = Args.NamedSpread.empty() ? deviceOf(Out.W, Args.find("device"))
                                       : Device::Unknown;
  const std::optional<bool> Asked = truthOf(Args.find("requires_grad"));
  Op.RequiresGrad = Asked == true;
  Op.MayRequireGrad = !Asked || !Args.NamedSpread.empty();
}

static Value applyFactory(Lowering &Out, StringRef Name, ResultShape Form,
                          const Arguments &Args) {
  Operation Op{Origin::Operator, Aliasing::Copy, Form};
  describeOptions(Out, Args, Op);
  const bool HasModel = Form == ResultShape::Like || Name.starts_with("new_");
  ArrayRef<Value> Sizes = ArrayRef(Args.Positional)
                              .drop_front(HasModel && !Args.Positional.empty());
  if (const Value *Named = Args.find("size"))
    Sizes = *Named;
  else if (Name == "randint")
    Sizes = Sizes.take_back();
  else if (Name.ends_with("full"))
    Sizes = Sizes.take_front();
  if (isOneOf(Name, "arange linspace logspace randperm eye") ||
      !Args.Spread.empty())
    Op.Extent = Size::Unknown;
  else if (Form == ResultShape::Factory)
    describeSize(Out, Sizes, Op);
  Op.AddsAxis = !Sizes.empty() && endsInOne(Out.W, &Sizes.back());
  if (isOneOf(Name, "empty zeros ones rand randn") && !Args.find("dtype") &&
      Op.Elements && Args.NamedSpread.empty())
    Op.ElementBytes = sizeof(float);

  const Place Like = HasModel ? settingsOf(Out, Args[0]) : Place();
  for (const Value &Arg : (HasModel ? Args.withoutFirst() : Args).all())
    if (Arg.T.mayBeTensor())
      Out.read(UseKind::Metadata, Arg);
  Instruction &Made = Out.compute(Out.temporary(), Op);
  if (Like)
    Made.Settings.push_back(Like);
  return {Kind::Tensor, Made.Dest};
}

Value makeFromHost(Lowering &Out, StringRef Name, const Arguments &Args) {
  // Only tensor() copies one. The others give it back, with its graph.
  if (Name != "tensor" && Name != "from_numpy" && Args[0].T.mayBeTensor())
    return *callOnTensor(Out, Args[0], "to", Args.withoutFirst());
  Operation Op;
  describeOptions(Out, Args, Op);
  Op.Extent = Args[0].T.isPlain() || Args[0].T.has(Kind::Container)
                  ? Size::Small
                  : Size::Unknown;
  Out.read(UseKind::Export, Args.all());
  return emitOperator(Out, Op, {});
}

static const OperatorInfo *findRow(StringRef Name, const Arguments &Args) {
  // With an axis, these also give indices.
  const bool HasAxis = Args.find("dim") || Args.find("axis") ||
                       (Args.Positional.size() > 1 && Args[1].T.isPlain());
  if (HasAxis && isOneOf(Name, "max min median nanmedian"))
    return findOperator(Name, 2);
  for (const unsigned Results : {1, 2, 3, 4})
    if (const OperatorInfo *Row = findOperator(Name, Results))
      return Row;
  return nullptr;
}

static bool givesList(StringRef Name, const Arguments &Args) {
  return Name.contains("split") || Name.contains("chunk") ||
         Name.starts_with("unbind") || Name.starts_with("_foreach_") ||
         isOneOf(Name, "meshgrid broadcast_tensors gradient") ||
         (Name == "where" && Args.all().size() == 1);
}

/// Whether the arguments decide between one tensor and several.
static bool mayGiveSeveral(StringRef Name, const Arguments &Args) {
  const bool MayBeFlagged = !Args.Spread.empty() || !Args.NamedSpread.empty();
  if (Name.contains("max_pool"))
    return MayBeFlagged || Name.ends_with("indices") ||
           truthOf(Args.find("return_indices")) != false ||
           Args.Positional.size() > (Name.starts_with("max") ? 6U : 2U);
  if (isOneOf(Name, "unique unique_consecutive nonzero dequantize") ||
      Name.starts_with("atleast_"))
    return Args.all().size() > 1 || Args[0].T.has(Kind::Container);
  if (isOneOf(Name, "max min median nanmedian"))
    return MayBeFlagged ||
           (Args.Positional.size() > 1 && !Args[1].T.is(Kind::Tensor));
  return Name.starts_with("_") ||
         isOneOf(Name, "multi_head_attention_forward histogramdd pack_sequence "
                       "pack_padded_sequence pad_packed_sequence "
                       "unpack_sequence unpad_sequence");
}

/// Whether the function's `inplace` may be set, by its name or by its position.
static bool mayWorkInPlace(StringRef Name, const Arguments &Args) {
  const unsigned Position =
      isOneOf(Name, "relu relu6 selu silu mish hardsigmoid hardswish")  ? 1
      : isOneOf(Name, "elu celu leaky_relu")                            ? 2
      : isOneOf(Name, "hardtanh threshold") || Name.contains("dropout") ? 3
      : Name == "rrelu"                                                 ? 4
                        : UINT_MAX;
  return truthOf(Args.find(Position, "inplace")) != false ||
         (Position != UINT_MAX &&
          !(Args.Spread.empty() && Args.NamedSpread.empty()));
}

/// Whether an einsum compares each entry along one axis with each other, for
/// each member of a batch, as `bid,bjd->bij` does.
static bool comparesAllPairs(World &W, const Value &Equation) {
  const Atom *Word = Equation.T.sole(Kind::Text);
  std::string Text(Word ? W.word(*Word) : "");
  llvm::erase(Text, ' ');
  const auto [Operands, Result] = StringRef(Text).split("->");
  const auto [Left, Right] = Operands.split(',');
  if (Left.size() < 3 || Left.size() != Right.size() ||
      Left.size() != Result.size())
    return false;
  const auto [L, R] = std::mismatch(Left.begin(), Left.end(), Right.begin());
  return L != Left.end() && std::equal(L + 1, Left.end(), R + 1) &&
         !Result.contains(Left.back()) && Result.contains(*L) &&
         Result.contains(*R);
}

static bool givesAxisOfOne(World &W, StringRef Name, const Arguments &Args) {
  if (isOneOf(Name, "view reshape") || Name.starts_with("adaptive_"))
    return Args.Positional.size() > 1 && endsInOne(W, &Args.Positional.back());
  if (Name == "topk")
    return endsInOne(W, Args.find(1, "k"));
  // A product with a column has the column's last axis.
  if (isOneOf(Name, "matmul bmm"))
    return Args[1].has(Trait::Column);
  return Name == "unsqueeze" || truthOf(Args.find("keepdim")) == true;
}

/// Whether the operator takes its first argument for the scores of each token.
static bool takesTokenScores(StringRef Name, const Arguments &Args) {
  // A loss needs the axis of a sequence merged or moved.
  if (isOneOf(Name, "cross_entropy nll_loss"))
    return Args[0].has(Trait::Regrouped);
  // A classifier's scores have no third axis.
  const Value *Axis = Args.find(1, "dim");
  return Name == "gather" && Args[0].has(Trait::Normalised) && Axis &&
         (is_contained(Axis->T, Atom(Kind::Integer, 2)) ||
          Args[0].has(Trait::Logits));
}

static Value applyRow(Lowering &Out, StringRef Name, Operation Op,
                      const OperatorInfo *Row, const Arguments &Args) {
  SmallVector<Value, 2> Operands;
  // A view takes no more than a shape from its other arguments.
  const bool Reshapes = Op.Alias == Aliasing::View || Name.ends_with("_as") ||
                        isOneOf(Name, "reshape flatten sum_to_size");
  for (const Value &Arg : Args.all())
    if (Operands.empty() || Op.Alias == Aliasing::InPlace ||
        Op.Alias == Aliasing::Copy || (!Reshapes && Arg.Where)) {
      if (isOperand(Arg) && (Arg.T.mayBeTensor() || !Arg.IsFresh ||
                             Op.Shape != ResultShape::Reduction))
        Operands.push_back(Arg);
    } else if (Arg.T.mayBeTensor() || Arg.T.has(Kind::Container)) {
      Out.read(Name.ends_with("_as") ? UseKind::Metadata : UseKind::Data, Arg);
    }
  if (Operands.empty())
    Operands.emplace_back(Kind::Unknown);
  if (truthOf(Args.find("non_blocking")) != false)
    Out.read(UseKind::InFlight, Operands);

  const Value *Output = Args.find(Name == "normalize" ? 4 : UINT_MAX, "out");
  if (Output || Op.Alias == Aliasing::InPlace || mayWorkInPlace(Name, Args)) {
    const Value Target = Output ? *Output : Operands[0];
    mutate(Out, Target, ArrayRef(Operands).drop_front(!Output),
           Row && !Row->carriesGraph(0));
    if (Output || isOneOf(Name, "resize_ resize_as_ share_memory_"))
      Out.read(UseKind::Metadata, Target, Access::Any);
    return Target;
  }

  const bool HasAxis = Args.find("dim") || Args.find("axis") ||
                       (Args.Positional.size() > 1 && Name != "norm");
  const Value *Reduction = Args.find("reduction");
  if (Op.Shape == ResultShape::Reduction && Operands.size() == 2 &&
      isOneOf(Name, "max min"))
    Op.Shape = ResultShape::Pointwise;
  else if (Op.Shape == ResultShape::Reduction
               ? !HasAxis || !Row->carriesGraph(0)
           : Op.Shape == ResultShape::Loss
               ? !Reduction
               : isOneOf(Name, "multinomial nonzero"))
    Op.Extent = Size::Small;
  if (Name == "cdist" ||
      (Name == "einsum" && comparesAllPairs(Out.W, Args[0])) ||
      (isOneOf(Name, "matmul bmm") && Args[1].has(Trait::Transposed) &&
       !Args[0].has(Trait::Weight) && !Args[0].has(Trait::Normalised)))
    Op.Extent = Size::Large;
  // Training needs the probabilities, whatever the size of the scores.
  if (Name == "softmax")
    Op.Extent = Size::Unknown;
  if (takesTokenScores(Name, Args))
    Out.read(UseKind::PerToken, Args[0]);
  // These pick their kernel, and with it the result's layout or order, by the
  // graph.
  if (isOneOf(Name, "eigvals linalg_eigvals max_pool1d"))
    Out.read(UseKind::Metadata, Args[0], Access::GradFlag);
  if (const Value *Mask = Args.find(3, "attn_mask");
      Mask && Name == "scaled_dot_product_attention")
    Out.read(UseKind::Metadata, *Mask, Access::GradFlag);
  Op.Clones = Name == "clone";
  Op.AddsAxis = givesAxisOfOne(Out.W, Name, Args);
  Op.Narrows = Name == "select" || Name == "diagonal" ||
               (Name == "narrow" && Args[3].T.is(Kind::Integer) &&
                Args[3].T.begin()->Detail <= 16);
  Op.MayBeOperand = !Row ? Op.Shape != ResultShape::Loss : Name == "einsum";
  Op.SparesOperands =
      isOneOf(Name, "softmax log_softmax cross_entropy add sub neg sum mean "
                    "clone contiguous masked_fill dropout cat stack") ||
      (isOneOf(Name, "mul div") && Operands.size() == 1);
  const Access Accesses =
      Name.starts_with("as_strided") ||
              isOneOf(Name, "expand expand_as broadcast_to")
          ? Access::Layout
      : Name.contains("batch_norm") || isOneOf(Name, "instance_norm embedding")
          ? Access::Write
          : Access::None;

  SmallVector<Value, 2> Results;
  for (unsigned Index = 0; Index != (Row ? Row->Results : 1); ++Index) {
    Op.CutsGraph = Row && !Row->carriesGraph(Index);
    Results.push_back(emitOperator(Out, Op, Operands, Accesses));
  }
  Results[0].Traits = traitsOfResult(Name, Args);
  if (Op.Narrows)
    Out.noteView(Results[0], Args.At);
  if (givesList(Name, Args)) {
    const Value List = Out.makeContainer(Args.At, Shape::Tuple, 2);
    // No piece of a bias is worth a copy.
    Out.W.shape(*List.T.begin()).IsSplit =
        !Args[0].has(Trait::Bias) && isOneOf(Name, "split chunk tensor_split");
    Out.putEntry(*List.T.begin(), List, {}, Results[0]);
    return List;
  }
  // Python's wrappers of these return the first result alone.
  if (Name.contains("max_pool") || Name == "embedding_bag")
    Results.truncate(1);
  if (Results.size() == 1 && mayGiveSeveral(Name, Args))
    return {Kind::Opaque, Results[0].Where};
  return Results.size() == 1 ? Results[0] : Out.makeTuple(Args.At, Results, 3);
}

std::optional<Value> applyOperator(Lowering &Out, StringRef Name,
                                   const Arguments &Args) {
  const OperatorInfo *Row = findRow(Name, Args);
  // No row says what these share with their further arguments.
  if (!Row || isOneOf(Name, "index set_ slice_inverse"))
    return std::nullopt;
  if (Row->Shape == ResultShape::Factory || Row->Shape == ResultShape::Like)
    return applyFactory(Out, Name, Row->Shape, Args);
  return applyRow(Out, Name, {Origin::Operator, Row->Alias, Row->Shape}, Row,
                  Args);
}

Value applyFunction(Lowering &Out, StringRef Name, const Arguments &Args) {
  if (const std::optional<Value> Result = applyOperator(Out, Name, Args))
    return *Result;
  Operation Op;
  if (Name.ends_with("_loss") || Name.contains("cross_entropy"))
    Op.Shape = ResultShape::Loss;
  return applyRow(Out, Name, Op, nullptr, Args);
}

Value applyArithmetic(Lowering &Out, StringRef Symbol, const Value &Left,
                      const Value &Right, const Node &N) {
  const StringRef Name = StringSwitch<StringRef>(Symbol)
                             .Case("@", "matmul")
                             .Case("+", "add")
                             .Case("-", "sub")
                             .Case("*", "mul")
                             .Case("/", "div")
                             .Case("**", "pow")
                             .Case("%", "remainder")
                             .Default("eq");
  Value Result = applyFunction(Out, Name, Arguments(N, {Left, Right}));
  // With a number in the place of the tensor, the result is one too.
  if (!Left.T.without(Kind::None).is(Kind::Tensor) &&
      !Right.T.without(Kind::None).is(Kind::Tensor)) {
    Result.T.add(Left.T.has(Kind::Opaque) || Right.T.has(Kind::Opaque)
                     ? Kind::Opaque
                     : Kind::Plain);
  }
  return Result;
}

/// Whether \p Subscript is the shift that lines each token's scores up with the
/// next token, or takes the scores of the last token alone.
static bool splitsOffLastToken(Lowering &Out, const Value &Tensor,
                               const Node &Subscript) {
  SmallVector<StringRef, 3> Axes;
  for (const Node &Axis : drop_begin(Subscript.children()))
    Axes.push_back(Out.text(Axis));
  if (Axes.size() < 2 || !Axes[1].ends_with("-1"))
    return false;
  // Token ids are shifted along two axes too.
  return (Axes.size() == 3 && isOneOf(Axes[0], ": ...") && Axes[1] == ":-1" &&
          Axes[2] == ":") ||
         (Axes[0] == ":" && Tensor.has(Trait::Logits) &&
          (Axes.size() == 3 || Axes[1].contains(':')));
}

/// Whether \p Slice takes a few entries from either end.
static bool isShortSlice(Lowering &Out, const Node &Slice) {
  StringRef Bound = Out.text(Slice);
  if (!Bound.consume_front(":") &&
      !(Bound.consume_front("-") && Bound.consume_back(":")))
    return false;
  unsigned Length = UINT_MAX;
  if (Bound.getAsInteger(10, Length) && !Bound.empty() &&
      all_of(Bound, isWordCharacter))
    if (const Value Named = Out.load(Bound); Named.T.sole(Kind::Integer))
      Length = Named.T.begin()->Detail;
  return Length <= 16;
}

Value indexTensor(Lowering &Out, const Value &Tensor, const Node &Subscript) {
  Value Base = Subscript.contains(Syntax::Call) ? Out.snapshot(Tensor) : Tensor;
  Base.T = Base.T.without(Kind::None);
  Operation Op{Origin::Operator, Aliasing::View};
  SmallVector<Value, 2> Operands{Base};
  unsigned Axes = 0;
  bool HasSlice = false, HasWord = false;
  StringRef Label;
  for (const Node &Written : drop_begin(Subscript.children())) {
    const Value Index = Out.evaluate(Written);
    const Atom *Number = Index.T.sole(Kind::Integer);
    const bool IsSlice =
        Written.is(Syntax::Slice) || Written.is(Syntax::Ellipsis);
    if (Index.T.has(Kind::Tensor) || Index.T.has(Kind::Container)) {
      Op.Alias = Aliasing::Copy;
      Op.MayBeOperand = true;
      Operands.push_back(Index);
    } else if (Index.T.has(Kind::Opaque)) {
      Out.read(UseKind::Data, Index);
    }
    // A loop that takes each row in turn keeps them all.
    Op.Narrows |= Number || (IsSlice && isShortSlice(Out, Written)) ||
                  (Axes && !IsSlice && Index.T.is(Kind::Plain));
    Op.TakesFirst =
        !Axes++ ? Number && !Number->Detail : Op.TakesFirst && IsSlice;
    Op.AddsAxis |= Index.T.is(Kind::None);
    HasSlice |= IsSlice;
    HasWord |= Index.T.is(Kind::Text);
    if (const Atom *Word = Index.T.sole(Kind::Text))
      Label = Out.W.word(*Word);
  }
  Out.At = Out.locate(Subscript);
  if (splitsOffLastToken(Out, Base, Subscript))
    Out.read(UseKind::PerToken, Base);
  // Only a tensor has several axes.
  const bool IsTensor =
      !HasWord && (Base.T.is(Kind::Tensor) || (Axes > 1 && HasSlice));
  if (!IsTensor && Operands.size() == 1)
    return partOf(Out, Value(Kind::Opaque, Base.Where), Label);
  Op.Narrows &= Op.Alias == Aliasing::View;
  Value Result = emitOperator(
      Out, Op, Operands, Base.T.is(Kind::Tensor) ? Access::None : Access::Any);
  if (Op.Narrows)
    Out.noteView(Result, Subscript);
  return Result;
}

} // namespace tensorlife::python
