//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Interprets .eh_frame, as DWARF 5 (section 6.4) and the Linux Standard Base
/// define it.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/FrameRule.h"
#include "runtime/shim/Loader.h"
#include <algorithm>
#include <cstring>

using namespace tensorlife::shim;

namespace {

enum Register : uint64_t {
  FramePointer = 6,
  StackPointer = 7,
  ReturnAddress = 16
};

enum Opcode : uint8_t {
  Nop = 0x00,
  AdvanceLoc1 = 0x02,
  AdvanceLoc2 = 0x03,
  AdvanceLoc4 = 0x04,
  OffsetExtended = 0x05,
  RestoreExtended = 0x06,
  Undefined = 0x07,
  SameValue = 0x08,
  InRegister = 0x09,
  RememberState = 0x0a,
  RestoreState = 0x0b,
  DefCfa = 0x0c,
  DefCfaRegister = 0x0d,
  DefCfaOffset = 0x0e,
  DefCfaExpression = 0x0f,
  Expression = 0x10,
  OffsetExtendedSigned = 0x11,
  ArgsSize = 0x2e,
  // These three hold an operand in their low six bits.
  AdvanceLoc = 0x40,
  SavedAtOffset = 0x80,
  Restore = 0xc0,
};

class Cursor {
public:
  explicit Cursor(uintptr_t At) : At(At) {}

  template <typename T> T fixed() {
    T Value;
    memcpy(&Value, pointerAt<const void>(At), sizeof(T));
    At += sizeof(T);
    return Value;
  }

  uint64_t unsignedLeb() { return leb(/*Signed=*/false); }
  int64_t signedLeb() { return static_cast<int64_t>(leb(/*Signed=*/true)); }

  /// Passes a block that starts with its length, and returns its contents.
  Cursor block() {
    uint64_t Length = unsignedLeb();
    Cursor Contents(At);
    At += Length;
    return Contents;
  }

  /// Reads a number in one of the DW_EH_PE formats, ignoring its base.
  uint64_t encoded(uint8_t Encoding) {
    switch (Encoding & 7) {
    case 1:
      return unsignedLeb();
    case 2:
      return fixed<uint16_t>();
    case 3:
      return fixed<uint32_t>();
    default:
      return fixed<uint64_t>();
    }
  }

  uintptr_t At;

private:
  uint64_t leb(bool Signed) {
    uint64_t Value = 0;
    unsigned Shift = 0;
    uint8_t Byte;
    do {
      Byte = fixed<uint8_t>();
      Value |= uint64_t(Byte & 0x7f) << (Shift & 63);
      Shift += 7;
    } while (Byte & 0x80);
    if (Signed && Shift < 64 && (Byte & 0x40))
      Value |= ~uint64_t(0) << Shift;
    return Value;
  }
};

/// Runs a function's instructions up to one address in it.
class Interpreter {
public:
  FrameRule run(uintptr_t Description, uint64_t OffsetInFunction);

private:
  bool execute(Cursor Code, uintptr_t End);
  bool executeOne(Cursor &Code);
  void setBase(uint64_t Base);
  void setSaved(uint64_t Saved, int64_t FactoredOffset);

  FrameRule Rule = {FrameRule::Last, 0, 0};
  FrameRule Remembered[8];
  unsigned RememberedCount = 0;
  uint64_t CodeFactor = 1, Location = 0, Target = 0;
  int64_t DataFactor = 1;
};

} // namespace

void Interpreter::setBase(uint64_t Base) {
  Rule.Base = Base == StackPointer   ? FrameRule::FromStackPointer
              : Base == FramePointer ? FrameRule::FromFramePointer
                                     : FrameRule::Last;
}

void Interpreter::setSaved(uint64_t Saved, int64_t FactoredOffset) {
  if (Saved == FramePointer)
    Rule.SavedFramePointer = static_cast<int16_t>(FactoredOffset * DataFactor);
}

