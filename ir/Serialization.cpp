//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes each field as a LEB128 number, and each list and string after its
/// length.
///
//===----------------------------------------------------------------------===//

#include "ir/Serialization.h"
#include "ir/Fields.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace tensorlife {
namespace {

struct Writer {
  template <typename T> void list(const T &Items) { (*this)(Items.size()); }
  template <typename T> void operator()(T Number) {
    encodeULEB128(static_cast<uint64_t>(Number), OS);
  }
  template <typename T> void operator()(Id<T> I) {
    (*this)(I ? I.index() + 1 : 0);
  }
  void operator()(const std::string &Text) {
    list(Text);
    OS << Text;
  }
  void operator()(std::optional<int64_t> Number) {
    (*this)(Number.has_value());
    if (Number)
      (*this)(*Number);
  }

  raw_ostream &OS;
};

/// After a failure it reads only zeros.
struct Reader {
  uint64_t number() {
    unsigned Length = 0;
    const char *Problem = nullptr;
    const uint64_t Number =
        decodeULEB128(Rest.bytes_begin(), &Length, Rest.bytes_end(), &Problem);
    Failed |= Problem != nullptr;
    Rest = Rest.substr(Length);
    return Failed ? 0 : Number;
  }
  size_t length() {
    const uint64_t Length = number();
    Failed |= Length > Rest.size();
    return Failed ? 0 : Length;
  }
  std::string text() {
    const size_t Length = length();
    return std::exchange(Rest, Rest.substr(Length)).take_front(Length).str();
  }

  template <typename T> void list(T &Items) { Items.resize(length()); }
  template <typename T> void operator()(T &Number) {
    Number = static_cast<T>(number());
  }
  template <typename T> void operator()(Id<T> &I) {
    const uint64_t Number = number();
    I = Number ? Id<T>(Number - 1) : Id<T>();
  }
  void operator()(std::string &Text) { Text = text(); }
  void operator()(std::optional<int64_t> &Number) {
    if (number())
      Number = number();
  }

  StringRef Rest;
  bool Failed = false;
};

} // namespace

void writeFacts(const Program &P, raw_ostream &OS) {
  Writer Write{OS};
  Write(FactsVersion);
  Write.list(P.Files);
  for (const SourceFile &File : P.Files)
    Write(File.Path);
  Write.list(P.selectors());
  for (const SelectorName &Name : P.selectors())
    Write(Name.Text);
  forEachFact(P, Write);
}

Expected<Program> readFacts(StringRef Bytes) {
  Reader Read{Bytes};
  if (const uint64_t Version = Read.number();
      !Read.Failed && Version != FactsVersion)
    return createStringError("the facts are of version " + Twine(Version) +
                             ", and this build reads version " +
                             Twine(FactsVersion));
  Program P;
  Read.list(P.Files);
  for (SourceFile &File : P.Files)
    Read(File.Path);
  for (size_t Left = Read.length(); Left != 0; --Left)
    P.field(Read.text());
  forEachFact(P, Read);
  if (Read.Failed || !Read.Rest.empty())
    return createStringError("the facts are truncated or damaged");
  return P;
}

} // namespace tensorlife
