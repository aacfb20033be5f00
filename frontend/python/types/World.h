//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What is known of a project's values so far.
///
/// Lowering a function also infers its types. It reads and widens the slots in
/// here, and is repeated whenever a slot that it has read grows.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_TYPES_WORLD_H
#define TENSORLIFE_FRONTEND_PYTHON_TYPES_WORLD_H

#include "frontend/python/names/Imports.h"
#include "frontend/python/names/Index.h"
#include "frontend/python/types/Type.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"
#include <map>

namespace tensorlife::python {

struct Specialisation;
struct Hook;

/// Something that lowerings depend on.
struct Watched {
  llvm::SmallVector<Specialisation *, 2> Readers;
};

/// The type of all that is ever stored in one variable, member or entry.
struct Slot : Watched {
  Type Held;
  bool IsResult = false;
};

struct Flag : Watched {
  bool IsSet = false;
};

/// The containers that one expression makes.
struct Shape : Watched {
  enum FormType : uint8_t {
    List,
    Tuple,
    Dictionary,
    Layers, ///< A Sequential or a ModuleList.
    NamedLayers,
    Distribution,
    // These refer to their fields, and do their work later.
    Partial,
    Generator,
    Iterator,
    Zip,
    Enumerate,
    Items,
    Values,
    Map,
  };

  bool isLazy() const { return Form >= Partial; }
  bool isMapping() const { return Form == Dictionary || Form == NamedLayers; }
  bool isModule() const { return Form == Layers || Form == NamedLayers; }

  FormType Form = List;
  /// The entries with a constant key. A tuple's keys are its positions.
  llvm::MapVector<llvm::StringRef, Slot *> Fields;
  Slot Entries;           ///< The others.
  llvm::StringRef Labels; ///< A named tuple's fields, between spaces.

  bool IsUniform = false; ///< No entry has a place of its own.
  bool IsBounded = false;
  bool AddsKeys = false; ///< Looking a key up stores it, as in a defaultdict.
  bool IsSplit = false;  ///< Its entries are the pieces of one tensor.
  /// Taking an entry runs code: a generator expression's, or a defaultdict's.
  bool RunsLater = false;
  /// The variable or the member that it is made for. It is stored right there,
  /// as in C++, for as long as nothing else keeps it.
  llvm::StringRef Home;
  DefinitionId HomeScope; ///< None for a member.
  bool IsAliased = false;
  const Specialisation *Maker = nullptr; ///< Until it has filled the container.
};
using ShapeId = Id<Shape>;

/// An annotated member of a dataclass or its like.
struct RecordField {
  enum PassingType : uint8_t { Positional, ByName, Never, Unknown };

  friend bool operator==(const RecordField &A, const RecordField &B) {
    return std::tie(A.Name, A.Passing, A.IsStored) ==
           std::tie(B.Name, B.Passing, B.IsStored);
  }

  llvm::StringRef Name;
  PassingType Passing = Positional; ///< How the constructor takes it.
  bool IsStored = true;             ///< Unlike an InitVar or a ClassVar.
  const Node *Factory = nullptr;    ///< Makes its default.
  llvm::StringRef FactoryName = {};
};

struct ClassInfo : Watched {
  llvm::SmallVector<ClassDefinitionId, 1> Bases, Subclasses;
  llvm::SmallVector<llvm::StringRef, 1> LibraryBases;
  bool HasUnknownBase = false;
  bool IsRecord = false; ///< Its constructor stores its fields.
  llvm::SmallVector<RecordField, 0> Fields;
  /// Python gives its objects to code that is not followed, such as __new__.
  Flag IsIntercepted;
  Flag MayBeIntercepted; ///< A decorator or a metaclass could have it so.
  bool IsConstructed = false;
  bool IsHandedOut = false; ///< Code that is not followed gets an object of it.
  llvm::SmallVector<llvm::StringRef, 0> TensorMembers; ///< Or containers.
};

struct Member {
  Slot Value;
  Flag IsExposed; ///< A method that no context runs on this class names it.
  Flag IsTracked;
  bool IsStored = false;
};

struct FunctionInfo : Watched {
  enum BindingType : uint8_t { Ordinary, Static, ClassMethod, Property };

  BindingType Binding = Ordinary;
  std::optional<Mode> Guard; ///< What its decorators do to the grad mode.
  bool IsContextManager = false;
  bool Autocasts = false;
  bool IsMemoised = false;
  bool SharesResult = false;   ///< With a cache or a wrapper.
  bool ReplacesResult = false; ///< A wrapper may return something else.
  bool HasUnknownDecorator = false;
  bool IsScripted = false;

