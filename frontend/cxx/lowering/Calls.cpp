//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers calls of the user's code, and hands the others to a model.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "frontend/cxx/lowering/SpecialMembers.h"
#include "frontend/cxx/survey/Bindings.h"
#include "matchers/Allocators.h"
#include "matchers/Library.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {

static CallSite describe(Emitter &Out, const CallExpr *E) {
  CallSite C;
  C.E = E;
  C.Callee = E->getDirectCallee();
  C.Name = nameOf(C.Callee);
  C.Operator = C.Callee ? C.Callee->getOverloadedOperator() : OO_None;
  for (const Expr *Arg : E->arguments())
    if (!isa<CXXDefaultArgExpr>(Arg) || (C.Callee && !isLibrary(C.Callee)))
      C.Args.push_back(Arg);

  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(C.Callee);
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(E)) {
    C.Receiver = Member->getImplicitObjectArgument();
  } else if (isa<CXXOperatorCallExpr>(E) && Method) {
    C.Receiver = C.Args.front();
    C.Args.erase(C.Args.begin());
  }
  if (!C.Receiver)
    return C;

  // The class that declares a method may be a base that we know nothing of.
  const Expr *Object = C.Receiver->IgnoreParens();
  while (const auto *Cast = dyn_cast<ImplicitCastExpr>(Object)) {
    if (Cast->getCastKind() != CK_UncheckedDerivedToBase &&
        Cast->getCastKind() != CK_DerivedToBase &&
        Cast->getCastKind() != CK_NoOp)
      break;
    Object = Cast->getSubExpr()->IgnoreParens();
  }
  C.Receiver = Object;
  const bool Arrow = Object->getType()->isPointerType();
  C.ObjectType =
      Arrow ? Object->getType()->getPointeeType() : Object->getType();
  if (!Arrow)
    C.Object = Out.place(Object);
  else if (Out.kindOf(Object) == TypeKind::Pointer)
    C.Object = Out.pointee(Object);
  else
    Out.read(UseKind::Data, Out.place(Object));
  return C;
}

bool isMutableReference(QualType T) {
  return T->isLValueReferenceType() &&
         !T.getNonReferenceType().isConstQualified();
}

/// Whether \p Arg is an address, or a table of them.
static bool isRawMemory(Emitter &Out, const Expr *Arg) {
  return Out.kindOf(Arg) == TypeKind::Address ||
         (Arg->getType()->isPointerType() &&
          Out.kindOf(Arg->getType()->getPointeeType()) == TypeKind::Address);
}

static void callUnknown(Emitter &Out, const FunctionDecl *Callee,
                        const Place &Object, Exprs Args) {
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  if (Object)
    Out.use(Method && Method->isConst() ? UseKind::Escape
                                        : UseKind::EscapeMutable,
            Object);
  bool GetsModel = false;
  for (auto [Index, Arg] : enumerate(Args)) {
    const bool Mutable =
        Callee && Index < Callee->getNumParams() &&
        isMutableReference(Callee->getParamDecl(Index)->getType());
    // Two facts, where the callee is no owner but may still keep the address.
    if (!Mutable && isRawMemory(Out, Arg) && onlyBorrows(Callee, Index))
      Out.read(UseKind::Pass, Out.place(Arg));
    if (Mutable || Out.kindOf(Arg) != TypeKind::Address ||
        !forgetsAddresses(Callee))
      Out.escape(Arg, Mutable);
    // What std wraps, such as a packaged_task, may run under the user's guard.
    if (Out.kindOf(Arg) == TypeKind::Callable && Callee && isLibrary(Callee) &&
        !isStd(Callee) && !isTorch(Callee))
      Out.read(UseKind::Callback, Out.place(Arg));
    GetsModel |= moduleClassOf(Out, Arg) != nullptr;
  }
  if (GetsModel && Callee && (!isLibrary(Callee) || isStandIn(Callee)))
    Out.use(UseKind::Train);
  const bool IsQuery = Callee && !Object &&
                       !Callee->getReturnType()->isVoidType() &&
                       none_of(Args, [&](const Expr *Arg) {
                         return Out.U.Types.involvesTorch(Arg->getType());
                       });
  if (IsQuery ? Out.U.throws(Callee) : !(Callee && isLibrary(Callee)))
    Out.use(UseKind::CallOut);
  noteUnfollowedCall(Out, Callee, Args, IsQuery);
}

