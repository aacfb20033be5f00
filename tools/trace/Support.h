//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What this folder would take from LLVM's Support library, which it does
/// without so that it can ship alone.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_SUPPORT_H
#define TENSORLIFE_TOOLS_TRACE_SUPPORT_H

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace tensorlife::trace {

/// A message for the user that names the cause.
struct Error {
  std::string Message;
};

/// A value, or the reason why there is none.
template <typename T> class [[nodiscard]] Result {
public:
  Result(T Value) : State(std::move(Value)) {}
  Result(Error Failure) : State(std::move(Failure)) {}

  explicit operator bool() const { return State.index() == 0; }
  T &operator*() { return *std::get_if<T>(&State); }
  T *operator->() { return std::get_if<T>(&State); }
  const Error &error() const { return *std::get_if<Error>(&State); }

private:
  std::variant<T, Error> State;
};

inline bool startsWith(std::string_view Text, std::string_view Start) {
  return Text.substr(0, Start.size()) == Start;
}

inline bool endsWith(std::string_view Text, std::string_view End) {
  return Text.size() >= End.size() &&
         Text.substr(Text.size() - End.size()) == End;
}

inline bool contains(std::string_view Text, std::string_view Part) {
  return Text.find(Part) != std::string_view::npos;
}

inline std::string_view fileNameOf(std::string_view Path) {
  return Path.substr(Path.rfind('/') + 1);
}

// NOLINTBEGIN(llvm-use-ranges)
template <typename Range, typename Predicate>
bool anyOf(const Range &Items, Predicate Matches) {
  return std::any_of(std::begin(Items), std::end(Items), Matches);
}

template <typename Range, typename Predicate>
bool allOf(const Range &Items, Predicate Matches) {
  return std::all_of(std::begin(Items), std::end(Items), Matches);
}

/// Items with equal keys keep their order.
template <typename Range, typename KeyFunction>
void sortBy(Range &Items, KeyFunction Key) {
  std::stable_sort(
      Items.begin(), Items.end(),
      [&](const auto &A, const auto &B) { return Key(A) < Key(B); });
}

/// How many items come before the first that does not match. Those that match
/// have to come first.
template <typename Range, typename Predicate>
size_t countLeading(const Range &Items, Predicate Matches) {
  return std::partition_point(Items.begin(), Items.end(), Matches) -
         Items.begin();
}
// NOLINTEND(llvm-use-ranges)

/// As in "512 B" and "1.5 MiB".
std::string formatBytes(uint64_t Bytes);
/// As in "+1.5 MiB" and "-512 B".
std::string formatChange(uint64_t Before, uint64_t After);
/// As in "0.25 ms" and "3.0 h".
std::string formatDuration(uint64_t Nanos);
/// As in "1 step" and "2 steps".
std::string formatCount(uint64_t Count, std::string_view Noun);
std::string formatHex(uint64_t Value);

/// Spells control characters and bytes that are not UTF-8 as \xNN, so that a
/// name from a trace cannot steer a terminal or break a file.
std::string printable(std::string_view Text);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_SUPPORT_H
