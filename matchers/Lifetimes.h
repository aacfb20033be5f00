//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a type says about the lifetimes that its values depend on, and about
/// what happens when they end.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_LIFETIMES_H
#define TENSORLIFE_MATCHERS_LIFETIMES_H

#include "clang/AST/Type.h"

namespace clang {
class CXXDestructorDecl;
} // namespace clang

namespace tensorlife {

/// Whether a \p T may refer to memory that it does not own. A library's class
/// may, unless it is known not to.
bool mayRefer(clang::QualType T);

/// Whether \p T is a container of values that may refer, or an iterator into
/// one.
bool holdsReferrers(clang::QualType T);

/// Whether destroying a \p T is known to have no effect but to free memory.
bool onlyFreesOnDestruction(clang::QualType T);
bool deleterOnlyFrees(clang::QualType Deleter);

/// Whether a \p T holds an object that may be of a subclass or have a deleter,
/// although its type says nothing of that, or data that may have been lent
/// before it was moved there.
bool hidesDestructor(clang::QualType T);

/// Whether \p T shares an object with no tensor in it. The code that makes or
/// watches such an object is not followed.
bool sharesPlainObject(clang::QualType T);

/// Whether destroying a \p T runs a destructor of the project's that does more
/// than free memory, and \p Matches.
bool runsDestructor(
    clang::QualType T,
    llvm::function_ref<bool(const clang::CXXDestructorDecl *)> Matches);

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_LIFETIMES_H