Place callWith(Emitter &Out, FunctionId Callee, const Place &Object,
               ArrayRef<Place> Args) {
  // The unknown value of a plain argument is not the callee's doing.
  const llvm::SaveAndRestore Blamed(Out.Blame, Doubt());
  SmallVector<Place, 4> Pointers;
  for (const Place &Arg : llvm::concat<const Place>(ArrayRef(Object), Args))
    Pointers.push_back(Arg ? Out.addressOf(Arg) : Out.value(Origin::Unknown));
  Instruction &Call = Out.emit(Opcode::Call, Out.temporary(), Pointers);
  Call.Callee = Callee;
  return Call.Dest;
}

static bool hasOverloadForRvalue(const FunctionDecl *Callee, unsigned Index) {
  return Callee &&
         llvm::any_of(Callee->getDeclContext()->getRedeclContext()->lookup(
                          Callee->getDeclName()),
                      [&](const NamedDecl *Namesake) {
                        const FunctionDecl *Other = Namesake->getAsFunction();
                        return Other && isa<FunctionDecl>(Namesake) &&
                               !Other->isImplicit() &&
                               Index < Other->getNumParams() &&
                               Other->getParamDecl(Index)
                                   ->getType()
                                   ->isRValueReferenceType();
                      });
}

/// Passes \p Args to \p Callee, or to the callable \p Object.
static Place call(Emitter &Out, FunctionId Callee, const Place &Object,
                  Exprs Args, const FunctionDecl *Declaration,
                  bool Virtual = false) {
  // A callee that may keep a reference must get the original.
  const bool MayKeepReferences =
      !Declaration || isa<CXXConstructorDecl>(Declaration) ||
      Declaration->getReturnType()->isReferenceType() ||
      Out.kindOf(Declaration->getReturnType()) == TypeKind::Callable;
  SmallVector<Place, 4> Passed, Lent;
  SmallVector<VariableId, 0> Keys(1);
  Exprs Further;
  const bool IsVariadic = Declaration && Declaration->isVariadic() &&
                          Args.size() >= Declaration->getNumParams();
  if (IsVariadic) {
    Further = Args.drop_front(Declaration->getNumParams());
    Args = Args.drop_back(Further.size());
  }
  for (auto [Index, Arg] : enumerate(Args)) {
    const bool IsStale =
        Arg->getType()->isBooleanType() && !Out.isSameInEveryBuild(Arg);
    Keys.push_back(IsStale ? VariableId() : Out.keyOf(Arg));
    if (const std::optional<int64_t> Known =
            IsStale ? std::nullopt : constantOf(Out, Arg)) {
      Keys.back() = Out.temporary().Root;
      Out.F.Variables[Keys.back()].Constant = Known;
    }
    const QualType Parameter =
        Declaration && Index < Declaration->getNumParams()
            ? Declaration->getParamDecl(Index)->getType()
            : Arg->getType();
    const bool ByValue =
        Declaration ? !Parameter->isReferenceType() : Arg->isPRValue();
    const bool ReadOnly = Parameter.getNonReferenceType().isConstQualified() &&
                          !MayKeepReferences &&
                          Out.kindOf(Arg) == TypeKind::Tensor;
    Place Value = Out.isTracked(Arg) ? Out.place(Arg) : Place();
    // The copy gives a fix at this call something to detach.
    if (Value && (ByValue || ReadOnly)) {
      const bool StandsIn = !ByValue && !Out.isTemporary(Value);
      if (StandsIn)
        Lent.push_back(Value);
      Value = Out.temporary();
      if (Instruction *Copy = Out.store(Value, Arg)) {
        Copy->StandsIn = StandsIn;
        if (Copy->Source && Arg->IgnoreImplicit()->isLValue())
          Out.F.Sites[Copy->Source].PicksOverload =
              hasOverloadForRvalue(Declaration, Index);
      }
    }
    Passed.push_back(Value);
  }
  if (IsVariadic)
    Passed.push_back(Out.temporary());
  for (const Expr *Arg : Further)
    if (Out.isTracked(Arg) && !Out.operand(Arg).Empty)
      Out.store(Passed.back() / Element, Out.place(Arg));
  const Place Result = callWith(Out, Callee, Object, Passed);
  Instruction &Call = Out.F.Blocks[Out.Current].Instructions.back();
  Call.KeyArgs = ArrayRef(Keys);
  Call.Passes = Out.Shape.Data.passedBy(Args);
  Call.IsVirtual = Virtual;
  for (const Expr *Arg : Args)
    if (const Place Pointer = allocationBehind(Out, Arg))
      Call.Subject = Pointer;
  for (const Place &Original : Lent)
    Out.read(UseKind::Count, Original);
  return Result;
}

