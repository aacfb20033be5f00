//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Owners of plain device data: device vectors, smart pointers with a deleter,
/// and the types that a project declares as such.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"

using namespace clang;

namespace tensorlife {

static bool isSmartPointer(QualType Type) {
  return isOneOf(className(Type), {"unique_ptr", "shared_ptr"});
}

static Place adopt(Emitter &Out, const Expr *Address) {
  Out.read(UseKind::Adopt, Out.place(Address));
  return Out.place(Address);
}

void constructBuffer(Emitter &Out, const Place &Dest, QualType Type,
                     Exprs Args) {
  const bool TakesOver = Args.size() == 1 &&
                         Out.kindOf(Args[0]) == TypeKind::Buffer &&
                         !Args[0]->isLValue();
  if (Args.empty()) {
    Out.emit(Opcode::Clear, Dest);
    return;
  }
  if (isSmartPointer(Type) || TakesOver) {
    if (Out.kindOf(Args[0]) == TypeKind::Address)
      adopt(Out, Args[0]);
    // A shared pointer's deleter is not part of its type, and may do anything.
    const bool IsPlain = Args.size() == 1 || className(Type) != "shared_ptr" ||
                         deleterOnlyFrees(Args[1]->getType());
    Out.store(Dest, IsPlain ? Out.operand(Args[0]) : Operand());
    return;
  }

  Operation Op;
  Op.Target = Device::Accelerator;
  Op.CutsGraph = true;
  if (Args[0]->getType()->isIntegerType())
    describeSize(Out, Args[0], Op);
  else if (Out.kindOf(Args[0]) == TypeKind::Untracked)
    Op.Extent = Size::Dynamic;
  SmallVector<Place, 2> Sources;
  for (const Expr *Arg : Args)
    if (Out.isTracked(Arg) && Out.place(Arg))
      Sources.push_back(Out.place(Arg));
  Out.compute(Dest, Op, Sources);
}

/// Thrust's pointers and iterators are addresses, and its algorithms read them.
static Operand thrustCall(Emitter &Out, const CallSite &C) {
  SmallVector<Place, 2> Addresses;
  if (C.Object)
    Addresses.push_back(C.Object);
  for (const Expr *Arg : C.Args) {
    const TypeKind Kind = Out.kindOf(Arg);
    if ((Kind == TypeKind::Address || Kind == TypeKind::Buffer) &&
        Out.place(Arg))
      Addresses.push_back(Out.place(Arg));
    else
      Out.escape(Arg);
  }
  if (Addresses.empty())
    return Out.unknownResult(C.E);
  Out.use(UseKind::Data, Addresses);
  if (Out.kindOf(C.E) == TypeKind::Address && Addresses.size() == 1)
    return Addresses[0];
  // A result such as a zip iterator holds them where we can't follow.
  if (!C.E->getType()->isVoidType() && !C.E->getType()->isArithmeticType() &&
      !Out.Shape.isDiscarded(C.E))
    Out.use(UseKind::Escape, Addresses);
  return Out.unknownResult(C.E);
}

Modelled modelBufferCall(Emitter &Out, const CallSite &C) {
  if (isInNamespace(C.Callee, "thrust") &&
      Out.kindOf(C.ObjectType) != TypeKind::Buffer && C.Operator != OO_Equal &&
      C.Name != "swap")
    return thrustCall(Out, C);
  if (!C.Object || Out.kindOf(C.ObjectType) != TypeKind::Buffer)
    return std::nullopt;
  const bool Resets = C.Name == "reset" && isSmartPointer(C.ObjectType);
  if (C.Name == "shrink_to_fit" || (Resets && C.Args.empty())) {
    Out.emit(Opcode::Clear, C.Object);
    return Operand();
  }
  if (C.Name == "release" && className(C.ObjectType) == "unique_ptr") {
    const Place Raw = Out.temporary();
    Instruction &Release = Out.emit(Opcode::Copy, Raw, C.Object);
    Release.Accesses = Access::Identity;
    Out.emit(Opcode::Clear, C.Object);
    return Operand(Raw);
  }
  if (Resets)
    adopt(Out, C.Args[0]);
  if (Resets || (C.Operator == OO_Equal &&
                 (isSmartPointer(C.ObjectType) || !C.Args[0]->isLValue()))) {
    Out.assign(C.Receiver, C.Object, C.Args[0]);
    return Operand(C.Object);
  }
  if (isOneOf(C.Name, {"size", "empty", "capacity"}) ||
      isa<CXXConversionDecl>(C.Callee)) {
    Out.use(UseKind::Metadata, C.Object);
    if (!Out.isTracked(C.E))
      return Operand();
  }
  for (const Expr *Arg : C.Args)
    Out.escape(Arg, /*Mutable=*/C.Name == "swap");

  const QualType Result = C.E->getType();
  if (C.Name == "swap" || Result->isVoidType() ||
      (Result->isArithmeticType() && C.E->isPRValue())) {
    Out.use(C.Name == "swap" ? UseKind::EscapeMutable : UseKind::Data,
            C.Object);
    return Operand();
  }
  // Any other result may point into the buffer.
  if (Out.kindOf(C.E) != TypeKind::Address) {
    Out.use(UseKind::Escape, C.Object);
    return Out.unknownResult(C.E);
  }
  Operation Op{Origin::Borrow, Aliasing::View};
  Op.CutsGraph = true;
  return Operand(Out.compute(Out.temporary(), Op, C.Object).Dest);
}

} // namespace tensorlife