  Flag IsReplaced;    ///< Code stores something else under the method's name.
  Flag MayBeReplaced; ///< It does so under a name that is not known.
  bool IsCalled = false;
  bool IsCalledUnderGuard = false;
  bool IsHandedOut = false; ///< To code that is not followed.
  /// For a module: its code may reach its variables by computed names.
  bool IsReflected = false;
  NameSet LooseCalls; ///< Its own among the project's loose methods.
  llvm::SmallVector<Specialisation *, 1> Specialisations;
};

struct Wildcards : Watched {
  llvm::SmallVector<DefinitionId, 0> Modules;
};

struct SharedVariable {
  Slot Value;
  Flag IsImported;
  GlobalId Cell, Storage;
};

/// A function, lowered for one list of argument types.
struct Specialisation {
  DefinitionId Of;
  unsigned Number = 0;
  llvm::SmallVector<Type, 4> Parameters;
  bool TakesAnything = false; ///< It serves all the lists that have no other.
  /// Set if it stands for a framework, which calls the function in this way.
  const Hook *Protocol = nullptr;
  Slot Result;

  /// From the latest lowering. Callees go by their numbers.
  Function Facts;
  std::vector<Specialisation *> Callees;
  /// By their places in the definition: the expressions that gave something
  /// other than a tensor, and the expression of each site that has one.
  llvm::BitVector NonTensors;
  std::vector<std::pair<SiteId, unsigned>> Expressions;
  llvm::DenseMap<const Node *, std::vector<Type>> LoopTypes;
  bool IsStale = true, IsRunning = false, IsQueued = false;
  /// The calls of it in the latest lowerings. With none, it is left stale.
  unsigned Callers = 0;
  bool Computes = false; ///< With tensors, itself or through a callee.
};

class World {
public:
  explicit World(llvm::ArrayRef<ParsedFile> Files);

  unsigned wordFor(llvm::StringRef Text);
  llvm::StringRef word(Atom A) const { return Words[A.Detail]; }
  llvm::StringRef save(const llvm::Twine &Text) {
    return Words[wordFor(Text.str())];
  }

  /// Lowers the running function again if \p Source changes.
  void watch(Watched &Source);
  void notify(Watched &Source);
  void invalidate(Specialisation &S);
  Type read(Slot &From);
  bool read(Flag &From) {
    watch(From);
    return From.IsSet;
  }
  void write(Slot &To, const Type &Stored);
  void set(Flag &F) {
    if (!std::exchange(F.IsSet, true))
      notify(F);
  }

  ShapeId shapeAt(const Node &Site, Shape::FormType Form, unsigned Ordinal = 0);
  Shape &shape(Atom A) {
    watch(Shapes[A.Detail]);
    return Shapes[A.Detail];
  }
  Slot &field(Shape &S, llvm::StringRef Key);
  SharedVariable &variable(DefinitionId Scope, llvm::StringRef Name) {
    return entry(Variables, {Scope, Name});
  }
  Member &member(ClassDefinitionId Class, llvm::StringRef Name) {
    return entry(Members, {Class, Name});
  }
  Slot &classVariable(ClassDefinitionId Class, llvm::StringRef Name) {
    return entry(ClassVariables, {Class, Name});
  }
  /// Whether some code reads \p Name of an object whose class is not known.
  Flag &looseAttribute(llvm::StringRef Name) {
    return entry(LooseAttributes, Name);
  }
  /// Whether some code stores a function as \p Name of such an object, or
  /// anything under a library's dotted \p Name.
  Flag &replacement(llvm::StringRef Name) { return entry(Replacements, Name); }
  /// The modules that \p Module imports all names from.
  Wildcards &wildcards(DefinitionId Module) {
    return entry(ImportedWhole, Module);
  }
  /// Whether calling \p A runs a function of the project's, or a partial one.
  bool isFunction(Atom A) {
    return A.K == Kind::Function || A.K == Kind::Closure ||
           A.K == Kind::Method ||
           (A.K == Kind::Container && shape(A).Form == Shape::Partial);
  }
  FunctionInfo &function(DefinitionId Id) { return Functions[Id.index()]; }
  FunctionInfo::BindingType bindingOf(DefinitionId Method) {
    watch(function(Method));
    return function(Method).Binding;
  }
  ClassInfo &classInfo(ClassDefinitionId Id) { return Classes[Id.index()]; }

