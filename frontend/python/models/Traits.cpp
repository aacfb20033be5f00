//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The attributes and the operators that give a tensor a trait, or keep one.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Traits.h"

#include "frontend/python/models/Models.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace tensorlife::python {

Trait traitsOfAttribute(StringRef Name, Trait OfObject) {
  return StringSwitch<Trait>(Name)
      .Case("weight", Trait::Weight)
      .Case("bias", Trait::Bias)
      .Case("logits", Trait::Logits)
      .Case("mT", Trait::Regrouped | Trait::Transposed)
      .Case("data", OfObject)
      .Default(Trait::None);
}

static std::optional<int> integerOf(const Value &V) {
  const Atom *Number = V.T.sole(Kind::Integer);
  return Number ? std::optional<int>(Number->Detail) : std::nullopt;
}

/// Whether \p First and \p Second may be the last two axes of three or four.
static bool areMatrixAxes(const Value &First, const Value &Second) {
  const std::optional<int> A = integerOf(First), B = integerOf(Second);
  return A && B && std::abs(*A - *B) == 1 &&
         is_contained({-2, 1, 2}, std::min(*A, *B));
}

Trait traitsOfResult(StringRef Operator, const Arguments &Args) {
  const Trait Before = Args[0].Traits;
  const bool StartsOpen = integerOf(Args[1]) == -1;
  const size_t Sizes = Args.Positional.size() - 1;
  if (isOneOf(Operator, "contiguous clone detach dropout"))
    return Before;
  if (isOneOf(Operator, "softmax log_softmax"))
    return Trait::Normalised | (Before & Trait::Logits);
  if (Operator == "unsqueeze" && StartsOpen)
    return Trait::Column;
  if (Operator == "transpose" && areMatrixAxes(Args[1], Args[2]))
    return Trait::Regrouped | Trait::Transposed;
  const bool StartsWithProduct =
      Args[1].Written && Args[1].Written->is(Syntax::Binary);
  if (isOneOf(Operator, "view reshape") && (StartsOpen || StartsWithProduct) &&
      Sizes <= 2)
    return Trait::Regrouped | (Sizes == 1 ? Trait::Flat : Trait::Rows);
  // Merging two axes leaves the rows of three, and all of two.
  if (Operator == "flatten" && integerOf(Args[1]) == 0 && Sizes == 2)
    return Trait::Regrouped | Trait::Rows | Trait::Flat;
  if (Operator == "flatten" && Args.all().size() == 1)
    return Trait::Regrouped | Trait::Flat;
  if (isOneOf(Operator, "view reshape flatten transpose permute"))
    return Trait::Regrouped;
  return Trait::None;
}

} // namespace tensorlife::python
