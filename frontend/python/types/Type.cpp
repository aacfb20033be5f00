//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Joins types.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/types/Type.h"

using namespace llvm;

namespace tensorlife::python {

bool Type::add(Atom A) {
  constexpr size_t AtomLimit = 10;
  if (is_contained(Atoms, A))
    return false;
  if (A.K == Kind::Bool || A.K == Kind::Integer || A.K == Kind::Text) {
    if (has(Kind::Plain))
      return false;
    if (has(A.K))
      return add(Kind::Plain);
  }
  if (A.K == Kind::Plain)
    erase_if(Atoms,
             [](Atom Old) { return Old.isPlain() && Old.K != Kind::None; });
  else if (Atoms.size() >= AtomLimit && !A.isPlain() &&
           !is_contained({Kind::Unknown, Kind::Tensor, Kind::Opaque}, A.K))
    return add(A.isTracked() ? Kind::Opaque : Kind::Unknown);
  Atoms.insert(upper_bound(Atoms, A), A);
  return true;
}

bool Type::add(const Type &Other) {
  bool Grew = Other.IsOpen && !std::exchange(IsOpen, true);
  for (const Atom A : Other)
    Grew |= add(A);
  return Grew;
}

Type Type::filtered(function_ref<bool(Atom)> Keeps) const {
  Type Rest = *this;
  erase_if(Rest.Atoms, [&](Atom A) { return !Keeps(A); });
  return Rest;
}

Type Type::opened() const {
  Type Result = *this;
  Result.IsOpen = !empty();
  return Result;
}

} // namespace tensorlife::python
