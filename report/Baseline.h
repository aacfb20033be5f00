//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The file that lists the findings which a project accepts for now.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_BASELINE_H
#define TENSORLIFE_REPORT_BASELINE_H

#include "report/Identity.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

class Baseline {
public:
  static llvm::Expected<Baseline> read(llvm::StringRef Path);

  /// Like \c read, but there need be no such file yet. It fails if writing to
  /// \p Path would destroy anything but a sound baseline.
  static llvm::Expected<Baseline> readToReplace(llvm::StringRef Path);

  /// The findings, in the checkout at \p Root.
  std::vector<Identity> findings(llvm::StringRef Root) const;

  /// Replaces the file by one that lists \p Findings.
  llvm::Error write(llvm::ArrayRef<Identity> Findings,
                    llvm::StringRef Root) const;

private:
  explicit Baseline(llvm::StringRef Path) : Path(Path) {}

  llvm::Error parse(llvm::StringRef Text);
  std::string folder() const;

  std::string Path;
  /// Their paths start from the file's folder, or from the project's root.
  std::vector<Identity> Entries;
  bool StartsFromRoot = false;
};

} // namespace tensorlife

#endif // TENSORLIFE_REPORT_BASELINE_H
