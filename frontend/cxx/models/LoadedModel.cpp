//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Models that arrive with their weights: TorchScript's, AOTInductor's, and one
/// that is built to replace another.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

/// Allocates a model's weights, whose size its file decides.
static Instruction &loadWeights(Emitter &Out, const Place &Weights, Device On) {
  Operation Op;
  Op.Target = On;
  Op.Extent = Size::Dynamic;
  Op.CutsGraph = true;
  return Out.compute(Weights, Op);
}

void constructCompiledModel(Emitter &Out, const Place &Model, QualType Type,
                            Exprs Args) {
  for (const Expr *Arg : Args)
    Out.escape(Arg);
  // The package picks the device, and one chosen at run time counts as a GPU.
  loadWeights(Out, Model,
              className(Type).ends_with("Cpu") ? Device::Host
                                               : Device::Accelerator);
}

static Operand loadScript(Emitter &Out, const CallSite &C) {
  SmallVector<Place, 0> Devices;
  for (const Expr *Arg : C.Args)
    if (Out.kindOf(Arg) == TypeKind::Settings && Out.place(Arg))
      Devices.push_back(Out.place(Arg));
    else
      Out.escape(Arg);
  // Loading runs the script's own __setstate__.
  Out.use(UseKind::Unfollowed);
  Instruction &Load = loadWeights(Out, Out.temporary(), Device::Unset);
  Load.Settings = ArrayRef(Devices);
  return Load.Dest;
}

/// Compiled code records no graph, but may write or return its inputs.
static Operand runCompiled(Emitter &Out, const CallSite &C) {
  SmallVector<Place, 2> Inputs;
  if (const Place List = Out.place(C.Args[0]))
    Inputs.push_back(List);
  Out.use(UseKind::Unfollowed);
  if (C.Args.size() > 1 && !Out.operand(C.Args[1]).Empty) {
    Out.use(UseKind::SideStream);
    Out.use(UseKind::InFlight, Inputs);
  }
  Operation Op{Origin::Model};
  Op.CutsGraph = Op.MayBeOperand = true;
  const Place Outputs = Out.temporary();
  Instruction &Run = Out.compute(Outputs / Element, Op, Inputs);
  Run.Subject = C.Object;
  Run.Accesses = Access::Any;
  return Outputs;
}

/// A method takes its inputs from a stack, and leaves its result there.
static Operand runOnStack(Emitter &Out, const CallSite &C) {
  const Place Stack = Out.place(C.Args[0]);
  const Operand Result = modelForward(Out, C.Object, C.ObjectType, C.Args);
  Out.emit(Opcode::Clear, Stack);
  Out.store(Stack / Element, Result);
  return {};
}

Modelled modelLoadedModelCall(Emitter &Out, const CallSite &C) {
  if (!isTorch(C.Callee))
    return std::nullopt;
  const bool IsScript = isInNamespace(C.Callee, "jit");
  if (IsScript && C.Name == "load" && !C.Receiver &&
      Out.kindOf(C.E) == TypeKind::Module)
    return loadScript(Out, C);

  const bool IsCompiled = isCompiledModel(classOf(C.ObjectType));
  if (Out.kindOf(C.ObjectType) != TypeKind::Module ||
      (!IsScript && !IsCompiled))
    return std::nullopt;
  Out.read(UseKind::Data, C.Object);
  if (!isOneOf(C.Name, {"run", "boxed_run"}) || C.Args.empty() ||
      Out.kindOf(C.Args[0]) != TypeKind::Sequence || !Out.place(C.Args[0])) {
    // Its other methods are not modelled, and may keep what they are given.
    if (IsCompiled)
      Out.use(UseKind::Unfollowed);
    return std::nullopt;
  }
  return IsCompiled ? runCompiled(Out, C) : runOnStack(Out, C);
}

static bool names(const Stmt *S, const VarDecl *Var) {
  return anyWithin(S, [&](const Stmt *Part) {
    const auto *Ref = dyn_cast<DeclRefExpr>(Part);
    return Ref && Ref->getDecl() == Var;
  });
}

/// The size of the module that \p Init makes from nothing but constants.
static Size sizeOfLayer(Emitter &Out, const Expr *Init) {
  const auto *Construct = dyn_cast<CXXConstructExpr>(ignoreTemporaries(Init));
  if (!Construct || !isLibrary(classOf(Init->getType())))
    return Size::Dynamic;
  uint64_t Elements = 1;
  for (const Expr *Arg : Construct->arguments()) {
    const std::optional<int64_t> Length = constantOf(Out, Arg);
    if (!Length)
      return Size::Dynamic;
    Elements = llvm::SaturatingMultiply<uint64_t>(Elements, *Length);
  }
  return sizeOfElements(Elements);
}

// A module's weights are otherwise no value, since nothing could free them.
void noteSuccessorModel(Emitter &Out, const VarDecl *Var) {
  const Expr *Init = Var->getInit();
  if (!Init || !Init->isPRValue() || Var->getType()->isReferenceType() ||
      Out.kindOf(Init) != TypeKind::Owner || !moduleClassOf(Out, Init) ||
      anyWithin(Init, [&](const Stmt *S) {
        const auto *Part = dyn_cast<Expr>(S);
        return isa<DeclRefExpr, MemberExpr>(S) && moduleClassOf(Out, Part);
      }))
    return;
  bool IsMoved = false, Replaces = false;
  anyWithin(Out.Definition->getBody(), [&](const Stmt *S) {
    if (const auto *Call = dyn_cast<CXXMemberCallExpr>(S))
      IsMoved |= nameOf(Call->getMethodDecl()) == "to" &&
                 Call->getNumArgs() != 0 &&
                 Out.kindOf(Call->getArg(0)) == TypeKind::Settings &&
                 constantDevice(Out, Call->getArg(0)) != Device::Host &&
                 names(Call->getImplicitObjectArgument(), Var);
    else if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(S))
      Replaces |= Call->getOperator() == OO_Equal &&
                  moduleClassOf(Out, Call->getArg(0)) &&
                  names(Call->getArg(1), Var);
    return false;
  });
  if (!IsMoved || !Replaces)
    return;
  const Size Extent = sizeOfLayer(Out, Init);
  loadWeights(Out, Out.placeOf(Var) / Pointee / Out.U.P.field("#weights"),
              Device::Accelerator)
      .Op.Extent = Extent;
}

} // namespace tensorlife
