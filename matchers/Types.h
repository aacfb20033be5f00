//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a C++ type means to the analysis.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_TYPES_H
#define TENSORLIFE_MATCHERS_TYPES_H

#include "matchers/Vocabulary.h"
#include "clang/AST/Type.h"
#include "llvm/ADT/DenseMap.h"

namespace clang {
class ASTContext;
class CallExpr;
class CXXRecordDecl;
class ParmVarDecl;
} // namespace clang

namespace tensorlife {

enum class TypeKind : uint8_t {
  Untracked,
  Tensor,
  Boxed,    ///< IValue and its kin: tensors in a shape that is not static.
  Settings, ///< A device or tensor options.
  Address, ///< A pointer to plain data, which may be device memory, or a handle
           ///< to that.
  Buffer,  ///< Owns plain data: a device vector, or a smart pointer to such
           ///< data.
  Pointer, ///< A raw pointer, an iterator or a reference wrapper.
  Owner,   ///< A smart pointer or a module holder.
  Sequence,
  Map,
  SharedSequence, ///< c10::List: its copies share their entries.
  SharedMap,      ///< c10::Dict.
  Span,
  Optional,
  Tuple,
  Callable,
  Record,
  Module, ///< A module of libtorch, or a TorchScript one.
  Guard,  ///< Sets the grad mode for its lifetime.
  Opaque, ///< A library type that holds tensors in a way that is not modelled.
};

bool isContainer(TypeKind Kind);
bool isMap(TypeKind Kind);

/// Whether a value of this kind refers to its entries instead of holding them.
bool isContainerHandle(TypeKind Kind);

/// The types among the template arguments of \p T, with packs flattened.
llvm::SmallVector<clang::QualType, 4> typeArguments(clang::QualType T);

/// What an owner, an optional or a container of type \p T holds.
clang::QualType heldType(clang::QualType T);

/// Whether \p Parameter is of type \p T, references and qualifiers aside.
bool takesExactly(const clang::ParmVarDecl *Parameter, clang::QualType T);

/// The class behind \p T or a reference to it, by its definition if it has one.
const clang::CXXRecordDecl *classOf(clang::QualType T);

/// The unqualified name of the class behind \p T.
llvm::StringRef className(clang::QualType T);

/// Whether \p Class is, or derives from, torch::nn::Module.
bool isModuleClass(const clang::CXXRecordDecl *Class);

/// Whether \p Class, which may be null, runs a model that AOTInductor compiled.
bool isCompiledModel(const clang::CXXRecordDecl *Class);

bool isCudaStatus(clang::QualType T);
bool isThread(clang::QualType T);

/// Whether \p Call is std::async(), or has the library construct a thread.
bool startsThread(const clang::CallExpr *Call);

/// Whether \p Class has a member for threads, such as a mutex.
bool isSharedBetweenThreads(const clang::CXXRecordDecl *Class);

/// Classifies types, and remembers the answers. It looks through references.
class TypeClassifier {
public:
  TypeClassifier(const clang::ASTContext &AST, const Vocabulary &Words);
  TypeKind kindOf(clang::QualType T) { return classify(T).Kind; }
  bool isTracked(clang::QualType T) { return kindOf(T) != TypeKind::Untracked; }

  /// Whether a libtorch value can be reached from a \p T.
  bool involvesTorch(clang::QualType T) { return classify(T).Torch; }

  /// Whether a \p T is a grad-mode guard or holds one.
  bool holdsGuard(clang::QualType T) { return classify(T).Guard; }

  /// Whether \p T is written with the name that a declared allocator has for
  /// its integer handles, such as CUdeviceptr.
  bool isHandle(clang::QualType T) const;

private:
  struct Info {
    TypeKind Kind = TypeKind::Untracked;
    bool Torch = false;
    bool Guard = false;
  };

  Info classify(clang::QualType T);
  Info classifyLibraryClass(const clang::CXXRecordDecl *Class);
  Info classifyUserClass(const clang::CXXRecordDecl *Class);
  Info combine(TypeKind Kind, llvm::ArrayRef<clang::QualType> Parts);

  const Vocabulary &Words;
  llvm::SmallVector<const clang::TypedefNameDecl *, 1> HandleNames;
  llvm::DenseMap<const clang::CXXRecordDecl *, Info> Classes;
};

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_TYPES_H
