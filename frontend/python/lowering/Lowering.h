//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns one specialisation of a function into facts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_LOWERING_LOWERING_H
#define TENSORLIFE_FRONTEND_PYTHON_LOWERING_LOWERING_H

#include "frontend/python/models/Traits.h"
#include "frontend/python/types/World.h"
#include "ir/Builder.h"
#include <functional>

namespace tensorlife::python {

/// What an expression gives.
struct Value {
  Value() = default;
  Value(Type T, Place Where = {}) : T(std::move(T)), Where(std::move(Where)) {}
  Value(Atom A, Place Where = {}) : T(A), Where(std::move(Where)) {}
  Value(Kind K, Place Where = {}) : T(K), Where(std::move(Where)) {}

  /// What a pointer leads to.
  Place object() const { return !Where || IsDirect ? Where : Where / Pointee; }
  bool has(Trait Wanted) const { return (Traits & Wanted) == Wanted; }

  Type T;
  Place Where;           ///< None unless the type is tracked.
  bool IsDirect = false; ///< \c Where is a container, and not a pointer to it.
  bool IsFresh = false;  ///< Nothing else refers to that container yet.
  Trait Traits = Trait::None;
  VariableId Key; ///< Which integer it is, if it is a variable.
  Place Entry;    ///< The entry of a container that it was taken from.
  llvm::SmallVector<Place, 0> Entries; ///< The same, for the items of a tuple.
  const Node *Written = nullptr;
};

struct Arguments {
  explicit Arguments(const Node &At, llvm::ArrayRef<Value> Positional = {})
      : At(At), Positional(Positional) {}

  /// The argument at \p Position or under \p Name, or null.
  const Value *find(unsigned Position, llvm::StringRef Name) const {
    return Position < Positional.size() ? &Positional[Position] : find(Name);
  }
  const Value *find(llvm::StringRef Name) const;
  /// The same, or an unknown value.
  const Value &operator[](unsigned Position) const;
  llvm::SmallVector<Value, 4> all() const;
  Arguments withFirst(const Value &First) const;
  Arguments withoutFirst() const;
  bool isPending() const;

  const Node &At;
  llvm::SmallVector<Value, 3> Positional;
  llvm::SmallVector<std::pair<llvm::StringRef, Value>, 0> Named;
  /// Any number of further arguments that a star or two stars give.
  llvm::SmallVector<Value, 0> Spread, NamedSpread;
};

/// The truth of \p V, if it is known. A missing argument is \p Otherwise.
std::optional<bool> truthOf(const Value *V, bool Otherwise = false);

/// Makes sure that the top level of the package's file is lowered.
DefinitionId runModule(World &W, llvm::StringRef Stem);

class Lowering : public Builder {
public:
  Lowering(World &W, Specialisation &Self);
  void lower();

  World &W;
  Specialisation &Self;
  const Definition &Def;
  /// The containers that are being entered, since one may be made from itself.
  llvm::SmallVector<Atom, 2> Iterating;
  /// The function has given a module a hook or a forward() that is not
  /// followed, so it may run a model for that code's sake.
  bool HasAlteredModule = false;

  bool isUnderGuard() const {
    return llvm::any_of(OpenGuards, [](Mode To) { return To != Mode::On; });
  }
  llvm::StringRef text(const Node &N) const {
    return W.Names.text(Def.File, N);
  }
  Location locate(const Node &N) const { return {Def.File, N.Begin}; }
  unsigned positionOf(const Node &N) const { return &N - Def.Whole; }

  // Values.cpp
  /// Stores \p V as it is, in what is not known to outlast the statement.
  Instruction &put(const Place &Dest, const Value &V);
  /// Stores it where it lasts, and where a fix could detach it.
  Instruction &keep(const Place &Dest, const Value &V);
  Place placeOf(const Value &V);
  /// A copy of \p V that later stores do not change.
  Value snapshot(const Value &V);
  /// Takes one of \p Count ways, and gives what that gave.
  Value oneOf(unsigned Count, llvm::function_ref<Value(unsigned)> Way);
  Value anyOf(llvm::ArrayRef<Value> Values);
  /// Takes one way for each atom of \p V that needs its own.
  Value forEachAtom(const Value &V,
                    llvm::function_ref<Value(Atom, const Value &)> Visit);
  void markAliased(const Type &T);
  void escape(const Value &V);
  /// Code may run here that the facts do not describe.
  void runHiddenCode(Doubt Cause = {Doubt::Indirect});
  void read(UseKind How, llvm::ArrayRef<Value> Values,
            Access Accesses = Access::None);
  SiteId siteOf(const Value &V);
  /// Lets a fix clone \p View, which the last instruction has made.
  void noteView(Value View, const Node &Written);
  /// Takes an unknown value for a model whose code is out of sight.
  Value asModel(const Value &V);

