//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks through a type's parts for views and for destructors.
///
//===----------------------------------------------------------------------===//

#include "matchers/Lifetimes.h"
#include "matchers/Allocators.h"
#include "matchers/Library.h"
#include "matchers/Types.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace clang;

namespace tensorlife {

/// Whether the library's \p Class owns all that it holds, and only frees that
/// when it is destroyed, provided that the same goes for its type arguments.
static bool isValueClass(const CXXRecordDecl *Class) {
  const StringRef Name = nameOf(Class);
  if (isStd(Class))
    return isOneOf(Name, {"allocator",
                          "array",
                          "basic_string",
                          "bitset",
                          "char_traits",
                          "complex",
                          "default_delete",
                          "deque",
                          "duration",
                          "equal_to",
                          "forward_list",
                          "greater",
                          "hash",
                          "less",
                          "list",
                          "map",
                          "multimap",
                          "multiset",
                          "optional",
                          "pair",
                          "path",
                          "priority_queue",
                          "queue",
                          "ratio",
                          "set",
                          "shared_ptr",
                          "stack",
                          "steady_clock",
                          "system_clock",
                          "time_point",
                          "tuple",
                          "unique_ptr",
                          "unordered_map",
                          "unordered_multimap",
                          "unordered_set",
                          "variant",
                          "vector"});
  if (isInNamespace(Class, "thrust"))
    return isOneOf(Name, {"device_allocator", "device_vector", "host_vector"});
  return isTorch(Class) &&
         (isModuleClass(Class) || isInNamespace(Class, "nn") ||
          isOneOf(Name, {"BFloat16", "Device", "Dict", "Example", "Half",
                         "IValue", "List", "OrderedDict", "Scalar",
                         "SmallVector", "SymInt", "Tensor", "TensorBase",
                         "TensorOptions", "TypeMeta", "optional"}));
}

/// Whether \p T, or a type that it holds by value or owns, \p Matches.
static bool anyPart(QualType T, llvm::function_ref<bool(QualType)> Matches) {
  llvm::SmallPtrSet<const CXXRecordDecl *, 8> Seen;
  for (SmallVector<QualType, 8> Pending{T}; !Pending.empty();) {
    const QualType Part(Pending.pop_back_val()->getBaseElementTypeUnsafe(), 0);
    const CXXRecordDecl *Class =
        Part->isReferenceType() ? nullptr : classOf(Part);
    if (Class && !Seen.insert(Class).second)
      continue;
    if (Matches(Part))
      return true;
    if (Class && isLibrary(Class)) {
      if (isValueClass(Class))
        append_range(Pending, typeArguments(Part));
    } else if (Class && Class->hasDefinition()) {
      for (const CXXBaseSpecifier &Base : Class->bases())
        Pending.push_back(Base.getType());
      for (const FieldDecl *Field : Class->fields())
        Pending.push_back(Field->getType());
    }
  }
  return false;
}

bool mayRefer(QualType T) {
  return !T.isNull() && anyPart(T, [](QualType Part) {
    if (Part->isReferenceType() || Part->isPointerType())
      return true;
    const CXXRecordDecl *Class = classOf(Part);
    return Class && (!Class->hasDefinition() ||
                     (isLibrary(Class) && !isValueClass(Class)));
  });
}

bool holdsReferrers(QualType T) {
  auto LeadsToOne = [](QualType Part) {
    return mayRefer(Part->isPointerType() ? Part->getPointeeType() : Part);
  };
  return T->isPointerType() ? LeadsToOne(T)
                            : any_of(typeArguments(T), LeadsToOne);
}

/// Whether \p E is a member that its own object holds by value.
static bool isOwnMember(const Expr *E) {
  const auto *Member = dyn_cast<MemberExpr>(E->IgnoreParenImpCasts());
  return Member && isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts()) &&
         !Member->getMemberDecl()->getType()->isReferenceType();
}

