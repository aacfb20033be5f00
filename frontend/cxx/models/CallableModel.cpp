//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The standard library's ways to wrap and to call a callable.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace tensorlife {

/// The N of the placeholder `_N`, or 0 if \p E is none.
static unsigned placeholderIn(const Expr *E) {
  const auto *Class =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(classOf(E->getType()));
  return Class && isStd(Class) &&
                 isOneOf(nameOf(Class), {"_Placeholder", "__ph"})
             ? Class->getTemplateArgs()[0].getAsIntegral().getZExtValue()
             : 0;
}

/// The signature of the callable \p E, if it has only one.
static const FunctionProtoType *signatureOf(const Expr *E) {
  QualType Type = E->getType();
  if (const CXXRecordDecl *Class = classOf(Type)) {
    if (Class->isLambda() && !Class->isGenericLambda())
      Type = Class->getLambdaCallOperator()->getType();
    else if (isStd(Class) && nameOf(Class) == "function")
      Type = heldType(Type);
  } else if (!Type->getPointeeType().isNull()) {
    Type = Type->getPointeeType();
  }
  return Type->getAs<FunctionProtoType>();
}

static bool isReferenceWrapper(const Expr *E) {
  return className(E->getType()) == "reference_wrapper";
}

/// Whether \p Args reach \p Signature's parameters in the shapes that they
/// have. The parameters that they leave over get the arguments of the call.
static bool needsNoConversion(Emitter &Out, const FunctionProtoType *Signature,
                              Exprs Args) {
  return Signature && Signature->getNumParams() >= Args.size() &&
         none_of(drop_begin(Signature->param_types(), Args.size()),
                 [&](QualType Open) {
                   return isContainerHandle(Out.kindOf(Open));
                 }) &&
         all_of(zip(Signature->param_types(), Args), [&](auto Pair) {
           auto [Parameter, Arg] = Pair;
           if (placeholderIn(Arg))
             return !isContainerHandle(Out.kindOf(Parameter));
           return Out.kindOf(Parameter) ==
                  Out.kindOf(isReferenceWrapper(Arg) ? heldType(Arg->getType())
                                                     : Arg->getType());
         });
}

/// bind() and bind_front() make a closure over their arguments, whose code
/// passes them on.
static Modelled bind(Emitter &Out, Exprs Args) {
  const CXXMethodDecl *Method = methodNamedBy(Args[0]);
  if (Method && Method->isStatic())
    Method = nullptr;
  const FunctionId Callee = Out.U.functionFor(Method);
  const size_t Receiver = Method ? 1 : 0;
  if (Args.size() <= Receiver || !Out.place(Args[Receiver]) ||
      placeholderIn(Args[Receiver]) ||
      (Method ? !Callee || Out.U.awaitsLinker(Callee)
              : Out.kindOf(Args[0]) != TypeKind::Callable) ||
      !needsNoConversion(Out, signatureOf(Args[0]),
                         Args.drop_front(Receiver + 1)))
    return std::nullopt;

  Function Thunk;
  Thunk.Spelling = "bind";
  Thunk.IsLambda = true;
  Thunk.IsRelevant = false;
  Builder B(Thunk);
  B.At = Out.At;
  auto Parameter = [&](unsigned Index) {
    while (Thunk.Parameters.size() <= Index) {
      Thunk.Parameters.push_back(B.temporary().Root);
      Thunk.KeyParameters.emplace_back();
    }
    return Place{Thunk.Parameters[Index], {}} / Pointee;
  };

  const Place Closure = Out.temporary();
  SmallVector<Place, 4> Passed;
  for (auto [Index, Arg] : enumerate(Args.drop_front(Receiver))) {
    if (const unsigned Position = placeholderIn(Arg)) {
      Passed.push_back(B.addressOf(Parameter(Position)));
    } else if (!Out.isTracked(Arg)) {
      Passed.push_back(B.value(Origin::Unknown));
    } else {
      const Selector Slot = Out.U.P.field("#" + std::to_string(Index));
      Out.store(Closure / Slot, Arg);
      const bool IsIndirect =
          isReferenceWrapper(Arg) ||
          (Method && Index == 0 && Out.kindOf(Arg) != TypeKind::Record);
      const Place Held = Parameter(0) / Slot;
      Passed.push_back(B.addressOf(IsIndirect ? Held / Pointee : Held));
    }
  }
  for (unsigned Position = 1;
       Passed.size() <= signatureOf(Args[0])->getNumParams(); ++Position)
    Passed.push_back(B.addressOf(Parameter(Position)));
  const Place Result = B.temporary();
  Instruction &Call = B.emit(Opcode::Call, Result, Passed);
  Call.Callee = Callee;
  Call.IsVirtual = Method && Method->isVirtual();
  B.emit(Opcode::Copy, {Thunk.Result, {}}, Result);
  B.link(B.Current, Function::Exit);

  const FunctionId Runs = Out.U.addThunk(std::move(Thunk));
  Out.emit(Opcode::Closure, Closure / Code).Callee = Runs;
  return Operand(Closure);
}

static Modelled apply(Emitter &Out, const CallSite &C) {
  const Expr *Tuple = C.Args[1];
  const FunctionProtoType *Signature = signatureOf(C.Args[0]);
  if (!Signature || Out.kindOf(Tuple) != TypeKind::Tuple || !Out.place(Tuple))
    return std::nullopt;
  SmallVector<Place> Args;
  for (auto [Member, Parameter] :
       zip(typeArguments(Tuple->getType()), Signature->param_types())) {
    if (Member->isReferenceType() ||
        Out.kindOf(Member) != Out.kindOf(Parameter))
      return std::nullopt;
    Args.push_back(Out.place(Tuple) / Out.U.P.tupleMember(Args.size()));
  }
  return Out.resultOf(C.E, callWith(Out, {}, Out.place(C.Args[0]), Args));
}

Modelled modelCallableCall(Emitter &Out, const CallSite &C) {
  if (!isStd(C.Callee))
    return std::nullopt;
  if (C.Name == "get_future" && className(C.ObjectType) == "packaged_task") {
    // The future is not followed, so it is one more caller of the task.
    if (Out.isTracked(C.E))
      Out.read(UseKind::Escape, C.Object);
    return Out.unknownResult(C.E);
  }
  if (C.Receiver || C.Args.empty())
    return std::nullopt;
  if (isOneOf(C.Name, {"bind", "bind_front"}) &&
      Out.kindOf(C.E) == TypeKind::Callable)
    return bind(Out, C.Args);
  if (Out.kindOf(C.Args[0]) != TypeKind::Callable || !Out.place(C.Args[0]))
    return std::nullopt;
  if (C.Name == "apply")
    return apply(Out, C);
  if (C.Name != "invoke")
    return std::nullopt;
  SmallVector<Place> Args;
  for (const Expr *Arg : drop_begin(C.Args))
    Args.push_back(Out.place(Arg));
  return Out.resultOf(C.E, callWith(Out, {}, Out.place(C.Args[0]), Args));
}

} // namespace tensorlife
