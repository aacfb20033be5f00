//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The state of lowering one function, shared by its parts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_EMITTER_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_EMITTER_H

#include "frontend/cxx/lowering/Outline.h"
#include "frontend/cxx/lowering/Unit.h"
#include "ir/Builder.h"
#include "clang/AST/ExprCXX.h"

namespace tensorlife {

/// What an expression evaluates to. A tensor or a pointer that is only copied
/// keeps the place of its original until it is stored.
struct Operand {
  Operand(Place Where = {}) : Where(std::move(Where)) {}
  explicit operator bool() const { return bool(Where); }

  Place Where;
  bool Moved = false; ///< Storing it empties Where.
  bool Empty = false; ///< A null pointer, or a default-constructed value.
};

using Exprs = llvm::ArrayRef<const clang::Expr *>;

/// A call of a function, a method or an operator, in one form.
struct CallSite {
  const clang::CallExpr *E = nullptr;
  const clang::FunctionDecl *Callee = nullptr;
  llvm::StringRef Name;
  clang::OverloadedOperatorKind Operator = clang::OO_None;
  const clang::Expr *Receiver = nullptr;
  Place Object; ///< The receiver; its pointee after `->`.
  clang::QualType ObjectType;
  llvm::SmallVector<const clang::Expr *, 4> Args; ///< Without default ones.
};

class Emitter : public Builder {
public:
  Emitter(Unit &U, const clang::FunctionDecl *Definition, FunctionId Self,
          Function &F);

  Unit &U;
  const clang::FunctionDecl *const Definition;
  Outline Shape;

  TypeKind kindOf(clang::QualType T) { return U.Types.kindOf(T); }
  TypeKind kindOf(const clang::Expr *E) { return kindOf(E->getType()); }
  bool isTracked(const clang::Expr *E) {
    return U.Types.isTracked(E->getType());
  }

  /// The value of \p E, which the walk of the CFG has already passed.
  Operand operand(const clang::Expr *E);
  Place place(const clang::Expr *E) { return operand(E).Where; }
  void setOperand(const clang::Expr *E, Operand Value) {
    Operands[E] = std::move(Value);
  }

  /// What the pointer \p E points to.
  Place pointee(const clang::Expr *E);

  Place placeOf(const clang::ValueDecl *D);
  Place placeOf(const Place &Object, const clang::FieldDecl *Field);
  void setPlace(const clang::ValueDecl *D, Place P) {
    Places[D] = std::move(P);
  }
  Place thisPointer();
  Place receiver() const { return Place{F.Parameters[0], {}} / Pointee; }

  /// The variable that stands for the integer or string \p E, if it is a plain
  /// name.
  VariableId keyOf(const clang::Expr *E);
  VariableId keyOf(const clang::ValueDecl *D);
  /// Whether \p Flag is a literal, or a parameter as it was given. A named
  /// constant is a switch that another build may flip.
  bool isSameInEveryBuild(const clang::Expr *Flag);

  /// Copies or moves \p Source to \p Dest. Returns the copy, if one is needed.
  Instruction *store(const Place &Dest, const Operand &Source);
  Instruction *store(const Place &Dest, const clang::Expr *Source);

  /// Like store(), but binds a reference and converts between tuples.
  void initialise(const Place &Dest, clang::QualType Type,
                  const clang::Expr *Source);
  void assign(const clang::Expr *Target, const Place &Dest,
              const clang::Expr *Source);

  void read(UseKind Kind, const Place &P);
  void escape(const clang::Expr *E, bool Mutable = false);
  /// Like addressOf(), for an address that the program itself takes.
  Place takeAddress(const Place &Target);
  Operand empty();

  /// A result of code that we can't see.
  Operand unknownResult(const clang::Expr *E);

  /// Turns a temporary with the value of the call \p E into its operand.
  Operand resultOf(const clang::Expr *E, const Place &Returned);

