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
#include "llvm/Support/Endian.h"
#include <type_traits>
#include <vector>

namespace tensorlife {

// A record is a number, a string, a vector of records, or a struct that lists
// its fields once for both directions:
//
//   template <typename IO> void map(IO &Fields) { Fields(Name, Size); }

class RecordWriter {
public:
  template <typename... Ts> void operator()(const Ts &...Values) {
    (write(Values), ...);
  }

  std::string Bytes;

private:
  template <typename T> void write(const T &Value) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      Bytes += static_cast<char>(Value);
    } else if constexpr (std::is_integral_v<T>) {
      char Raw[sizeof(T)];
      llvm::support::endian::write(Raw, Value, llvm::endianness::little);
      Bytes.append(Raw, sizeof(T));
    } else if constexpr (std::is_convertible_v<T, llvm::StringRef>) {
      const llvm::StringRef Text = Value;
      write<uint64_t>(Text.size());
      Bytes += Text;
    } else {
      const_cast<T &>(Value).map(*this);
    }
  }
  template <typename T> void write(const std::vector<T> &Values) {
    write<uint64_t>(Values.size());
    for (const T &Value : Values)
      write(Value);
  }
};

class RecordReader {
public:
  explicit RecordReader(llvm::StringRef Bytes) : Rest(Bytes) {}

  template <typename... Ts> void operator()(Ts &...Values) {
    (read(Values), ...);
  }

  bool isComplete() const { return !RanOut && Rest.empty(); }

private:
  llvm::StringRef take(uint64_t Size);

  template <typename T> T number() {
    const llvm::StringRef Raw = take(sizeof(T));
    return RanOut ? T()
                  : llvm::support::endian::read<T>(Raw.data(),
                                                   llvm::endianness::little);
  }
  template <typename T> void read(T &Value) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>)
      Value = static_cast<T>(number<uint8_t>());
    else if constexpr (std::is_integral_v<T>)
      Value = number<T>();
    else if constexpr (std::is_same_v<T, std::string>)
      Value = take(number<uint64_t>()).str();
    else
      Value.map(*this);
  }
  template <typename T> void read(std::vector<T> &Values) {
    for (auto Left = number<uint64_t>(); Left && !RanOut; --Left)
      read(Values.emplace_back());
  }

  llvm::StringRef Rest;
  bool RanOut = false;
};

template <typename... Ts> std::string encode(const Ts &...Values) {
  RecordWriter Writer;
  Writer(Values...);
  return std::move(Writer.Bytes);
}

template <typename T> std::optional<T> decode(llvm::StringRef Bytes) {
  RecordReader Reader(Bytes);
  T Value{};
  Reader(Value);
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
