//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A visitor of all the fields in a struct, for whatever treats them alike.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_FIELDS_H
#define TENSORLIFE_SUPPORT_FIELDS_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

/// Lists the members of a plain struct, in its namespace. A structured binding
/// has to name every member, so one that is left out is a compile error.
///
/// A struct with private or passing state lists the rest itself:
///
///     template <typename IO> void map(IO &Fields) { Fields(Name, Size); }
#define TENSORLIFE_FIELDS(Type, ...)                                           \
  template <typename IO> void mapFields(Type &Whole, IO &Fields) {             \
    auto &[__VA_ARGS__] = Whole;                                               \
    Fields(__VA_ARGS__);                                                       \
  }

namespace tensorlife {

template <typename T, typename IO>
auto mapFields(T &Whole, IO &Fields) -> decltype(Whole.map(Fields)) {
  Whole.map(Fields);
}

/// Calls a \p Visitor on each number, enumerator, id, string and optional in
/// the values that it is given. A list goes to `list()` before its items do.
template <typename Visitor> class FieldWalker {
public:
  explicit FieldWalker(Visitor &Visit) : Visit(Visit) {}

  template <typename... Ts> void operator()(Ts &...Values) {
    (walk(Values), ...);
  }

private:
  template <typename T>
  using HasFields =
      decltype(mapFields(std::declval<T &>(), std::declval<FieldWalker &>()));
  template <typename T> using IsList = decltype(std::declval<T &>().resize(0));

  template <typename T> void walk(T &Value) {
    using Plain = std::remove_const_t<T>;
    if constexpr (llvm::is_detected<HasFields, Plain>::value) {
      // One list serves the visitors that read and those that write.
      mapFields(const_cast<Plain &>(Value), *this);
    } else if constexpr (llvm::is_detected<IsList, Plain>::value &&
                         !std::is_convertible_v<Plain, llvm::StringRef>) {
      Visit.list(Value);
      for (auto &Item : Value)
        walk(Item);
    } else {
      Visit(Value);
    }
  }

  Visitor &Visit;
};

template <typename Visitor, typename... Ts>
void forEachField(Visitor &Visit, Ts &...Values) {
  FieldWalker<Visitor>{Visit}(Values...);
}

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_FIELDS_H
