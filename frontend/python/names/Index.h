//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the text alone says of a project's names.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_NAMES_INDEX_H
#define TENSORLIFE_FRONTEND_PYTHON_NAMES_INDEX_H

#include "frontend/python/Frontend.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"
#include <deque>

namespace tensorlife::python {

using NameSet = llvm::DenseSet<llvm::StringRef>;
using DefinitionId = Id<struct Definition>;
using ClassDefinitionId = Id<struct ClassDefinition>;

struct Parameter {
  enum KindType : uint8_t { Plain, KeywordOnly, Rest, NamedRest };

  KindType Kind = Plain;
  llvm::StringRef Name;
  const Node *Annotation = nullptr, *Default = nullptr;
};

/// A name that a function or a module binds.
struct Binder {
  unsigned Stores = 0;
  bool IsParameter = false;
  bool IsCaptured = false;     ///< A nested function names it.
  bool IsStoredInside = false; ///< One declares it global or nonlocal.
  bool IsSeenByClass = false;  ///< A method of a nested class names it.
};

/// A function, a lambda, or the top level of a module.
struct Definition {
  bool isModule() const { return !Parent; }

  const Node *Whole = nullptr, *Body = nullptr;
  const Node *Decorated = nullptr; ///< Holds its decorators, if it has any.
  FileId File;
  llvm::StringRef Name;
  DefinitionId Parent; ///< The nearest function or module around it.
  ClassDefinitionId Owner;
  llvm::SmallVector<Parameter, 4> Parameters;
  llvm::MapVector<llvm::StringRef, Binder> Bound;
  /// The enclosing functions' variables that it or a nested function names.
  llvm::SmallVector<std::pair<llvm::StringRef, DefinitionId>, 0> Free;

  /// What its own statements import under no condition, and where they end.
  llvm::SmallVector<std::pair<llvm::StringRef, unsigned>, 0> Imported;
  /// Names on which it calls what only a model has, such as eval().
  NameSet Models;
  NameSet Moved; ///< Names on which it calls to() or cuda().
  /// The names that it uses as a dtype. A module also has the attributes, such
  /// as `self.precision`, that any code in its file uses so.
  NameSet Dtypes;
  /// The assignments, or the targets in a tuple, whose value a later backward()
  /// starts from.
  llvm::DenseSet<const Node *> Differentiated;
  NameSet OwnAttributes; ///< Those that it names on its first parameter.
  bool IsGenerator = false;
  bool IsAbstract = false; ///< It does nothing, or only raises.
  bool Trains = false;
  bool Evaluates = false;       ///< It calls eval() on something.
  bool ReadsFrames = false;     ///< It may reach its callers' variables.
  bool HasForeignNames = false; ///< Python normalises those that are not ASCII.
  bool IsBroken = false;        ///< It has a syntax error.
  bool NamesGradMode = false;
};

struct ClassDefinition {
  const Node *Whole = nullptr;
  llvm::StringRef Name;
  DefinitionId Parent;
  llvm::MapVector<llvm::StringRef, DefinitionId> Methods;
  llvm::SmallDenseMap<llvm::StringRef, DefinitionId, 1> Setters;
  NameSet Stored;      ///< The attributes that its code stores to.
  NameSet Initialised; ///< Those that __init__ stores to on its own object.
  llvm::SmallVector<llvm::StringRef, 0> Buffers;
};

class Index {
public:
  explicit Index(llvm::ArrayRef<ParsedFile> Files);

  /// A class's private name comes as Python spells it, such as _Meter__sum.
  llvm::StringRef text(FileId File, const Node &N) const {
    const llvm::StringRef Text = Files[File.index()].Text.slice(N.Begin, N.End);
    return Text.starts_with("__") && Mangled.contains(&N) ? Mangled.at(&N)
                                                          : Text;
  }
  /// The function or the module whose variable \p Name is in \p From, if any.
  DefinitionId binderOf(DefinitionId From, llvm::StringRef Name) const;
  /// Whether the code around \p N, a name or an attribute in \p From, uses the
  /// same as a dtype.
  bool isUsedAsDtype(DefinitionId From, const Node &N) const;
  /// Whether a wrapper in \p Decorator does more with the result of the
  /// function that it wraps than to return it.
  bool takesResult(DefinitionId Decorator) const;

  const llvm::ArrayRef<ParsedFile> Files;
  IdVector<Definition> Definitions;
  IdVector<ClassDefinition> Classes;
  std::vector<DefinitionId> Modules; ///< By file.
  llvm::DenseMap<const Node *, DefinitionId> DefinitionAt;
  llvm::DenseMap<const Node *, ClassDefinitionId> ClassAt;
  llvm::DenseMap<const Node *, llvm::StringRef> Mangled;
  llvm::StringSet<> MangledNames; ///< Owns their text.

  NameSet StoredAttributes;
  NameSet StoredOnOthers; ///< Those stored other than on a method's own object.
  /// Attributes on which some code calls what only a model has.
  NameSet ModelAttributes;
  NameSet Mentioned; ///< Every name and attribute that is read.
};

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_NAMES_INDEX_H