/// A method whose body is in sight, and has no facts, touches none of the
/// tensors that a subclass adds. Gives whether \p Method is one.
static bool exposeOwnMembers(Emitter &Out, const CXXMethodDecl *Method,
                             const Place &Object) {
  if (!Object || !Method || !Method->hasBody() || isLibrary(Method) ||
      Out.U.functionFor(Method) || Method->getParent()->getNumBases() != 0)
    return false;
  for (const FieldDecl *Field : Method->getParent()->fields())
    Out.read(Method->isConst() ? UseKind::Escape : UseKind::EscapeMutable,
             Out.placeOf(Object, Field));
  return true;
}

Place callFunction(Emitter &Out, const FunctionDecl *Callee,
                   const Place &Object, Exprs Args, bool Virtual) {
  const llvm::SaveAndRestore Blamed(Out.Blame, doubtAbout(Callee));
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  const bool IsOfModule = Method && isModuleClass(Method->getParent());
  auto CallUnknown = [&] {
    if (IsOfModule && nameOf(Callee) == "forward")
      return modelForward(Out, Object, Method->getFunctionObjectParameterType(),
                          Args)
          .Where;
    callUnknown(Out, Callee,
                exposeOwnMembers(Out, Method, Object) ? Place() : Object, Args);
    return Out.value(Origin::Unknown);
  };

  const FunctionId Target = Out.U.functionFor(Callee);
  // What the compiler writes for a class with no tensors leaves ours alone.
  if (!Target)
    return Callee->isDefaulted() && Args.empty() ? Out.temporary()
                                                 : CallUnknown();
  if (!Virtual && !Out.U.awaitsLinker(Target))
    return call(Out, Target, Object, Args, Callee);

  // Both forms are written, and the linker drops the one that doesn't apply.
  const llvm::SaveAndRestore Either(Out.Assumes, Target);
  Out.IfDefined = true;
  const Place Result = call(Out, Target, Object, Args, Callee, Virtual);
  Out.IfDefined = false;
  const size_t First = Out.F.Blocks[Out.Current].Instructions.size();
  Out.store(Result, CallUnknown());
  for (Instruction &I :
       llvm::drop_begin(Out.F.Blocks[Out.Current].Instructions, First))
    I.IsVirtual = Virtual && !IsOfModule;
  return Result;
}

/// Whether \p Best takes \p Args unconverted wherever it differs from \p Other,
/// and it does differ.
static bool fitsBetter(const FunctionDecl *Best, const FunctionDecl *Other,
                       Exprs Args) {
  bool Differs = false;
  for (auto [Parameter, Rival, Arg] :
       zip(Best->parameters(), Other->parameters(), Args)) {
    if (takesExactly(Parameter, Rival->getType()))
      continue;
    if (!takesExactly(Parameter, Arg->getType()))
      return false;
    Differs = true;
  }
  return Differs;
}