static bool onlyFrees(const Stmt *S) {
  if (const auto *Call = dyn_cast<CallExpr>(S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    const auto *Method = dyn_cast<CXXMemberCallExpr>(Call);
    if (!Callee || !isLibrary(Callee) ||
        !(Method ? isOneOf(nameOf(Callee), {"reset", "clear"}) &&
                       isOwnMember(Method->getImplicitObjectArgument())
                 : isDeallocator(Callee) || nameOf(Callee) == "free"))
      return false;
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(S);
      Unary && Unary->isIncrementDecrementOp())
    return false;
  if (const auto *Binary = dyn_cast<BinaryOperator>(S);
      Binary && Binary->isAssignmentOp() &&
      !(isa<CXXNullPtrLiteralExpr>(Binary->getRHS()->IgnoreParenImpCasts()) &&
        isOwnMember(Binary->getLHS())))
    return false;
  if (const auto *Delete = dyn_cast<CXXDeleteExpr>(S);
      Delete && Delete->getDestroyedType().isDestructedType())
    return false;
  return llvm::all_of(S->children(), [](const Stmt *Child) {
    return !Child || onlyFrees(Child);
  });
}

bool deleterOnlyFrees(QualType Deleter) {
  const CXXRecordDecl *Class = classOf(Deleter);
  // A pointer to a function of this type can hardly be other than cudaFree.
  if (const auto *Function =
          Deleter->isPointerType()
              ? Deleter->getPointeeType()->getAs<FunctionType>()
              : nullptr)
    return isCudaStatus(Function->getReturnType());
  if (!Class || isLibrary(Class))
    return Class && nameOf(Class) == "default_delete";
  return llvm::all_of(Class->methods(), [](const CXXMethodDecl *Method) {
    return Method->getOverloadedOperator() != OO_Call ||
           (Method->hasBody() && onlyFrees(Method->getBody()));
  });
}

/// The destructor of \p Class, if the project wrote it to do more than free.
static const CXXDestructorDecl *activeDestructorOf(const CXXRecordDecl *Class) {
  const CXXDestructorDecl *Destructor =
      Class && Class->hasDefinition() && !isLibrary(Class)
          ? Class->getDestructor()
          : nullptr;
  return Destructor && Destructor->isUserProvided() &&
                 !(Destructor->hasBody() && onlyFrees(Destructor->getBody()))
             ? Destructor
             : nullptr;
}

bool runsDestructor(
    QualType T, llvm::function_ref<bool(const CXXDestructorDecl *)> Matches) {
  return anyPart(T, [&](QualType Part) {
    const CXXDestructorDecl *Destructor =
        Part->isReferenceType() ? nullptr : activeDestructorOf(classOf(Part));
    return Destructor && Matches(Destructor);
  });
}

/// Whether \p T is a library's holder of memory with no tensor in it.
static bool ownsPlainData(QualType T) {
  const CXXRecordDecl *Class = classOf(T);
  return Class && isStd(Class) && T.isDestructedType() &&
         nameOf(Class) != "allocator" && !anyPart(T, [](QualType Part) {
           return classOf(Part) && isTorch(classOf(Part));
         });
}

bool hidesDestructor(QualType T) {
  return anyPart(T.getNonReferenceType(), [](QualType Part) {
    return className(Part) == "shared_ptr" || isModuleClass(classOf(Part)) ||
           ownsPlainData(Part);
  });
}

bool sharesPlainObject(QualType T) {
  return anyPart(T.getNonReferenceType(), [](QualType Part) {
    return className(Part) == "shared_ptr" && classOf(heldType(Part)) &&
           ownsPlainData(Part);
  });
}

bool onlyFreesOnDestruction(QualType T) {
  return !anyPart(T.getNonReferenceType(), [](QualType Part) {
    const CXXRecordDecl *Class = classOf(Part);
    if (!Class || Part->isReferenceType())
      return false;
    if (!Class->hasDefinition())
      return !isLibrary(Class) || !isValueClass(Class);
    // Behind a pointer to a base there may be any destructor.
    if (!isLibrary(Class))
      return activeDestructorOf(Class) ||
             (Class->isPolymorphic() && !Class->isEffectivelyFinal() &&
              !isModuleClass(Class));
    if (nameOf(Class) == "unique_ptr")
      return !deleterOnlyFrees(typeArguments(Part)[1]);
    return isStandIn(Class) ||
           !(isValueClass(Class) || Class->hasTrivialDestructor());
  });
}

} // namespace tensorlife
