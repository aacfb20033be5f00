//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Declarations that let Clang parse past the headers that are missing.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_STANDINS_STANDINS_H
#define TENSORLIFE_FRONTEND_CXX_STANDINS_STANDINS_H

#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"
#include <map>
#include <set>
#include <string>
#include <vector>

namespace clang {
class Diagnostic;
class Preprocessor;
} // namespace clang

namespace tensorlife {

/// One unknown type makes Clang give up on the variable, the function or the
/// class that it is in, and then on every use of that. So each name that a
/// parse did not know gets a declaration, and the file is parsed again.
class StandIns {
public:
  /// Has \p PP start with the declarations so far, and notes its errors.
  void install(clang::Preprocessor &PP);
  void noteError(const clang::Diagnostic &Error);

  /// The errors in the user's files since \c install.
  llvm::ArrayRef<clang::SourceLocation> errors() const { return Errors; }

  /// Returns whether another parse would get further. \p Files are the user's.
  bool learn(clang::Preprocessor &PP, llvm::ArrayRef<clang::FileID> Files);

  /// Those of the missing headers that \p Code most likely needs.
  std::vector<std::string> headersFor(llvm::StringRef Code) const;

  /// Those that the user's files include. Sorted.
  std::set<std::string> MissingHeaders;

private:
  /// A name, and the namespace that it was sought in, if it was qualified.
  using Unknown = std::pair<std::string, std::string>;

  std::vector<clang::SourceLocation> Errors;
  std::vector<std::pair<clang::SourceLocation, std::string>> Sought;
  std::set<clang::SourceLocation> SoughtAsType;
  std::set<Unknown> Unknowns, Incomplete;
  llvm::StringSet<> Types;
  std::map<std::string, std::string> Macros;
  /// Those that are wanted, and those that the last parse had.
  std::set<llvm::StringRef> StandardHeaders, Included;
  size_t Learnt = 0;
  /// The unknown name behind each that the user's code spells, such as an
  /// alias.
  llvm::StringMap<std::string> Roots;
  std::string Declarations;
};

/// Lets \p PP go on past the headers that it cannot find, and lists them.
void skipMissingHeaders(clang::Preprocessor &PP,
                        std::set<std::string> &Missing);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_STANDINS_STANDINS_H