/// Whether \p Arg can initialise a \p Parameter, and keep its shape.
static bool mayTake(Emitter &Out, QualType Parameter, const Expr *Arg) {
  const TypeKind Wanted = Out.kindOf(Parameter), Given = Out.kindOf(Arg);
  const QualType Type = Arg->getType();
  if (Wanted == TypeKind::Untracked && Given == TypeKind::Address)
    return Type->isPointerType() && Type->getPointeeType()->isCharType() &&
           !Parameter->isArithmeticType();
  if (Wanted == TypeKind::Address && Given == TypeKind::Untracked)
    return Type->isNullPtrType() || Type->isArrayType();
  return Wanted == Given;
}

const FunctionDecl *pickOverload(Emitter &Out,
                                 ArrayRef<const FunctionDecl *> Candidates,
                                 Exprs Args) {
  const auto Viable =
      llvm::make_filter_range(Candidates, [&](const FunctionDecl *Candidate) {
        return !Candidate->isDeleted() &&
               Args.size() <= Candidate->getNumParams() &&
               Args.size() >= Candidate->getMinRequiredArguments() &&
               all_of(zip(Candidate->parameters(), Args), [&](auto Pair) {
                 auto [Parameter, Arg] = Pair;
                 return mayTake(Out, Parameter->getType(), Arg);
               });
      });
  for (const FunctionDecl *Best : Viable)
    if (all_of(Viable, [&](const FunctionDecl *Other) {
          return Other == Best || fitsBetter(Best, Other, Args);
        }))
      return Best;
  return nullptr;
}

static bool isVirtualCall(const CallSite &C) {
  const auto *Method = dyn_cast<CXXMethodDecl>(C.Callee);
  const auto *Member = dyn_cast<MemberExpr>(C.E->getCallee()->IgnoreParens());
  return Method && Method->isVirtual() && !(Member && Member->hasQualifier()) &&
         Method->getDevirtualizedMethod(C.Receiver, false) != Method;
}

static Operand lowerUserCall(Emitter &Out, const CallSite &C) {
  const auto *Method = dyn_cast<CXXMethodDecl>(C.Callee);
  if (isa_and_nonnull<CXXConversionDecl>(Method) &&
      Method->getParent()->isLambda())
    return C.Object;

  return Out.resultOf(C.E, callAndDestroy(Out, C, isVirtualCall(C)));
}

static bool isMemberwiseAssignment(Emitter &Out, const CallSite &C) {
  if (C.Operator != OO_Equal || className(C.ObjectType) == "device_reference" ||
      !(isLibrary(C.Callee) || C.Callee->isDefaulted()))
    return false;
  // Assigning to a temporary tensor, such as t[i], copies data in place.
  const TypeKind Kind = Out.kindOf(C.ObjectType);
  return Kind != TypeKind::Untracked &&
         className(C.ObjectType) != "ListElementReference" &&
         (Kind != TypeKind::Tensor ||
          cast<CXXMethodDecl>(C.Callee)->getRefQualifier() != RQ_RValue);
}

/// Whether \p E is an entry of the data that a custom function's node keeps.
static bool isSavedData(const Expr *E) {
  const auto *Entry = dyn_cast<CXXOperatorCallExpr>(E->IgnoreParenImpCasts());
  const auto *Map =
      Entry ? dyn_cast<MemberExpr>(Entry->getArg(0)->IgnoreParenImpCasts())
            : nullptr;
  return Map && isTorch(Map->getMemberDecl()) &&
         nameOf(Map->getMemberDecl()) == "saved_data";
}

static Operand lowerAssignment(Emitter &Out, const CallSite &C) {
  if (isSavedData(C.Receiver))
    Out.read(UseKind::Attach, Out.place(C.Args[0]));
  // An optional converts what it is given inside the library, and the result
  // may refer to it, as a reference_wrapper does.
  const Expr *Source = C.Args[0];
  if (C.Object && Out.kindOf(C.ObjectType) == TypeKind::Optional &&
      Out.isTracked(Source) &&
      !llvm::is_contained(
          {TypeKind::Optional, Out.kindOf(heldType(C.ObjectType))},
          Out.kindOf(Source)))
    constructAt(Out, C.Object, heldType(C.ObjectType), Source);
  else
    Out.assign(C.Receiver, C.Object, Source);
  return C.Object;
}