  // Variables.cpp
  Value load(llvm::StringRef Name);
  void store(llvm::StringRef Name, Value V, const Node *Target = nullptr);
  void unbind(llvm::StringRef Name);
  /// For code that may reach any variable by a computed name.
  void readVariables();
  void assign(const Node &Target, const Value &V);
  Value closureOf(DefinitionId Id);
  /// Stores \p V in a variable or a member, whose own container is \p Storage.
  Instruction *storeAtHome(const Place &Cell,
                           llvm::function_ref<Place()> Storage, const Type &Old,
                           const Value &V, llvm::StringRef Home,
                           DefinitionId Scope);
  Value loadFromHome(const Type &T, const Place &Cell,
                     llvm::function_ref<Place()> Storage, llvm::StringRef Home,
                     DefinitionId Scope);
  NameId nameFor(const Node &Target, const Place &Where);

  // Conditions.cpp
  /// The current statement goes by the names in \p Test.
  void noteTested(const Node &Test);

  // Modules.cpp
  Value loadGlobal(DefinitionId Module, llvm::StringRef Name);
  Value loadFromPackage(Atom Package, llvm::StringRef Name);
  Value library(const llvm::Twine &Name);
  /// The dotted name of \p V, if it is sure to be one thing of a library's.
  llvm::StringRef libraryName(const Value &V) const;

  // Expressions.cpp
  Value evaluate(const Node &N);
  Value binary(llvm::StringRef Operator, const Value &Left, const Value &Right,
               const Node &N);

  // Objects.cpp
  Value attribute(const Value &Object, llvm::StringRef Name, const Node &N);
  void storeAttribute(const Value &Object, llvm::StringRef Name, const Value &V,
                      const Node *Target);
  Value callMethod(const Value &Object, llvm::StringRef Name,
                   const Arguments &Args);
  /// Calls a method such as __len__, if the object's class has it.
  std::optional<Value> callSpecial(Atom A, const Value &Object,
                                   llvm::StringRef Name, const Arguments &Args);

  // Classes.cpp
  Value construct(ClassDefinitionId Class, const Arguments &Args);

  // Calls.cpp
  Value evaluateCall(const Node &N);
  Value call(const Value &Callee, const Arguments &Args);
  Value callUnknown(Doubt Cause, const Arguments &Args,
                    const Value &Receiver = {});
  /// The same, unless what becomes of the result shows the callee to be a loss.
  Value callForResult(Doubt Cause, const Arguments &Args,
                      const Value &Receiver = {});
  /// For a method of an object whose class is not known.
  void noteLooseCall(llvm::StringRef Name);
  /// Keeps a call for later, and makes it.
  Value defer(Shape::FormType Form, const Value &Callee, const Arguments &Args);
  Value resume(Atom Deferred, const Value &V, const Arguments &More);

  // Replacements.cpp
  void storeInModule(DefinitionId Module, llvm::StringRef Name, const Value &V);
  /// For a store of \p V to an attribute.
  void noteReplacement(Atom Holder, llvm::StringRef Name, const Value &V);
  /// For code that may store to any attribute.
  void noteUnnamedReplacement(const Type &Holder);
  void noteReplacementsIn(ClassDefinitionId Class, const Node &Part);
  /// Other code may take this call. That spoils proofs, and no finding.
  void doubtCall(const Arguments &Args);
  /// Calls a function, or what has replaced it. A generator's body runs only if
  /// \p Resumes.
  Value invoke(DefinitionId Id, const Value &Closure, const Arguments &Args,
               bool Resumes = false);

