//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Answers simple questions about a trace, and finds its files.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Trace.h"
#include "runtime/CommandLine.h"
#include "runtime/Settings.h"
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

uint64_t trace::Checkpoint::bytesOf(format::SiteId Site) const {
  size_t At =
      countLeading(Entries, [&](auto &Entry) { return Entry.Site < Site; });
  return At < Entries.size() && Entries[At].Site == Site ? Entries[At].LiveBytes
                                                         : 0;
}

std::vector<uint64_t> Trace::bytesBeforeEvents() const {
  std::vector<uint64_t> Bytes(Sites.size());
  if (FirstEvent == 0)
    return Bytes;
  for (size_t Site = 0; Site < Sites.size(); ++Site)
    Bytes[Site] = Sites[Site].LiveBytes;
  for (auto Each = Events.rbegin(); Each != Events.rend(); ++Each)
    if (changesMemory(*Each))
      Bytes[Each->Site] = Each->Kind == format::EventKind::Free
                              ? Each->SiteBytes + Each->Bytes
                              : Each->SiteBytes - Each->Bytes;
  return Bytes;
}

uint64_t Trace::bytesAtPeak(format::SiteId Id) const {
  const format::Site &Site = Sites[Id];
  return Site.AtPeak.Epoch == Pools[Site.Pool].PeakEpoch ? Site.AtPeak.Bytes
                                                         : Site.LiveBytes;
}

uint64_t Trace::bytesAtFailure(format::SiteId Id) const {
  const format::Site &Site = Sites[Id];
  return Site.AtFailure.Epoch == Pools[Site.Pool].LastFailure.Count
             ? Site.AtFailure.Bytes
             : Site.LiveBytes;
}

std::string Trace::host() const {
  return printable({Id.Host, strnlen(Id.Host, sizeof(Id.Host))});
}

std::string Trace::commandLine() const {
  std::string Words;
  if (has(format::HasArguments))
    for (char Letter : Strings[Done.CommandLine])
      Words += Letter ? Letter : ' ';
  else // Early shims recorded the arguments unasked.
    forEachNamingWord(Strings[Done.CommandLine], [&](std::string_view Word) {
      Words.append(Word) += ' ';
    });
  return printable(Words.substr(0, Words.find_last_not_of(' ') + 1));
}

std::string Trace::poolName(unsigned Pool) const {
  if (Pools[Pool].Kind == format::Memory::Cuda)
    return "cuda:" + std::to_string(Pools[Pool].Index);
  return Pools[Pool].Kind == format::Memory::Cpu ? "cpu" : "pinned";
}

bool trace::startsLikeTrace(const std::string &Path) {
  return runOfTrace(Path).has_value();
}

std::optional<uint32_t> trace::runOfTrace(const std::string &Path) {
  format::Header Head = {};
  std::error_code Ignored;
  if (fs::is_regular_file(Path, Ignored))
    std::ifstream(Path, std::ios::binary)
        .read(reinterpret_cast<char *>(&Head), sizeof(Head));
  if (memcmp(Head.Magic, format::Magic, sizeof(Head.Magic)) != 0)
    return std::nullopt;
  return Head.Id.Run;
}

/// Whether \p Rest is the "HOST.PID.tltrace" that the shim appends.
static bool namesProcess(std::string_view Rest) {
  Rest.remove_suffix(std::min(Rest.size(), strlen(TraceExtension)));
  size_t Dot = Rest.find_last_not_of("0123456789-");
  return Dot != std::string_view::npos && Dot > 0 && Dot + 1 < Rest.size() &&
         Rest[Dot] == '.';
}

std::vector<std::string> trace::findTracesOfAllRuns(const std::string &Path) {
  std::error_code Failure;
  bool IsFolder = fs::is_directory(Path, Failure);
  fs::path Folder = IsFolder ? fs::path(Path) : fs::path(Path).parent_path();
  std::string Prefix = std::string(fileNameOf(Path)) + '.';

  std::set<std::string> Others;
  for (fs::directory_iterator Entry(Folder.empty() ? "." : Folder, Failure),
       End;
       !Failure && Entry != End; Entry.increment(Failure)) {
    std::string Name = Entry->path().filename();
    if (endsWith(Name, TraceExtension) &&
        (IsFolder ||
         (startsWith(Name, Prefix) &&
          namesProcess(std::string_view(Name).substr(Prefix.size())))))
      Others.insert(Folder / Name);
  }

  std::vector<std::string> Files;
  if (!IsFolder && fs::exists(Path, Failure))
    Files.push_back(Path);
  Files.insert(Files.end(), Others.begin(), Others.end());
  return Files;
}

std::vector<std::string> trace::findTraces(const std::string &Path) {
  std::optional<uint32_t> Run = runOfTrace(Path);
  std::vector<std::string> Files;
  for (std::string &File : findTracesOfAllRuns(Path))
    if (!Run || runOfTrace(File).value_or(*Run) == *Run)
      Files.push_back(std::move(File));
  return Files;
}
