//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a library's function may do beyond computing its result. One that is
/// not listed may do anything.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_EFFECTS_H
#define TENSORLIFE_MATCHERS_EFFECTS_H

#include "matchers/Operators.h"

namespace clang {
class CXXRecordDecl;
class FunctionDecl;
} // namespace clang

namespace tensorlife {

/// For a tensor's method \p Name, which returns no tensor.
Access accessOfQuery(llvm::StringRef Name);

/// For a function of libtorch's that returns tensors. \p Info is its row in the
/// operator table, if it has one.
Access accessOfOperator(const clang::FunctionDecl *Operator,
                        const OperatorInfo *Info);

/// Whether \p Operator, which as a rule makes a new tensor, may give back its
/// operand or a view of it for some arguments.
bool mayReturnOperand(const clang::FunctionDecl *Operator,
                      const OperatorInfo *Info);

/// Whether \p Class is a layer, or the options of one, that can be told to
/// overwrite its input.
bool hasInPlaceOption(const clang::CXXRecordDecl *Class);

/// Whether \p Function is of the C interface under libtorch's stable ABI.
bool isTorchShim(const clang::FunctionDecl *Function);

/// Whether calling or constructing with \p Function tells the grad mode.
bool readsGradMode(const clang::FunctionDecl *Function);

/// Whether the library's \p Function does the same in either grad mode, and
/// runs no code of the project's but what it is given.
bool ignoresGradMode(const clang::FunctionDecl *Function);

/// Whether a layer's result is laid out differently where there is no graph.
bool layerReadsGradFlag(const clang::CXXRecordDecl *Class);

/// The virtual method that libtorch's \p Function calls on a module and on each
/// of its children, or nothing.
llvm::StringRef moduleMethodRunBy(const clang::FunctionDecl *Function);

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_EFFECTS_H