  // Containers.cpp
  Value makeContainer(const Node &Site, Shape::FormType Form,
                      unsigned Ordinal = 0);
  /// With no \p Key, it is one of the entries that have no place of their own.
  Instruction &putEntry(Atom A, const Value &Container, llvm::StringRef Key,
                        const Value &V);
  Value getEntry(Atom A, const Value &Container, llvm::StringRef Key = {});
  /// Adds the entries of \p From.
  void extend(Atom A, const Value &Container, const Value &From,
              const Node &Site);
  Value makeTuple(const Node &Site, llvm::ArrayRef<Value> Items,
                  unsigned Ordinal = 0);
  /// One entry of \p Iterable, in the loop that takes them.
  Value nextOf(const Value &Iterable, const Node &Site);
  /// Reads how many entries \p Container has, or which keys.
  void measure(const Value &Container);
  Value subscript(const Value &Object, const Node &N);
  void storeSubscript(const Value &Object, const Node &N, const Value &V);
  void deleteSubscript(const Node &N);
  /// The entry that a constant index or key stands for.
  llvm::StringRef keyOf(const Value &Index);
  llvm::StringRef keyOf(unsigned Position) {
    return W.save(llvm::Twine(Position));
  }
  llvm::StringRef keyOf(llvm::StringRef Name) {
    return W.save("['" + Name + "']");
  }
  void keepAsKey(const Value &Key);
  Value counter();

private:
  /// A variable of this function's, or of a comprehension in it.
  struct Local {
    llvm::StringRef Name;
    Binder Facts;
    Place Cell, Storage;
    VariableId Key;
    /// The innermost loop that it does not carry a value out of or around.
    ScopeId Widest;
    Type Ever;
    SharedVariable *Shared = nullptr;
    bool IsGlobal = false;
    bool IsPinned = false; ///< What is not followed may read it later.
    Range Visible;         ///< Where it is sure to be bound.
  };
  struct Binding {
    Type T;
    /// How many of the loops around have bound it in their current iteration.
    unsigned Depth = 0;
    Place Entry;
    Trait Traits = Trait::None;
  };
  /// What is known at one point. Nothing is, where no path leads.
  using State = std::optional<std::vector<Binding>>;
  /// A block where paths meet, and what is known on them.
  struct Junction {
    BlockId Block;
    State Known;
  };
  /// A statement that a jump from within has to pass.
  struct Enclosure {
    Junction *Break = nullptr, *Continue = nullptr;
    std::function<void()> Leave = nullptr;
  };
  struct OpenLoop {
    const Node *Whole;
    ScopeId Scope;
    llvm::SmallDenseSet<unsigned, 8> Carried; ///< Read before they are bound.
  };

  // Function.cpp
  void bindParameters();
  Type annotated(const Node &Annotation);
  void callAsFramework();
  void finishVariables();
  void dropUnusedFacts();

  // Variables.cpp
  std::optional<unsigned> findLocal(llvm::StringRef Name) const;
  unsigned addLocal(llvm::StringRef Name, Binder Facts);
  Binding &binding(unsigned Number);
  Place cellOf(Local &L);
  Place storageOf(Local &L);
  Place globalCell(GlobalId &Id, DefinitionId Module, llvm::StringRef Name);
  Place capturedCell(llvm::StringRef Name);
  void noteUse(Local &L, unsigned Depth);
  void flushMentions();
  void mentionAll(const Node &N);
  /// For code that is not lowered where it runs: all that it names escapes.
  void escapeNamed(const Node &N);
  bool isGraphNode(llvm::StringRef Name);
  void unpack(const Node &Targets, const Value &V);

  // Modules.cpp
  Value importModule(const Node &Name);
  void lowerImport(const Node &N);

  // Definitions.cpp
  void defineFunction(const Node &N);
  void decorate(DefinitionId Id);

  // Classes.cpp
  void defineClass(const Node &N, const Node *Decorated);
  void decorateClass(ClassDefinitionId Class, const Node &Decorator);
  void noteMetaclass(ClassDefinitionId Class, const Value &Metaclass);
  void defineClassVariable(ClassDefinitionId Class, const Node &Assignment);
  /// Runs the first constructor in the lineage, or the first past \p After.
  void initialise(Atom A, const Value &Object, const Arguments &Args,
                  ClassDefinitionId After = {});

  // Records.cpp
  /// \p Maker is the decorator or the base that makes the class a record.
  void defineRecord(ClassDefinitionId Class, const Node &Maker);
  void fillRecord(ClassDefinitionId Class, Atom A, const Value &Object,
                  const Arguments &Args);

  // Conditions.cpp
  /// Evaluates \p Test, and goes on to one of the two.
  void branch(const Node &Test, Junction &IfTrue, Junction &IfFalse);
  /// Gives a variable the device, or the lack of a graph, that a test shows.
  void assume(const Node &Tensor, const Operation &Known);
  /// For the path on which \p Attribute is false or None.
  void assumeFalse(const Node &Attribute);
  Condition conditionOf(const Node &Test, bool Outcome) const;

  // KeyFilters.cpp
  /// In `for key, value in entries.items()`, leaves the value only those
  /// entries whose keys give \p Test this \p Outcome.
  void narrowByKey(const Node &Test, bool Outcome);

