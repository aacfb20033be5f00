//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowered functions and classes: plain data that outlives the AST.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_PROGRAM_H
#define TENSORLIFE_IR_PROGRAM_H

#include "ir/Dialect.h"
#include "ir/Instruction.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include <optional>

namespace tensorlife {

/// How the linker knows an entity again in another translation unit.
struct Linkage {
  std::string Symbol; ///< Empty if no other unit can have it.
  Location Declared;  ///< The first declaration.
  Location Defined;   ///< None if this unit has no definition.
};

struct Global {
  Linkage Link;
  std::string Name;
  bool InHeader = false;
  bool IsExternal = false; ///< Another file could declare it.
  /// Code that Clang did not understand names it, or it has a destructor.
  bool HasLostUsers = false;
  llvm::SmallVector<FunctionId, 2> Users;
  FunctionId Initialiser = {}; ///< The entry that starts before it has a value.
};
using GlobalId = Id<Global>;

enum class Storage : uint8_t { Local, Reference, Temporary, Result, Global };

struct Variable {
  Storage Kind = Storage::Temporary;
  std::string Name;
  ScopeId In;
  GlobalId Shared;
  std::optional<int64_t> Constant; ///< An integer argument's known value.
  bool Counts = false; ///< An integer or an iterator that only ever goes up.
  /// For a reference that could as well be a shallow copy: its `&`.
  Location Ampersand = {};
};

struct Scope {
  enum KindType : uint8_t {
    Body,
    Loop,
    Reentry, ///< Stands for unknown callers, who may call again and again.
    Try,
    Fallback, ///< Handles a lack of memory, while the failed frames live on.
    Parallel  ///< Other threads run it too, as OpenMP's do.
  };
  KindType Kind = Body;
  ScopeId Parent;
  Location At;
  VariableId Counter = {}; ///< What only a for loop's header counts up.
  StatementId Last = {};   ///< Of a loop's braced body.
};

/// Something that a condition may test. Its value is not followed, only what
/// that comes from.
struct Datum {
  /// These two are the same in each function that names it. An expression has
  /// neither.
  std::string Name;
  Location Declared;
  unsigned Parameter = 0; ///< Its index in the function's Parameters, if not 0.
  /// What its function computes it from, and the members that it stores it in.
  ThinVector<DatumId> Related = {};
};

/// Under what condition a statement runs.
enum class Condition : uint8_t {
  Always,
  Once,
  IfMissing, ///< After a negated query, which is how lazy set-up looks.
  Sometimes
};

struct Statement {
  enum KindType : uint8_t {
    Other,
    Expression,
    Declaration,
    Branch,
    Return,
    Break,
    Continue
  };

  KindType Kind = Other;
  Range Text;
  StatementId Parent;
  /// The braces that it stands in. None if a label there rules out adding a
  /// declaration.
  Range Block;
  Range Initializer; ///< Of its one variable, if a lambda could return that.
  ThinVector<DatumId> Tested; ///< What a branch's condition names.
  bool TestsFlag = false;     ///< That condition is a plain variable.
  bool TestsStatus = false;   ///< It looks at the status of a CUDA call.
  unsigned PreviousEnd = 0;   ///< Where the token before it ends.
  unsigned HeaderStart = 0;   ///< Where the branch or loop around it starts.
  ScopeId In;
  bool Editable = false;    ///< False inside a macro.
  bool NeedsBraces = false; ///< The unbraced body of a branch or a loop.
  Condition Runs = Condition::Always;

  bool isJump() const { return Kind >= Return; }
};

/// An expression whose value is copied, and the edit that would detach it.
struct Site {
  Location At;
  llvm::SmallVector<Edit, 1> Detach; ///< Empty if it can't be edited.
  bool IsTensor = true;              ///< Otherwise an aggregate of tensors.
  bool InMacro = false;              ///< An argument of a macro.
  bool PicksOverload = false; ///< A temporary would go to another function.
};

/// A spelling of a place that can be evaluated again.
struct Name {
  Place Where;
  std::string Text;
  std::string Release; ///< The statement that empties it, if there is one.
  /// Why an early release could be observed; empty if its type rules that out.
  std::string Hazard;
  /// Its type does not show all that runs when its contents die.
  bool HidesDestructor = false;
  bool Owns = true;      ///< False for a raw pointer or a view.
  bool IsFixed = true;   ///< No variable picks an entry on the way.
  bool MayShift = false; ///< Its own statement may change such a variable.

  Range Visible;                      ///< The scope of its variable.
  llvm::SmallVector<Range, 0> Hidden; ///< Where another variable has that name.

  bool isVisibleAt(Location L) const {
    return Visible.contains(L) &&
           llvm::none_of(Hidden, [&](Range R) { return R.contains(L); });
  }
};

/// Why the facts say no more than that unknown code runs.
struct Doubt {
  enum KindType : uint8_t {
    Untracked, ///< An expression or a holder of a form that is not followed.
    NoBody,    ///< The project's function Name.
    NoModel,   ///< A library's function Name.
    Indirect,  ///< A call through a pointer.
    Unparsed,  ///< Code that the front end did not understand.
    Summary,   ///< The project's function Name, known only by its effects.
    Caller     ///< Whoever calls Name from out of sight.
  };
  KindType Kind = Untracked;
  std::string Name = {};
};

using BlockId = Id<struct Block>;
struct Block {
  llvm::SmallVector<Instruction, 0> Instructions;
  llvm::SmallVector<BlockId, 2> Successors;
};

struct Function {
  static constexpr BlockId Entry{0}, Exit{1};

