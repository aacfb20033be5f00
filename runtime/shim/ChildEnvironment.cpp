//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Copies an environment with the shim's variables put back.
///
/// This may run in a child of vfork, so it takes no lock and calls no malloc.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/ChildEnvironment.h"
#include "runtime/Settings.h"
#include "runtime/TraceFormat.h"
#include "runtime/shim/Configuration.h"
#include "runtime/shim/Executable.h"
#include "runtime/shim/Loader.h"
#include "runtime/shim/TextWriter.h"
#include <cstring>

using namespace tensorlife;
using namespace tensorlife::shim;

namespace {
/// A child of vfork shares its parent's memory, and cannot free any after its
/// exec. So these belong to the thread, whose next use frees what is left.
struct Scratch {
  char *reserve(size_t Size) {
    release();
    Pages = mapArray<char>(Bytes = Size);
    return Pages;
  }
  void release() {
    if (Pages)
      munmap(Pages, Bytes);
    Pages = nullptr;
  }

  char *Pages;
  size_t Bytes;
};
} // namespace

[[gnu::tls_model("initial-exec")]] static thread_local Scratch ForProgram,
    ForVariables, ForCommand;
static const char *ShimPath;

/// There are three for the loader, and four of the shim's own.
constexpr size_t MaxAdded = 7;

void shim::prepareForChildren() {
  ShimPath = moduleAt(addressOf(&configuration()))->path();
}

static bool defines(const char *Entry, std::string_view Name) {
  return strncmp(Entry, Name.data(), Name.size()) == 0 &&
         Entry[Name.size()] == '=';
}

/// As for the loader, the last definition counts.
static std::string_view valueIn(char *const *Variables, std::string_view Name) {
  std::string_view Value;
  for (; Variables && *Variables; ++Variables)
    if (defines(*Variables, Name))
      Value = *Variables + Name.size() + 1;
  return Value;
}

static bool startsWithEntry(std::string_view List, std::string_view Entry) {
  return List.rfind(Entry, 0) == 0 &&
         (List.size() == Entry.size() || List[Entry.size()] == ':' ||
          List[Entry.size()] == ' ');
}

ChildEnvironment::ChildEnvironment(char *const *Given, const char *Program,
                                   Lookup Where)
    : Variables(Given) {
  uint32_t Run = configuration().Run;
  if (!Run || !Program ||
      parseSize(valueIn(Given, RunVariable)).value_or(Run) != Run)
    return;
  if (char *Path =
          Where == InSearchPath ? ForProgram.reserve(PATH_MAX) : nullptr) {
    searchPath(Program, Path, PATH_MAX);
    Program = Path;
  }
  // A change of user or of the root folder can put the shim out of reach.
  if (canLoadShim(Program) && access(ShimPath, R_OK) == 0)
    restore();
  else
    tellRun(RunNote::Unobserved, Program);
}

ChildEnvironment::~ChildEnvironment() {
  for (Scratch *Each : {&ForProgram, &ForVariables, &ForCommand})
    Each->release();
}

void ChildEnvironment::restore() {
  size_t Count = 0, TextBytes = MaxAdded * (PATH_MAX + 64);
  for (; Variables && Variables[Count]; ++Count)
    TextBytes += strlen(Variables[Count]);
  size_t ListBytes = (Count + MaxAdded + 1) * sizeof(char *);
  char *Memory = ForVariables.reserve(ListBytes + TextBytes);
  if (!Memory)
    return;
  auto **List = reinterpret_cast<char **>(Memory);
  TextWriter Text(Memory + ListBytes, TextBytes);
  auto Add = [&](const char *Name, auto... Parts) {
    List[AddedCount++] = Memory + ListBytes + Text.text().size();
    ((Text << Name << '=') << ... << Parts) << '\0';
  };

  forEachLoaderEntry(ShimPath, [&](const char *Name, std::string_view Entry) {
    std::string_view Rest = valueIn(Variables, Name);
    if (!startsWithEntry(Rest, Entry))
      Add(Name, Entry, Rest.empty() ? "" : ":", Rest);
  });
  auto Restore = [&](const char *Name, auto Value) {
    if (valueIn(Variables, Name).empty())
      Add(Name, Value);
  };
  const Configuration &Own = configuration();
  Restore(TraceVariable, Own.Target);
  Restore(RunVariable, uint64_t(Own.Run));
  if (Own.TraceBytes != format::DefaultTraceBytes)
    Restore(TraceSizeVariable, Own.TraceBytes);
  if (Own.RecordsArguments)
    Restore(ArgumentsVariable, "1");
  if (!AddedCount)
    return;

  std::remove_copy_if(
      Variables, Variables + Count, List + AddedCount, [&](const char *Old) {
        return std::any_of(List, List + AddedCount, [&](const char *New) {
          return defines(Old, {New, strcspn(New, "=")});
        });
      });
  Variables = List;
}

static void appendQuoted(TextWriter &Out, std::string_view Word) {
  Out << " '";
  for (char Letter : Word)
    Letter == '\'' ? Out << "'\\''" : Out << Letter;
  Out << '\'';
}

const char *ChildEnvironment::wrap(const char *Command) {
  if (!Command || !AddedCount)
    return Command;
  // A quotation mark takes four bytes.
  size_t Bytes = 4 * (ForVariables.Bytes + strlen(Command));
  char *Wrapped = ForCommand.reserve(Bytes);
  if (!Wrapped)
    return Command;
  TextWriter Out(Wrapped, Bytes);
  Out << "export";
  for (size_t I = 0; I < AddedCount; ++I)
    appendQuoted(Out, Variables[I]);
  Out << "; exec /bin/sh -c";
  appendQuoted(Out, Command);
  Out << " sh";
  return Wrapped;
}