  // Classes.cpp
  void addBase(ClassDefinitionId Class, Atom Base);
  /// \p Class and its bases, in the order in which a name is looked up.
  llvm::SmallVector<ClassDefinitionId> lineageOf(ClassDefinitionId Class);
  llvm::SmallVector<ClassDefinitionId> subclassesOf(ClassDefinitionId Class);
  /// With \p After, as super() looks in a method of that class.
  DefinitionId findMethod(ClassDefinitionId Class, llvm::StringRef Name,
                          ClassDefinitionId After = {});
  bool hasLibraryBase(ClassDefinitionId Class,
                      llvm::function_ref<bool(llvm::StringRef)> Matches);
  /// Whether a constructor in the lineage is seen to store the member \p Name.
  bool initialises(ClassDefinitionId Class, llvm::StringRef Name);
  bool isModule(ClassDefinitionId Class);
  bool anyModuleDefines(llvm::StringRef Method);
  bool takesReceiver(DefinitionId Id);
  /// The class of the first parameter, if \p S is a method and that is known.
  ClassDefinitionId receiverOf(const Specialisation &S);

  /// Finds or makes a specialisation, and lowers it if that can be done now.
  Specialisation &specialise(DefinitionId Id, llvm::ArrayRef<Type> Arguments,
                             const Hook *Protocol = nullptr);
  /// The same, for a function that is entered from out of sight.
  Specialisation &enter(DefinitionId Id, llvm::ArrayRef<Type> Arguments,
                        const Hook *Protocol = nullptr);
  /// What is kept of \p T where constants would only cause further passes.
  Type withoutConstants(const Type &T) const;
  /// Lowers until no slot grows.
  void settle();
  /// Takes what is read and never stored to be unknown, and settles.
  void giveUpWaiting();
  /// Keeps the types, and lowers a function anew once it gets another caller.
  void forgetCalls();

  const Index Names;
  const Imports Paths;
  Program P;
  std::deque<Specialisation> Specialisations;
  NameSet LooseMethods; ///< Called on an object whose class is not known.
  NameSet GuardedLooseMethods; ///< Those that are called under a guard.
  NameSet Descriptors;         ///< Class variables that may intercept a store.
  bool SwitchesGradMode = false; ///< Other than by a guard.
  bool HasLooseModules = false;  ///< Unknown code gets or loads a module.
  /// A log's arguments may be formatted long after the call.
  const bool DefersLogs = Names.Mentioned.contains("MemoryHandler") ||
                          Names.Mentioned.contains("BufferingHandler");
  /// A mapping may drop an entry when the tensor that is its key dies.
  const bool WatchesKeys =
      llvm::any_of(Names.Mentioned, [](llvm::StringRef Name) {
        return Name.starts_with("Weak") && Name.ends_with("KeyDictionary");
      });
  bool ScriptsUnknownModel = false;
  /// Some module may run code that its class does not show, such as a hook. An
  /// implicit method that computes with tensors counts too.
  Flag AltersModules;

private:
  template <typename Key, typename T> struct Table {
    llvm::DenseMap<Key, T *> Index;
    std::deque<T> Items;
  };
  template <typename Key, typename T>
  static T &entry(Table<Key, T> &From, const std::remove_cv_t<Key> &K) {
    T *&Known = From.Index[K];
    return Known ? *Known : *(Known = &From.Items.emplace_back());
  }

  void run(Specialisation &S);
  /// Takes one call from each, and so from all that only those had called.
  void dropCalls(std::vector<Specialisation *> Callees);

  llvm::StringMap<unsigned> WordNumbers;
  std::vector<llvm::StringRef> Words;
  std::deque<Shape> Shapes;
  llvm::DenseMap<std::pair<const Node *, unsigned>, ShapeId> ShapeSites;
  std::deque<Slot> Fields;
  Table<std::pair<DefinitionId, llvm::StringRef>, SharedVariable> Variables;
  Table<std::pair<ClassDefinitionId, llvm::StringRef>, Member> Members;
  Table<std::pair<ClassDefinitionId, llvm::StringRef>, Slot> ClassVariables;
  Table<llvm::StringRef, Flag> LooseAttributes, Replacements;
  Table<DefinitionId, Wildcards> ImportedWhole;
  std::vector<FunctionInfo> Functions;
  std::vector<ClassInfo> Classes;
  llvm::StringMap<std::vector<ClassDefinitionId>> ClassesByMethod;

  llvm::SmallVector<Specialisation *> Running;
  std::deque<Specialisation *> Queue;
  llvm::SetVector<Slot *> Awaited; ///< Read while they were empty.
};

/// Fills the facts of \p S, and widens the slots that it stores to.
void lowerFunction(World &W, Specialisation &S);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_TYPES_WORLD_H
