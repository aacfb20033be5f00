//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Knows where each version of CPython keeps its frames.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/PythonFrames.h"
#include <cstring>
#include <sched.h>

using namespace tensorlife::shim;

namespace {

/// Offsets in PyThreadState, in the frame and in PyCodeObject. CPython keeps
/// them fixed within a minor version.
struct Layout {
  const char *Version;
  int ThreadFrame;
  /// In the _PyCFrame that ThreadFrame leads to, or -1 if it leads to the
  /// frame.
  int CFrameFrame;
  int FramePrevious, FrameCode, FrameInstruction, FrameVariables;
  /// Or -1 where the interpreter has no entry frames of its own.
  int FrameOwner;
  int CodeFile, CodeName, CodeFirstLine;
  /// Or 0 where the frame holds an index, not a pointer to the instruction.
  int CodeInstructions;
  int BytesPerIndex;
};

struct Interpreter {
  const Layout *Offsets;
  AddressRange Loop;
  int (*IsInitialized)();
  void *(*ThisThreadState)();
  int (*AddressToLine)(void *Code, int Instruction);
  ptrdiff_t (*TextLength)(void *Text);
  uint32_t (*TextCharacter)(void *Text, ptrdiff_t Index);
};

enum class Search { NotFound, Running, Found, UnknownVersion };

} // namespace

constexpr Layout Layouts[] = {
    {"3.8.", 24, -1, 24, 32, 104, 360, -1, 104, 112, 40, 0, 1},
    {"3.9.", 24, -1, 24, 32, 104, 360, -1, 104, 112, 40, 0, 1},
    {"3.10.", 24, -1, 24, 32, 96, 352, -1, 104, 112, 40, 0, 2},
    {"3.11.", 56, 8, 48, 32, 56, 72, -1, 112, 120, 72, 184, 0},
    {"3.12.", 56, 0, 8, 0, 56, 72, 70, 112, 120, 68, 192, 0},
    {"3.13.", 72, -1, 8, 0, 56, 72, 70, 112, 120, 68, 200, 0},
    {"3.14.", 72, -1, 8, 0, 56, 80, 74, 112, 120, 68, 208, 0}};
/// Owners from this one on mark the interpreter's entry frames.
constexpr char FirstInternalOwner = 3;

static Interpreter Python = {};
static std::atomic<Search> Progress;
static std::atomic<uint64_t> LoadsSearched;
static std::atomic<int> Readers;
static std::atomic<bool> Closed;

template <typename T> static T field(uintptr_t Object, int Offset) {
  return *pointerAt<T>(Object + Offset);
}

static Search search() {
  const char *(*GetVersion)();
  if (!python::bind(GetVersion, "Py_GetVersion"))
    return Search::NotFound;
  const char *Version = GetVersion();
  for (const Layout &Known : Layouts)
    if (strncmp(Version, Known.Version, strlen(Known.Version)) == 0)
      Python.Offsets = &Known;
  Python.Loop = findSymbol("_PyEval_EvalFrameDefault");
  // Objects have a longer header in these two kinds of build.
  bool OtherHeader = strstr(Version, "free-threading") ||
                     findSymbol("PyModule_Create2TraceRefs").Begin;
  return Python.Offsets && !OtherHeader &&
                 python::bind(Python.IsInitialized, "Py_IsInitialized") &&
                 python::bind(Python.ThisThreadState,
                              "PyGILState_GetThisThreadState") &&
                 python::bind(Python.AddressToLine, "PyCode_Addr2Line") &&
                 python::bind(Python.TextLength, "PyUnicode_GetLength") &&
                 python::bind(Python.TextCharacter, "PyUnicode_ReadChar")
             ? Search::Found
             : Search::UnknownVersion;
}

bool python::discover() {
  Search Expected = Search::NotFound;
  if (!Progress.compare_exchange_strong(Expected, Search::Running))
    return false;
  uint64_t Loads = countLoads().Loads;
  Search Result =
      LoadsSearched.exchange(Loads) == Loads ? Search::NotFound : search();
  Progress = Result;
  return Result == Search::Found;
}