static Operand lowerLibraryCall(Emitter &Out, const CallSite &C) {
  if (C.Operator == OO_Call && Out.kindOf(C.ObjectType) == TypeKind::Callable) {
    auto Run = [&] { return call(Out, {}, C.Object, C.Args, nullptr); };
    if (className(C.ObjectType) != "packaged_task")
      return Out.resultOf(C.E, Run());
    // A task's result goes to its future, which is not followed.
    runIntoFuture(Out, [&] { Out.use(UseKind::Escape, Run()); });
    return {};
  }
  for (const auto Model :
       {modelThreadCall, modelLoadedModelCall, modelModuleCall,
        modelContainerCall, modelCallableCall, modelStdCall, modelAlgorithmCall,
        modelCudaCall, modelTensorCall, modelExtensionCall})
    if (const Modelled Result = Model(Out, C))
      return *Result;

  const bool IsPlain = !Out.U.Types.isTracked(C.ObjectType);
  callUnknown(Out, C.Callee, IsPlain ? Place() : C.Object, C.Args);
  return Out.unknownResult(C.E);
}

Doubt doubtAbout(const FunctionDecl *Callee) {
  if (!Callee)
    return {Doubt::Indirect};
  std::string Name = Callee->getNameAsString();
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
      Method && !isa<CXXConstructorDecl>(Method))
    Name = (nameOf(Method->getParent()) + "::" + Name).str();
  const bool IsKnownLibrary = isLibrary(Callee) && !isStandIn(Callee);
  return {IsKnownLibrary ? Doubt::NoModel : Doubt::NoBody, std::move(Name)};
}

/// Whether \p T holds a record of the thread's modes, which a library's call,
/// such as emplace(), can make out of our sight.
static bool holdsGradMode(QualType T) {
  return !T.isNull() && any_of(typeArguments(T), [](QualType Part) {
    return className(Part) == "ThreadLocalState" || holdsGradMode(Part);
  });
}

Operand lowerCall(Emitter &Out, const CallExpr *E) {
  const CallSite C = describe(Out, E);
  const llvm::SaveAndRestore Blamed(Out.Blame, doubtAbout(C.Callee));
  if (!C.Callee) {
    const Place Callable = Out.place(E->getCallee());
    if (Callable && !C.Receiver)
      return Out.resultOf(E, call(Out, {}, Callable, C.Args, nullptr));
    callUnknown(Out, nullptr, C.Object, C.Args);
    return Out.unknownResult(E);
  }
  if (C.Callee->isNoReturn() && (isTorch(C.Callee) || !isLibrary(C.Callee)))
    Out.use(UseKind::Throw);
  if (isLibrary(C.Callee) &&
      (holdsGradMode(C.ObjectType) || holdsGradMode(E->getType())))
    Out.use(UseKind::ReadGradMode);
  Out.F.IsTrampoline |= findsPythonOverride(C.Callee);
  if (isTorch(C.Callee))
    noteOverriders(Out, C);
  if (C.Name == "reset" && C.Args.size() > 1 && C.Receiver)
    noteHeapObject(Out, C.ObjectType, C.Args);
  if (C.Receiver && isStd(C.Callee)) {
    noteSlicing(Out, C.ObjectType, C.Args);
    notePlainLoan(Out, C);
  }
  if (isStd(C.Callee) || (C.Operator == OO_Equal && C.Callee->isDefaulted()))
    noteSpecialMembers(Out, C);
  for (const auto Model :
       {modelSwitchCall, modelStreamCall, modelBufferCall, modelDeclaredCall})
    if (const Modelled Result = Model(Out, C))
      return *Result;
  if (isMemberwiseAssignment(Out, C))
    return lowerAssignment(Out, C);

  if (isLibrary(C.Callee))
    return lowerLibraryCall(Out, C);
  // CUDA's headers, too, often come through a plain -I.
  if (!C.Callee->getDeclContext()->isRecord() &&
      (C.Callee->isExternC() || C.Callee->isTemplateInstantiation()))
    if (const Modelled Result = modelCudaCall(Out, C))
      return *Result;
  return lowerUserCall(Out, C);
}

} // namespace tensorlife
