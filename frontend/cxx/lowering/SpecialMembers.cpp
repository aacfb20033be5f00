//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The models take a copy of an object to copy its handles. That holds unless
/// its class, or that of a part, computes with tensors on the way.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/SpecialMembers.h"
#include "matchers/Library.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {
namespace {

/// What the special members of some types do, besides passing handles on.
class SpecialMembers {
public:
  explicit SpecialMembers(Emitter &Out) : Out(Out) {}

  /// Adds \p T and all that it holds by value.
  void add(QualType T);

  /// A copy, a move or a conversion that computes, if any.
  const FunctionDecl *Copier = nullptr;
  /// Whether some other way to make an object does.
  bool Builds = false;

private:
  bool computes(const CXXMethodDecl *Method) const;
  void addMethod(const CXXMethodDecl *Method);

  Emitter &Out;
  llvm::SmallPtrSet<const CXXRecordDecl *, 8> Seen;
};

} // namespace

bool computesWithTensors(Emitter &Out, const Stmt *Code) {
  return anyWithin(Code, [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    if (!Call)
      return false;
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (!Callee)
      return true;
    if (isLibrary(Callee))
      return isTorch(Callee) && Callee->getOverloadedOperator() != OO_Equal;
    return !Callee->hasBody() || Out.U.relevanceOf(Callee);
  });
}

bool SpecialMembers::computes(const CXXMethodDecl *Method) const {
  if (!Out.U.Types.involvesTorch(Method->getFunctionObjectParameterType()) &&
      !Out.U.Types.involvesTorch(Method->getReturnType()))
    return false;
  const FunctionDecl *Definition = nullptr;
  if (!Method->hasBody(Definition))
    // A template's member has no body until something uses it.
    return !Method->getTemplateInstantiationPattern();
  const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition);
  return computesWithTensors(Out, Definition->getBody()) ||
         (Constructor &&
          any_of(Constructor->inits(), [&](const CXXCtorInitializer *Init) {
            return computesWithTensors(Out, Init->getInit());
          }));
}

void SpecialMembers::addMethod(const CXXMethodDecl *Method) {
  const auto *Constructor = dyn_cast<CXXConstructorDecl>(Method);
  const bool Copies = Constructor
                          ? Constructor->isCopyOrMoveConstructor()
                          : isa<CXXConversionDecl>(Method) ||
                                Method->getOverloadedOperator() == OO_Equal;
  if (!(Copies || Constructor) || !Method->isUserProvided() ||
      Method->getReturnType()->isBooleanType() || !computes(Method))
    return;
  if (Copies)
    Copier = Method;
  else
    Builds = true;
}

void SpecialMembers::add(QualType T) {
  const CXXRecordDecl *Class = classOf(Out.U.AST.getBaseElementType(T));
  if (!Class || Out.kindOf(T) == TypeKind::Owner || !Seen.insert(Class).second)
    return;
  if (isLibrary(Class)) {
    for (const QualType Part : typeArguments(T))
      if (!Part->isReferenceType())
        add(Part);
    return;
  }
  if (!Class->hasDefinition())
    return;
  for (const CXXMethodDecl *Method : Class->methods())
    if (!Class->isLambda())
      addMethod(Method);
  for (const CXXBaseSpecifier &Base : Class->bases())
    add(Base.getType());
  for (const FieldDecl *Field : Class->fields()) {
    Builds |= computesWithTensors(Out, Field->getInClassInitializer());
    if (!Field->getType()->isReferenceType())
      add(Field->getType());
  }
}

/// \p MayBuild says that the library may also make objects of its own.
static void note(Emitter &Out, QualType Subject, const Place &Object,
                 Exprs Args, bool MayBuild) {
  SpecialMembers Members(Out);
  if (!Subject.isNull())
    Members.add(Subject);
  for (const Expr *Arg : Args)
    Members.add(Arg->getType()->isPointerType() && !Object
                    ? Arg->getType()->getPointeeType()
                    : Arg->getType());
  if (Members.Copier) {
    const llvm::SaveAndRestore Blamed(Out.Blame, doubtAbout(Members.Copier));
    Out.read(UseKind::Escape, Object);
    for (const Expr *Arg : Args)
      Out.escape(Arg);
  }
  if (Members.Copier || (MayBuild && Members.Builds))
    Out.use(UseKind::Unfollowed);
}

/// Whether \p C only finds, lends or drops objects.
static bool makesNoObject(Emitter &Out, const CallSite &C) {
  if (C.Operator == OO_Subscript)
    return !isMap(Out.kindOf(C.ObjectType));
  if (C.Operator != OO_None)
    return !llvm::is_contained({OO_Equal, OO_Call}, C.Operator);
  return isa<CXXConversionDecl>(C.Callee) ||
         (C.Args.size() == 1 && C.Name == "move") ||
         isOneOf(C.Name,
                 {"addressof", "as_const", "at",    "back",      "begin",
                  "cbegin",    "cend",     "clear", "contains",  "count",
                  "cref",      "data",     "empty", "end",       "find",
                  "forward",   "front",    "get",   "has_value", "pop_back",
                  "pop_front", "rbegin",   "ref",   "rend",      "size",
                  "top",       "value"});
}

void noteSpecialMembers(Emitter &Out, const CallSite &C) {
  if (makesNoObject(Out, C))
    return;
  // The models of these call the constructor that they pick.
  const bool PicksConstructor = C.Name.contains("emplace") ||
                                C.Name.starts_with("push") ||
                                C.Name.starts_with("make_") ||
                                C.Name == "reserve" || C.Operator == OO_Equal;
  note(Out, C.ObjectType, C.Object, C.Args, !PicksConstructor);
}

void noteSpecialMembers(Emitter &Out, const CXXConstructExpr *E, Exprs Args) {
  const CXXConstructorDecl *Constructor = E->getConstructor();
  if (Args.empty() || E->isElidable() ||
      !(isStd(Constructor) || Constructor->isDefaulted()))
    return;
  note(Out, E->getType(), {}, Args,
       isContainer(Out.kindOf(E)) && !Constructor->isCopyOrMoveConstructor());
}

} // namespace tensorlife