bool python::isUnknownVersion() { return Progress == Search::UnknownVersion; }

AddressRange python::evaluationLoop() {
  return Progress == Search::Found ? Python.Loop : AddressRange();
}

python::Access::Access() {
  if (Progress != Search::Found || Closed)
    return;
  Counted = true;
  ++Readers;
  Granted = !Closed && Python.IsInitialized();
}

python::Access::~Access() {
  if (Counted)
    --Readers;
}

void python::closeAccess() {
  Closed = true;
  while (Readers > 0)
    sched_yield();
}

void python::resetAccessAfterFork() { Readers = 0; }

void python::readStack(Stack &Frames) {
  const Layout &At = *Python.Offsets;
  uintptr_t Thread = addressOf(Python.ThisThreadState());
  uintptr_t Current = Thread ? field<uintptr_t>(Thread, At.ThreadFrame) : 0;
  if (Current && At.CFrameFrame >= 0)
    Current = field<uintptr_t>(Current, At.CFrameFrame);

  for (Frames.Depth = 0; Current && Frames.Depth < Stack::MaxDepth;
       Current = field<uintptr_t>(Current, At.FramePrevious)) {
    if (At.FrameOwner >= 0 &&
        field<char>(Current, At.FrameOwner) >= FirstInternalOwner)
      continue;
    // Python 3.14 keeps a tag in the pointer's low bits.
    uintptr_t Code = field<uintptr_t>(Current, At.FrameCode) & ~uintptr_t(3);
    int Instruction =
        At.CodeInstructions
            ? static_cast<int>(field<uintptr_t>(Current, At.FrameInstruction) -
                               Code - At.CodeInstructions)
            : field<int>(Current, At.FrameInstruction) * At.BytesPerIndex;
    uint64_t Position = uint64_t(field<uint32_t>(Code, At.CodeFirstLine))
                            << 32 |
                        static_cast<uint32_t>(Instruction);
    uint64_t Key =
        mix(mix(Code, field<uintptr_t>(Code, At.CodeFile) << 16),
            mix(Position, field<uintptr_t>(Code, At.CodeName) << 16));
    Frames.Frames[Frames.Depth++] = {
        Code, Key, Instruction,
        field<uintptr_t>(Current, At.FrameVariables) & ~uintptr_t(3)};
  }
}

int python::lineOf(const Frame &Described) {
  return Python.AddressToLine(pointerAt<void>(Described.Code),
                              Described.Instruction);
}

/// PyUnicode_AsUTF8 would allocate, which needs the interpreter's lock.
static std::string_view encode(void *Text, python::TextBuffer &Buffer) {
  size_t Size = 0;
  for (ptrdiff_t I = 0, Length = Python.TextLength(Text);
       I < Length && Size + 4 <= sizeof(Buffer); ++I) {
    uint32_t Point = Python.TextCharacter(Text, I);
    // Python stands for a file name's undecodable bytes by these surrogates.
    if (Point < 0x80 || (Point >= 0xdc80 && Point <= 0xdcff)) {
      Buffer[Size++] = static_cast<char>(Point);
      continue;
    }
    int Trailing = Point < 0x800 ? 1 : Point < 0x10000 ? 2 : 3;
    Buffer[Size++] =
        static_cast<char>(0xff80 >> Trailing | Point >> 6 * Trailing);
    while (Trailing--)
      Buffer[Size++] = static_cast<char>(0x80 | (Point >> 6 * Trailing & 0x3f));
  }
  return {Buffer, Size};
}

std::string_view python::fileOf(const Frame &Described, TextBuffer &Buffer) {
  return encode(field<void *>(Described.Code, Python.Offsets->CodeFile),
                Buffer);
}

std::string_view python::functionOf(const Frame &Described,
                                    TextBuffer &Buffer) {
  return encode(field<void *>(Described.Code, Python.Offsets->CodeName),
                Buffer);
}
