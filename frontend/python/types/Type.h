//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The kinds of value that an expression may have.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_TYPES_TYPE_H
#define TENSORLIFE_FRONTEND_PYTHON_TYPES_TYPE_H

#include "support/Id.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace tensorlife::python {

enum class Kind : uint8_t {
  // Plain data.
  None,
  Bool,    ///< The detail is its value.
  Integer, ///< Likewise.
  Text,    ///< The detail is its word.
  Plain,   ///< Any number or string.

  // What is known by its type alone, and has no place in the facts.
  Unknown, ///< Anything that is not known to be made from a tracked value.
  /// From a library that only reads tensors, such as NumPy. The detail says
  /// that
  /// it is a context manager that may end an exception.
  Inert,
  Dtype,   ///< The detail says that it is integral.
  Device,  ///< The detail says that it is the host.
  Library, ///< The detail is the word of its dotted name.
  Package, ///< The detail is the word of its stem.
  Class,
  TupleClass, ///< The detail is the word of its fields' names, between spaces.
  Function,
  Guard, ///< The detail is its mode. The second says that it sets that at once.
  Autocast,
  Optimizer,
  Executor,

  // Values in the facts.
  Tensor,
  Opaque, ///< A tensor, or a bundle of unknown layout that may hold some.

  // Pointers in the facts.
  Closure,
  Method,   ///< Points to the receiver, whose class is the second detail.
  Instance, ///< The second detail says that it may be of a subclass.
  /// A library's module. The detail is a LayerKind, and the second a ModelKind.
  Layer,
  Container, ///< The detail is its shape.
};

enum class LayerKind : uint8_t {
  Weighted,
  Paired, ///< Gives two results, as a recurrent layer does.
  // The same two, with other kernels and results where autograd is off.
  Fused,
  FusedAttention,
  Weightless,
  MaxPool1d, ///< Lays its result out differently where there is no graph.
  Indexing,  ///< A pooling that may also return indices.
  Identity,  ///< May return its input.
  InPlace,
  Loss,
  CrossEntropy,
  Guarded, ///< A method of the next kind, which may hold a guard of its own.
  Unknown, ///< A whole model, whose code is out of sight.
};

/// What else is known of a library's module.
enum class ModelKind : uint8_t {
  Other,
  OneOutput, ///< A layer whose result has an axis of one entry.
  Language,  ///< Scores a vocabulary for each token of its input.
  Pipeline,  ///< Runs several models, under a guard of its own.
};

struct Atom {
  Atom(Kind K, unsigned Detail = 0, unsigned Second = 0)
      : K(K), Detail(Detail), Second(Second) {}
  template <typename T>
  Atom(Kind K, Id<T> Which, unsigned Second = 0)
      : Atom(K, Which.index(), Second) {}
  Atom(LayerKind Which) : Atom(Kind::Layer, unsigned(Which)) {}

  bool isPlain() const { return K <= Kind::Plain; }
  bool isTracked() const { return K >= Kind::Tensor; }
  template <typename T> Id<T> id() const { return Id<T>(Detail); }

  friend bool operator==(Atom A, Atom B) { return A.key() == B.key(); }
  friend bool operator<(Atom A, Atom B) { return A.key() < B.key(); }

  Kind K;
  unsigned Detail, Second;

private:
  std::tuple<Kind, unsigned, unsigned> key() const {
    return {K, Detail, Second};
  }
};

/// A set of atoms. An empty one is not known yet.
class Type {
public:
  Type() = default;
  Type(Atom A) : Atoms{A} {}
  Type(Kind K) : Atoms{Atom(K)} {}

  auto begin() const { return Atoms.begin(); }
  auto end() const { return Atoms.end(); }
  bool empty() const { return Atoms.empty(); }

  bool has(Kind K) const {
    return llvm::any_of(Atoms, [&](Atom A) { return A.K == K; });
  }
  bool is(Kind K) const {
    return !empty() && Atoms.front().K == K && Atoms.back().K == K;
  }
  /// Its one atom, if that is of the kind \p K.
  const Atom *sole(Kind K) const {
    return Atoms.size() == 1 && is(K) ? begin() : nullptr;
  }
  bool isPlain() const { return !empty() && Atoms.back().isPlain(); }
  bool isTracked() const { return !empty() && Atoms.back().isTracked(); }
  bool mayBeTensor() const { return has(Kind::Tensor) || has(Kind::Opaque); }

  /// These return whether it has grown. Two constants make plain data, and too
  /// many atoms an opaque value, so no type grows for long.
  bool add(Atom A);
  bool add(Kind K) { return add(Atom(K)); }
  bool add(const Type &Other);

  Type filtered(llvm::function_ref<bool(Atom)> Keeps) const;
  Type without(Kind K) const {
    return filtered([&](Atom A) { return A.K != K; });
  }
  /// What is left of it once it has been through memory that others can write.
  Type opened() const;

  friend bool operator==(const Type &A, const Type &B) {
    return A.IsOpen == B.IsOpen && A.Atoms == B.Atoms;
  }

  /// Code out of sight may have put anything else there, so no test of it has a
  /// known outcome.
  bool IsOpen = false;

private:
  llvm::SmallVector<Atom, 2> Atoms; ///< Sorted.
};

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_TYPES_TYPE_H