  /// Keys of the subscripts that are about to be assigned to.
  llvm::DenseMap<const clang::Expr *, VariableId> AssignedKeys;
  /// The map and the key behind each reference that a subscript initialises.
  llvm::DenseMap<const clang::ValueDecl *, std::pair<Place, VariableId>>
      KeyedEntries;
  /// The pointer that each allocating call fills, and the same by the variable
  /// that last got the call's status.
  llvm::DenseMap<
      llvm::PointerUnion<const clang::Expr *, const clang::ValueDecl *>, Place>
      Statuses;
  /// What the calls return whose results are not tracked, but may hold a loan.
  llvm::DenseMap<const clang::Expr *, Place> PlainResults;
  struct LoanUse {
    Place Loan;
    UseKind How;
    Access Accesses;
  };
  /// What the expressions that are still to come do with earlier loans.
  llvm::DenseMap<const clang::Expr *, llvm::SmallVector<LoanUse, 1>> LoanUses;
  const FunctionId Self;
  /// The list of a C variadic function's further arguments.
  Place Variadics;

private:
  bool convertTuple(const Place &Dest, clang::QualType Type,
                    const clang::Expr *Source);

  llvm::DenseMap<const clang::Expr *, Operand> Operands;
  llvm::DenseMap<const clang::ValueDecl *, Place> Places;
  llvm::DenseMap<const clang::ValueDecl *, VariableId> Keys;
  std::optional<bool> HasInactiveBranch;
  Place CapturedThis;
};

// ControlFlow.cpp
void lowerFunction(Unit &U, const clang::FunctionDecl *Definition,
                   FunctionId Self, Function &F);

// Expressions.cpp
Operand lowerExpression(Emitter &Out, const clang::Expr *E);

// Construction.cpp
Operand lowerConstruction(Emitter &Out, const clang::CXXConstructExpr *E);

/// Builds a \p Type from \p Args, as emplace() and make_unique() do.
void constructAt(Emitter &Out, const Place &Dest, clang::QualType Type,
                 Exprs Args);

// Variables.cpp
/// The grad mode under the guard that \p Guard, which may be null, constructs.
Mode modeSetBy(Emitter &Out, const clang::Expr *Guard);
void lowerDeclaration(Emitter &Out, const clang::VarDecl *Var);
void lowerInitializer(Emitter &Out, const clang::CXXCtorInitializer *Init);
void lowerEndOfLife(Emitter &Out, const clang::VarDecl *Var);
/// The global \p Var, if it always holds the functions that it starts with.
Place lowerFunctionTable(Emitter &Out, const clang::VarDecl *Var);

// Destruction.cpp
/// Runs the destructors that the user wrote: they may read what is held.
void destroy(Emitter &Out, const Place &Object, clang::QualType Type);
void lowerDeletion(Emitter &Out, const clang::CXXDeleteExpr *E);
/// A new \p Type that the program must delete itself.
Place allocateByHand(Emitter &Out, clang::QualType Type);
/// For a smart pointer that takes the plain pointer \p Source over.
void noteAdoption(Emitter &Out, const clang::Expr *Source);
/// For \p Args that go into a \p Holder which deletes only their base.
void noteSlicing(Emitter &Out, clang::QualType Holder, Exprs Args);
/// Calls the user's function, and destroys the temporary owners of raw memory
/// that it may have swapped with.
Place callAndDestroy(Emitter &Out, const CallSite &C, bool Virtual);

// Loans.cpp
/// Records the loan that \p E, which has just been lowered, makes or uses.
void lowerLoans(Emitter &Out, const clang::Expr *E);

// Unfollowed.cpp
/// For a call of unknown code. A query is given no tensor, and returns a value.
void noteUnfollowedCall(Emitter &Out, const clang::FunctionDecl *Callee,
                        Exprs Args, bool IsQuery);
/// For a new \p Type. \p Object is none if its destructor will be followed.
void noteDestructor(Emitter &Out, clang::QualType Type, const Place &Object);
/// For a new \p Type that may be on the heap, or point to an object there.
void noteHeapObject(Emitter &Out, clang::QualType Type, Exprs Args);
/// For a method of a library's owner of plain data, which may lend that data.
void notePlainLoan(Emitter &Out, const CallSite &C);
/// Whether comparing or adding \p Args or their entries may touch tensors.
bool hasOperators(Emitter &Out, Exprs Args);
/// For a modelled algorithm, which applies operators to its entries.
void noteOperators(Emitter &Out, Exprs Args);
/// For the deleter of a smart pointer or of a tensor.
void noteDeleter(Emitter &Out, const clang::Expr *Deleter);
/// For the arguments of a library's object, whose destructor may call them.
void noteKeptCallables(Emitter &Out, Exprs Args);
/// For a library's call on a module, which may run the overriders of any child.
void noteOverriders(Emitter &Out, const CallSite &C);
/// For a member of the aggregate \p Object that its class gives a value.
void noteDefaultMember(Emitter &Out, const Place &Object,
                       const clang::FieldDecl *Field);
/// For an expression that the CFG leaves out, such as a default argument.
void lowerUnvisited(Emitter &Out, const clang::Expr *E);

// Recovery.cpp
Operand lowerBrokenExpression(Emitter &Out, const clang::Expr *E);
/// A variable that exists only for its lifetime, of a type that we don't know.
bool mayBeUnknownGuard(const clang::VarDecl *Var);
/// Lets all that lost code names in this function escape.
void lowerLostUses(Emitter &Out);

// Calls.cpp
Operand lowerCall(Emitter &Out, const clang::CallExpr *E);

/// What to blame if a call of \p Callee, which may be null, is not followed.
Doubt doubtAbout(const clang::FunctionDecl *Callee);

/// Calls the user's \p Callee, or unknown code if its body is not in sight.
/// Returns the temporary that holds the result.
Place callFunction(Emitter &Out, const clang::FunctionDecl *Callee,
                   const Place &Object, Exprs Args, bool Virtual = false);

/// Calls \p Callee, or else the callable \p Object, on lowered arguments.
Place callWith(Emitter &Out, FunctionId Callee, const Place &Object,
               llvm::ArrayRef<Place> Args);

/// The overload among \p Candidates that fits \p Args best, if that is clear.
const clang::FunctionDecl *
pickOverload(Emitter &Out,
             llvm::ArrayRef<const clang::FunctionDecl *> Candidates,
             Exprs Args);

// The models of the libraries, a file each. They give nothing for a call that
// they don't know.
using Modelled = std::optional<Operand>;
Modelled modelContainerCall(Emitter &Out, const CallSite &C);
Modelled modelStdCall(Emitter &Out, const CallSite &C);
Modelled modelAlgorithmCall(Emitter &Out, const CallSite &C);
Modelled modelCallableCall(Emitter &Out, const CallSite &C);
Modelled modelLoadedModelCall(Emitter &Out, const CallSite &C);
Modelled modelTensorCall(Emitter &Out, const CallSite &C);
Modelled modelModuleCall(Emitter &Out, const CallSite &C);
Modelled modelExtensionCall(Emitter &Out, const CallSite &C);
Modelled modelCudaCall(Emitter &Out, const CallSite &C);
Modelled modelThreadCall(Emitter &Out, const CallSite &C);
Modelled modelStreamCall(Emitter &Out, const CallSite &C);
Modelled modelSwitchCall(Emitter &Out, const CallSite &C);
Modelled modelBufferCall(Emitter &Out, const CallSite &C);
Modelled modelDeclaredCall(Emitter &Out, const CallSite &C);

bool isMutableReference(clang::QualType T);
/// Records what \p Callee does with streams. Returns whether it does anything.
bool noteStreamUse(Emitter &Out, const clang::FunctionDecl *Callee);
/// Runs the callable among \p Args on a new thread, and returns its result.
Place startThread(Emitter &Out, Exprs Args);
/// Emits \p Task as a call whose exception goes into a future.
void runIntoFuture(Emitter &Out, llvm::function_ref<void()> Task);
/// Builds a device buffer or a smart pointer to plain data.
void constructBuffer(Emitter &Out, const Place &Dest, clang::QualType Type,
                     Exprs Args);
void constructModule(Emitter &Out, const Place &Module, clang::QualType Type,
                     Exprs Args);
/// Loads a model that AOTInductor has compiled.
void constructCompiledModel(Emitter &Out, const Place &Model,
                            clang::QualType Type, Exprs Args);
/// Gives the local \p Var weights, if it is a new model that replaces another.
void noteSuccessorModel(Emitter &Out, const clang::VarDecl *Var);
/// The method that \p E takes the address of, if any.
const clang::CXXMethodDecl *methodNamedBy(const clang::Expr *E);
/// Whether \p Args may switch an in-place option on, and says so if they do.
bool noteInPlaceOption(Emitter &Out, Exprs Args);
/// Raw device memory of \p Bytes, which \p Call stores in \p Pointer.
void modelMalloc(Emitter &Out, const clang::Expr *Call, const Place &Pointer,
                 const clang::Expr *Bytes, Device On);
/// The pointer that a call has filled, if \p Status is the status of that call.
Place allocationBehind(Emitter &Out, const clang::Expr *Status);

/// The class of the module that \p E is or holds, if any.
const clang::CXXRecordDecl *moduleClassOf(Emitter &Out, const clang::Expr *E);
/// Runs a forward pass of \p Module, whose code we don't see.
Operand modelForward(Emitter &Out, const Place &Module, clang::QualType Type,
                     Exprs Args);
Operand modelModuleField(Emitter &Out, const Place &Module,
                         const clang::FieldDecl *Field);

/// A device or options that are made of \p Parts.
Place modelSettings(Emitter &Out, Exprs Parts, bool RequiresGrad = false);

// Constants.cpp
std::optional<int64_t> constantOf(Emitter &Out, const clang::Expr *E);

/// The device of a constant such as kCPU; Unknown for any other expression.
Device constantDevice(Emitter &Out, const clang::Expr *E);

/// Records in \p Op what is known of the product of \p Sizes, a list or a
/// single integer, which counts \p PerElement for each element.
void describeSize(Emitter &Out, const clang::Expr *Sizes, Operation &Op,
                  unsigned PerElement = 1);

/// Whether \p E is the length of one of a tensor's axes.
bool isTensorDimension(Emitter &Out, const clang::Expr *E);

// ViewModel.cpp
/// Whether \p C is an einsum() of one operand that only takes a diagonal.
bool takesDiagonal(const CallSite &C);
/// Records in \p Op whether the view \p C takes a small part of its tensor.
void describeView(Emitter &Out, const CallSite &C, Operation &Op);

/// Whether \p List is the views that a tensor is split into, and all of them or
/// the one at \p Index are small.
bool isListOfSmallViews(Emitter &Out, const clang::Expr *List,
                        std::optional<int64_t> Index);

// Spellings.cpp
/// The `&` of a reference that could be a shallow copy without it.
Location ampersandOf(Emitter &Out, const clang::VarDecl *Var);
SiteId siteOf(Emitter &Out, const clang::Expr *E);
SiteId siteOf(Emitter &Out, const clang::LambdaExpr *Lambda,
              const clang::LambdaCapture &Capture);
NameId nameOf(Emitter &Out, const clang::Expr *E, const Place &Where);

/// Records \p Var as one to release, if it holds tensors by value.
void noteLocal(Emitter &Out, const clang::VarDecl *Var);
/// Records a container, and those among its members, as ones to release.
void noteContainers(Emitter &Out, const clang::Expr *E, const Place &Where);
void noteContainers(Emitter &Out, const clang::VarDecl *Var);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_EMITTER_H
