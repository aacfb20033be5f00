//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The results of the last analysis, for the next one to take over.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_REUSE_MEMO_H
#define TENSORLIFE_ANALYSIS_REUSE_MEMO_H

#include "analysis/reuse/StableNames.h"
#include "ir/Fields.h"
#include "support/Record.h"
#include <map>
#include <mutex>

namespace tensorlife {

/// Holds results under keys that cover all that they depend on, so it does not
/// matter how much the program has changed since. It is thread-safe.
class Memo {
public:
  /// \p Saved is what save() gave in an earlier run, or empty.
  Memo(const Program &P, llvm::StringRef Saved);

  const StableNames &names() const { return Names; }

  /// The result for \p Key with this program's ids, if there is one and all
  /// that it refers to is still there.
  template <typename T> std::optional<T> recall(Digest Key) {
    const auto Known = Earlier.find(Key);
    if (Known == Earlier.end())
      return std::nullopt;
    std::optional<T> Result = decode<T>(Known->second);
    if (const std::scoped_lock Alone(Lock); !Result || !Ids.apply(*Result))
      return std::nullopt;
    remember(Key, *Result);
    return Result;
  }

  template <typename T> void remember(Digest Key, const T &Result) {
    std::string Bytes = encode(Result);
    const std::scoped_lock Alone(Lock);
    Current[Key] = std::move(Bytes);
  }

  /// What this run has recalled or remembered.
  std::string save() const;

private:
  const StableNames Names;
  StableNames::Translation Ids;
  std::map<Digest, std::string> Earlier, Current;
  std::mutex Lock;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_REUSE_MEMO_H
