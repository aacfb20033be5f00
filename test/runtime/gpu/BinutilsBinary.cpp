//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads binaries through the binutils that come with a compiler, for a machine
/// that lacks elfutils' headers.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Binary.h"
#include "tools/trace/Support.h"
#include <cstdio>
#include <map>
#include <sstream>
#include <unistd.h>

using namespace tensorlife::trace;

static std::string quoteForShell(std::string_view Word) {
  std::string Quoted = "'";
  for (char Letter : Word)
    Quoted += Letter == '\'' ? "'\\''" : std::string(1, Letter);
  return Quoted + '\'';
}

namespace {

class BinutilsBinary : public Binary {
public:
  explicit BinutilsBinary(std::string Path) : Path(std::move(Path)) {}

  std::string buildId() const override;
  std::string functionAt(uint64_t Address) override;
  std::vector<SourceFrame> framesAt(uint64_t Address) override;

private:
  struct Symbol {
    uint64_t Bytes;
    std::string Name;
  };

  /// What a tool prints about the file.
  std::istringstream ask(const std::string &Tool) const;

  std::string Path;
  /// By address, from the highest down.
  std::map<uint64_t, Symbol, std::greater<>> Symbols;
  bool HasReadSymbols = false;
};

} // namespace

std::istringstream BinutilsBinary::ask(const std::string &Tool) const {
  std::string Command = "LC_ALL=C " + Tool + ' ' + quoteForShell(Path) +
                        " 2>/dev/null",
              Output;
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (FILE *Pipe = popen(Command.c_str(), "r")) {
    char Part[1 << 16];
    while (!feof(Pipe) && !ferror(Pipe))
      Output.append(Part, fread(Part, 1, sizeof(Part), Pipe));
    pclose(Pipe);
  }
  return std::istringstream(Output);
}

std::string BinutilsBinary::buildId() const {
  std::istringstream Notes = ask("readelf --notes");
  std::string Word;
  while (Notes >> Word && Word != "ID:")
    continue;
  return Notes >> Word ? Word : "";
}

std::string BinutilsBinary::functionAt(uint64_t Address) {
  if (!HasReadSymbols) {
    HasReadSymbols = true;
    // A stripped file has only the second table.
    for (const char *Tool : {"nm", "nm --dynamic"}) {
      std::istringstream Table =
          ask(std::string(Tool) + " --defined-only --no-sort --print-size");
      for (std::string Line; getline(Table, Line);) {
        uint64_t Start, Bytes;
        std::string Kind, Name;
        if (std::istringstream(Line) >> std::hex >> Start >> Bytes >> Kind >>
            Name)
          Symbols.try_emplace(Start,
                              Symbol{Bytes, Name.substr(0, Name.find('@'))});
      }
    }
  }
  auto Found = Symbols.lower_bound(Address);
  return Found != Symbols.end() && Address - Found->first < Found->second.Bytes
             ? functionName(Found->second.Name.c_str())
             : "";
}

std::vector<SourceFrame> BinutilsBinary::framesAt(uint64_t Address) {
  std::istringstream Answer =
      ask("addr2line --functions --inlines " + formatHex(Address) + " --exe");
  std::vector<SourceFrame> Frames;
  for (std::string Name, Place;
       getline(Answer, Name) && getline(Answer, Place);) {
    size_t Colon = Place.rfind(':');
    unsigned Line = strtoul(Place.c_str() + (Colon + 1), nullptr, 10);
    if (!Line)
      continue;
    SourceFrame &Frame = Frames.emplace_back();
    Frame.Function = functionName(Name.c_str());
    Frame.File = Place.substr(0, Colon);
    Frame.Line = Line;
  }
  return Frames;
}

std::unique_ptr<Binary> Binary::open(const std::string &Path) {
  if (access(Path.c_str(), R_OK) != 0)
    return nullptr;
  return std::make_unique<BinutilsBinary>(Path);
}