bool Interpreter::executeOne(Cursor &Code) {
  auto Byte = Code.fixed<uint8_t>();
  uint8_t Operand = Byte & 0x3f;
  switch (Byte & 0xc0 ? Byte & 0xc0 : Byte) {
  case Nop:
    return true;
  case AdvanceLoc:
    Location += Operand * CodeFactor;
    return true;
  case AdvanceLoc1:
    Location += Code.fixed<uint8_t>() * CodeFactor;
    return true;
  case AdvanceLoc2:
    Location += Code.fixed<uint16_t>() * CodeFactor;
    return true;
  case AdvanceLoc4:
    Location += Code.fixed<uint32_t>() * CodeFactor;
    return true;
  case SavedAtOffset:
    setSaved(Operand, static_cast<int64_t>(Code.unsignedLeb()));
    return true;
  case OffsetExtended:
  case OffsetExtendedSigned: {
    uint64_t Saved = Code.unsignedLeb();
    setSaved(Saved, Byte == OffsetExtended
                        ? static_cast<int64_t>(Code.unsignedLeb())
                        : Code.signedLeb());
    return true;
  }
  case Restore:
    setSaved(Operand, 0);
    return true;
  case RestoreExtended:
  case SameValue:
    setSaved(Code.unsignedLeb(), 0);
    return true;
  case Undefined:
    return Code.unsignedLeb() != ReturnAddress;
  case InRegister: {
    uint64_t Saved = Code.unsignedLeb();
    Code.unsignedLeb();
    return Saved != FramePointer && Saved != ReturnAddress;
  }
  case RememberState:
    if (RememberedCount == std::size(Remembered))
      return false;
    Remembered[RememberedCount++] = Rule;
    return true;
  case RestoreState:
    if (!RememberedCount)
      return false;
    Rule = Remembered[--RememberedCount];
    return true;
  case DefCfa:
    setBase(Code.unsignedLeb());
    [[fallthrough]];
  case DefCfaOffset:
    Rule.Offset = static_cast<int32_t>(Code.unsignedLeb());
    return true;
  case DefCfaRegister:
    setBase(Code.unsignedLeb());
    return true;
  case DefCfaExpression: {
    // GCC describes a realigned frame as "DW_OP_breg6 OFFSET, DW_OP_deref".
    Cursor Steps = Code.block();
    Rule.Base = FrameRule::Last;
    if (Steps.fixed<uint8_t>() == 0x76) {
      Rule.Offset = static_cast<int32_t>(Steps.signedLeb());
      if (Steps.At + 1 == Code.At && Steps.fixed<uint8_t>() == 0x06)
        Rule.Base = FrameRule::StoredInFrame;
    }
    return true;
  }
  case Expression:
    Code.unsignedLeb();
    Code.block();
    return true;
  case ArgsSize:
    Code.unsignedLeb();
    return true;
  default:
    return false;
  }
}

bool Interpreter::execute(Cursor Code, uintptr_t End) {
  while (Code.At < End && Location <= Target)
    if (!executeOne(Code))
      return false;
  return true;
}

FrameRule Interpreter::run(uintptr_t Description, uint64_t OffsetInFunction) {
  constexpr FrameRule Unknown = {FrameRule::Last, 0, 0};
  Cursor Own(Description);
  uintptr_t OwnEnd = Description + 4 + Own.fixed<uint32_t>();
  uintptr_t CommonStart = Description + 4 - Own.fixed<uint32_t>();

  Cursor Common(CommonStart);
  uintptr_t CommonEnd = CommonStart + 4 + Common.fixed<uint32_t>();
  Common.At += 5; // The identifier and the version.
  std::string_view Augmentation = pointerAt<const char>(Common.At);
  if (Augmentation.empty() || Augmentation[0] != 'z')
    return Unknown;
  Common.At += Augmentation.size() + 1;
  CodeFactor = Common.unsignedLeb();
  DataFactor = Common.signedLeb();
  Common.unsignedLeb(); // The return address's register.

  uint8_t AddressEncoding = 0;
  Cursor Extra = Common.block();
  for (char Letter : Augmentation) {
    if (Letter == 'R')
      AddressEncoding = Extra.fixed<uint8_t>();
    else if (Letter == 'P')
      Extra.encoded(Extra.fixed<uint8_t>());
    else if (Letter == 'L')
      ++Extra.At;
    else if (Letter != 'z')
      return Unknown; // Such as 'S', a signal handler's frame.
  }

  Own.encoded(AddressEncoding);
  if (OffsetInFunction >= Own.encoded(AddressEncoding))
    return Unknown;
  Own.block();
  Target = OffsetInFunction;
  return execute(Common, CommonEnd) && execute(Own, OwnEnd) ? Rule : Unknown;
}

FrameRule tensorlife::shim::readFrameRule(uintptr_t Address) {
  struct Entry {
    int32_t Function, Description;
  };
  // Version 1, with the encodings that every linker uses.
  constexpr uint8_t UsualHeader[] = {1, 0x1b, 0x03, 0x3b};

  std::optional<LoadedModule> Module = moduleAt(Address);
  uintptr_t Index = Module ? Module->segment(PT_GNU_EH_FRAME) : 0;
  if (!Index || memcmp(pointerAt<const void>(Index), UsualHeader, 4) != 0)
    return {FrameRule::Last, 0, 0};

  const auto *First = pointerAt<const Entry>(Index + 12);
  const Entry *Next = std::partition_point(
      First, First + Cursor(Index + 8).fixed<uint32_t>(),
      [&](const Entry &Each) { return Index + Each.Function <= Address; });
  if (Next == First)
    return {FrameRule::Last, 0, 0};
  return Interpreter().run(Index + Next[-1].Description,
                           Address - (Index + Next[-1].Function));
}