  Linkage Link;
  std::string Spelling;
  Range Text;
  std::string GuardType; ///< How libtorch's no-grad guard is spelled in it.
  /// Where a guard over all of it can be written outside its body, if anywhere.
  Location Heading;
  std::vector<std::string> NamesInMacros; ///< Those that Text does not show.
  IdVector<Block> Blocks;
  IdVector<Variable> Variables;
  IdVector<Scope> Scopes;
  IdVector<Statement> Statements;
  IdVector<Site> Sites;
  IdVector<Name> Names;
  IdVector<Doubt> Doubts;
  IdVector<Datum> Data;
  llvm::SmallVector<NameId, 0> Containers;
  llvm::SmallVector<NameId, 0> Locals; ///< Those that may own a tensor.

  /// Pointers to the receiver and then to each argument.
  llvm::SmallVector<VariableId, 4> Parameters;
  /// For each of Parameters: its key variable, if it is an integer.
  llvm::SmallVector<VariableId, 4> KeyParameters;
  VariableId Result;

  Id<struct Class> Owner;
  llvm::SmallVector<FunctionId, 0> Overrides; ///< Directly or not.
  /// Set by the linker: its overriders, or the definitions that it may have.
  llvm::SmallVector<FunctionId, 0> Alternatives;
  /// How many functions share this text, as instantiations of a template.
  unsigned Instantiations = 1;
  bool IsRelevant = true; ///< It, or a callee, touches libtorch or CUDA.
  bool MayMatter = true;  ///< It is given something that does.
  /// It shows a model, a device, a size or a switch. Every finding starts at
  /// one.
  bool MayWaste = true;
  bool IsDefined = true;
  bool IsMain = false;
  bool IsTest = false; ///< A case of a framework for unit tests.
  bool IsTemplate = false;
  bool IsConstructor = false;
  bool IsDestructor = false;
  bool IsLambda = false;
  bool IsTrampoline = false; ///< It hands a virtual call on to Python.
  bool IsPrivate = false;
  bool IsNoEntry = false; ///< It is lowered for its known callers alone.
  bool InHeader = false;
  /// A library's virtual method, extern "C", or with its address taken.
  bool HasHiddenCallers = false;
  bool IsBoundToPython = false; ///< Those callers start with autograd on.
  /// A caller that we can't follow, such as code that Clang did not understand,
  /// may hold a guard.
  bool HasLostCallers = false;
  bool IsPartial = false;  ///< The parser did not understand all of it.
  std::string Caveat;      ///< Why no edit in it can be proven, if none can.
  std::string NotAnalysed; ///< Why the body is missing, if it is.

  /// The innermost scope around \p S that starts threads, if there is one.
  ScopeId threadsOf(ScopeId S) const {
    while (S && Scopes[S].Kind != Scope::Parallel)
      S = Scopes[S].Parent;
    return S;
  }

  /// Whether the condition of \p Branch names \p Name.
  bool tests(const Statement &Branch, llvm::StringRef Name) const {
    return llvm::any_of(Branch.Tested,
                        [&](DatumId D) { return Data[D].Name == Name; });
  }

  /// Whether it is main(), or an entry point like it.
  bool runsOnce() const {
    return IsMain || (!Owner && !IsLambda && Parameters.size() == 1 &&
                      !InHeader && !HasHiddenCallers);
  }
};

struct Class {
  Linkage Link;
  bool InHeader = false;
  bool IsModule = false;

  bool HasUnseenMethods = false;
  bool IsExtensible = false; ///< It has friends or member templates.
  llvm::SmallVector<FunctionId, 0> DeclaredMethods; ///< Those with no body.
  llvm::SmallVector<Selector, 4> ExposedFields;
};
using ClassId = Id<Class>;

struct SelectorName {
  std::string Text;
};

/// What a function's own instructions name, each once.
struct DirectUses {
  llvm::SmallVector<FunctionId, 0> Callees;
  llvm::SmallVector<Selector, 0> Fields;
};

/// What the linker learns of a program as a whole.
struct ProgramTraits {
  /// Whether the project has no other file, which could hold another caller.
  bool IsWhole = false;
  bool MovesModel = false;  ///< Whether any function moves one to a device.
  bool NamesDevice = false; ///< Whether any function asks for a GPU.
  bool Trains = false;      ///< Whether any function may train one.
  /// It is whole, calls eval(), and wants a gradient nowhere.
  bool OnlyServes = false;
  bool UnseenMayTrain = false; ///< Code that the build leaves out.
};

/// The facts of one translation unit or, once linked, of many. Only a linked
/// program can be analysed.
class Program {
public:
  Program();

  Selector field(llvm::StringRef Name);
  Selector tupleMember(unsigned Index) { return field(std::to_string(Index)); }

  /// The field's name, or nothing for a selector that the user never wrote.
  llvm::StringRef spelling(Selector S) const;

  /// The functions with a body that \p Call may run, unless through a callable.
  llvm::SmallVector<FunctionId, 1> calleesOf(const Instruction &Call) const;

  llvm::StringRef text(Range R) const {
    return Files[R.Begin.File].Text.slice(R.Begin.Offset, R.End);
  }

  const IdVector<SelectorName> &selectors() const { return SelectorNames; }

  /// The linker sets these for a language that declares its members.
  llvm::DenseSet<Selector> WeightMembers;
  Dialect Written;
  ProgramTraits Traits;
  IdVector<SourceFile> Files;
  IdVector<Function> Functions;
  /// The linker sets these for an untyped language.
  std::vector<DirectUses> UsesByFunction;
  IdVector<Class> Classes;
  IdVector<Global> Globals;
  std::vector<UnseenCode> Unseen;
  /// Each instantiation of a header's template, lowered or not.
  std::vector<Linkage> Instances;

private:
  IdVector<SelectorName> SelectorNames;
  llvm::StringMap<Selector> Selectors;
};

} // namespace tensorlife

#endif // TENSORLIFE_IR_PROGRAM_H
