//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The binary form of everything that is stored or sent between processes.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_RECORD_H
#define TENSORLIFE_SUPPORT_RECORD_H

#include "support/Digest.h"
#include "support/Fields.h"
#include "support/Id.h"
#include <optional>
#include <vector>

namespace tensorlife {

/// A record is a number, an id, a string, a list of records, or a struct that
/// lists its fields as Fields.h describes.
class RecordWriter {
public:
  template <typename... Ts> void write(const Ts &...Values) {
    forEachField(*this, Values...);
  }

  std::string Bytes;

private:
  friend FieldWalker<RecordWriter>;

  template <typename T> void list(const T &Items) { number(Items.size()); }
  template <typename T> void operator()(const T &Value) {
    if constexpr (std::is_convertible_v<T, llvm::StringRef>) {
      const llvm::StringRef Text = Value;
      number(Text.size());
      Bytes += Text;
    } else {
      number(static_cast<uint64_t>(Value));
    }
  }
  template <typename T> void operator()(Id<T> I) {
    number(I ? I.index() + 1 : 0);
  }
  template <typename T> void operator()(const std::optional<T> &Value) {
    number(Value.has_value());
    if (Value)
      write(*Value);
  }

  void number(uint64_t Value) {
    if (Value > INT8_MAX)
      return longNumber(Value);
    Bytes += static_cast<char>(Value);
  }
  void longNumber(uint64_t Value);
};

/// After a failure it reads only zeros.
class RecordReader {
public:
  explicit RecordReader(llvm::StringRef Bytes) : Rest(Bytes) {}

  template <typename... Ts> void read(Ts &...Values) {
    forEachField(*this, Values...);
  }

  bool isComplete() const { return !Failed && Rest.empty(); }

private:
  friend FieldWalker<RecordReader>;

  template <typename T> void list(T &Items) { Items.resize(length()); }
  template <typename T> void operator()(T &Value) {
    Value = static_cast<T>(number());
  }
  template <typename T> void operator()(Id<T> &I) {
    const uint64_t Number = number();
    I = Number ? Id<T>(Number - 1) : Id<T>();
  }
  template <typename T> void operator()(std::optional<T> &Value) {
    if (number())
      read(Value.emplace());
  }
  void operator()(std::string &Text);

  uint64_t number() {
    // Nearly all take one byte.
    if (Rest.empty() || *Rest.bytes_begin() > INT8_MAX)
      return longNumber();
    return std::exchange(Rest, Rest.drop_front()).front();
  }
  uint64_t longNumber();
  size_t length();
  uint64_t fail();

  llvm::StringRef Rest;
  bool Failed = false;
};

template <typename... Ts> std::string encode(const Ts &...Values) {
  RecordWriter Writer;
  Writer.write(Values...);
  return std::move(Writer.Bytes);
}

template <typename T> std::optional<T> decode(llvm::StringRef Bytes) {
  RecordReader Reader(Bytes);
  T Value{};
  Reader.read(Value);
  if (!Reader.isComplete())
    return std::nullopt;
  return Value;
}

/// The name of what this build computes from \p Values. \p Kind keeps different
/// computations on the same values apart.
template <typename... Ts>
Digest keyFor(llvm::StringRef Kind, const Ts &...Values) {
  return Digest::of(encode(buildIdentity(), Kind, Values...));
}

/// Appends a checksum.
std::string seal(std::string Bytes);

/// Removes the checksum, or gives nothing if \p Sealed is damaged.
std::optional<llvm::StringRef> unseal(llvm::StringRef Sealed);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_RECORD_H