  // Expressions.cpp
  Value evaluateBare(const Node &N);
  Value evaluateString(const Node &N);
  Value evaluateDisplay(const Node &N);
  Value evaluateComprehension(const Node &N);
  bool fillVariable(const Node &Target, const Node &Source);
  Value evaluateChoice(const Node &N);
  Value evaluateUnknown(const Node &N);
  void lowerClauses(Node::Iterator Clause, const Node &N, const Value &Result);

  // Generators.cpp
  void noteLateRun(const Node &Generator);
  void shareYielded(const Node &Operand);
  void resumeAt(BlockId Resumed);
  Value evaluateYield(const Node &N);

  // Calls.cpp
  Value invokeAsWritten(DefinitionId Id, const Value &Closure,
                        const Arguments &Args, bool Resumes);
  Arguments evaluateArguments(const Node &Call);
  llvm::SmallVector<Value, 4> matchArguments(DefinitionId Id,
                                             const Arguments &Args);

  // Objects.cpp
  Value attributeOfInstance(Atom A, const Value &Object, llvm::StringRef Name,
                            const Node &N);
  Value callOnInstance(Atom A, const Value &Object, llvm::StringRef Name,
                       const Arguments &Args);
  Value callBound(DefinitionId Method, Atom A, const Value &Object,
                  const Arguments &Args);
  void lookUpMissing(Atom A, const Value &Object, llvm::StringRef Name,
                     const Node &N);
  bool callSetter(Atom A, const Value &Object, llvm::StringRef Name,
                  const Arguments &Args);
  void noteContainer(const Node &N, const Value &V);
  Value callSuper(llvm::StringRef Name, const Arguments &Args);
  Value callInherited(Atom A, const Value &Object, llvm::StringRef Name,
                      const Arguments &Args);

  // Statements.cpp
  Junction junction() { return {newBlock(), std::nullopt}; }
  static void join(State &Into, const State &From);
  /// Adds an edge, and leaves the current path open.
  void offer(Junction &To);
  void jump(Junction &To);
  void arrive(Junction &At);
  void lowerSuite(const Node &Suite, Condition Runs);
  void lowerStatement(const Node &N);
  void lowerAssignment(const Node &N);
  bool mayBeUnset(const Node &Target, const Value &Old);
  void lowerAugmented(const Node &N);
  void lowerDelete(const Node &Target);
  void lowerIf(const Node &N);
  void lowerMatch(const Node &N);
  void lowerLoop(const Node &N);
  /// \p Enter leaves by its argument when the loop is done.
  void lowerRepeated(const Node &N, Junction &Done,
                     llvm::function_ref<void()> Enter,
                     llvm::function_ref<void()> Body, Junction *Break);
  void leave(size_t Depth);
  void lowerReturn(const Value &V);

  // Handlers.cpp
  void switchAutocast(Mode To);
  void lowerTry(const Node &N);
  void lowerHandlers(const Node &N);
  void lowerWith(llvm::ArrayRef<const Node *> Items, const Node &N);
  std::function<void()> enterContext(const Value &Manager, const Node &Item,
                                     const Node &Body, Value &Result);
  void protect(Junction &Handler, llvm::function_ref<void()> Body);

  std::deque<Local> Locals;
  llvm::DenseMap<llvm::StringRef, unsigned> LocalNumbers;
  llvm::DenseMap<GlobalId, Place> GlobalCells;
  State Now;
  Junction Exit;
  llvm::SmallVector<Enclosure> Enclosures;
  llvm::SmallVector<OpenLoop, 2> Loops;
  llvm::SmallVector<Junction *, 2> Handlers;
  llvm::SmallVector<Mode, 2> OpenGuards; ///< Those of its with statements.
  BlockId Start; ///< Ends where a generator has bound its parameters.

  llvm::DenseMap<const Node *, StatementId> Statements;
  Range Suite;
  Condition Runs = Condition::Always;
  bool IsRepeatedText =
      false; ///< A finally clause is lowered once for each way in.
  /// The variables that have been read since \c MentionsSince, in this block.
  llvm::SmallVector<VariableId> Mentions;
  std::pair<BlockId, size_t> MentionsSince;
  const Node *Consumed = nullptr; ///< A generator that a built-in runs at once.
  const Node *Differentiated = nullptr; ///< A call whose result has a graph.

  Type Returned;
  bool NeedsAnotherPass = false;
};

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_LOWERING_LOWERING_H
