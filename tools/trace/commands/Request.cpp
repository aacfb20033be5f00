//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Parses the flags of 'run' and 'report'.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Request.h"
#include "runtime/Settings.h"
#include "tools/trace/formats/Formats.h"
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <getopt.h>
#include <iostream>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

using Outcome = std::optional<Error>;

namespace {
struct Flag {
  const char *Name;
  /// A flag that takes no value has an empty Value.
  std::string_view Value, Help;
  Outcome (*Apply)(Request &, const std::string &);
  std::optional<Command> OnlyFor = std::nullopt;

  bool serves(Command Which) const { return OnlyFor.value_or(Which) == Which; }
};
} // namespace

template <typename T> static Outcome setSize(T &Size, const std::string &Text) {
  std::optional<uint64_t> Bytes = parseSize(Text);
  if (!Bytes)
    return Error{"'" + printable(Text) +
                 "' is not a size; write one like 512MiB or 2GiB"};
  Size = uint64_t(*Bytes);
  return std::nullopt;
}

template <std::string Request::*Field>
static Outcome setPath(Request &Asked, const std::string &Path) {
  Asked.*Field = Path;
  return std::nullopt;
}

template <bool Request::*Field>
static Outcome switchOn(Request &Asked, const std::string &) {
  Asked.*Field = true;
  return std::nullopt;
}

constexpr ExportFormat Html = {"a page", writeHtml, startsLikeHtml},
                       Json = {"a JSON report", writeJson, startsLikeJson},
                       Snapshot = {"a snapshot", writeSnapshot,
                                   startsLikeSnapshot},
                       Perfetto = {"a file for Perfetto", writePerfetto,
                                   startsLikePerfetto};

template <const ExportFormat &Format>
static Outcome addExport(Request &Asked, const std::string &Path) {
  Asked.Exports.push_back({Path, &Format});
  return std::nullopt;
}

static const Flag Flags[] = {
    {"trace", "PATH", "Keep the traces in this file or existing folder",
     setPath<&Request::TracePath>, Command::Run},
    {"trace-size", "SIZE", "The size of each process's trace (64MiB)",
     [](Request &Asked, const std::string &Text) -> Outcome {
       if (Outcome Failure = setSize(Asked.TraceBytes, Text))
         return Failure;
       if (*Asked.TraceBytes < format::MinTraceBytes)
         return Error{"a trace needs at least " +
                      formatBytes(format::MinTraceBytes)};
       return std::nullopt;
     },
     Command::Run},
    {"shim", "FILE",
     "Preload this in place of the installed libtensorlife-rt.so",
     setPath<&Request::ShimPath>, Command::Run},
    {"record-arguments", "", "Record whole command lines, secrets included",
     switchOn<&Request::RecordsArguments>, Command::Run},
    {"ignore-child", "PATTERN",
     "Let such a program go unobserved, or outlive the run",
     [](Request &Asked, const std::string &Pattern) -> Outcome {
       Asked.IgnoredChildren.push_back(Pattern);
       return std::nullopt;
     },
     Command::Run},
    {"follow", "", "Show a running job live, and report when it ends",
     switchOn<&Request::Follows>, Command::Report},
    {"compare", "", "Show what changed between two runs",
     switchOn<&Request::Compares>, Command::Report},
    {"tolerance", "RISE", "Let a compared peak rise by a size or a share (5%)",
     [](Request &Asked, const std::string &Text) -> Outcome {
       Asked.Allowed = parseTolerance(Text);
       if (!Asked.Allowed)
         return Error{"'" + printable(Text) +
                      "' is no size or share; write one like 64MiB or 10%"};
       return std::nullopt;
     },
     Command::Report},
    {"limit", "SIZE", "Fail if any device's peak is higher",
     [](Request &Asked, const std::string &Text) {
       return setSize(Asked.Options.Limit, Text);
     }},
    {"min-bytes", "SIZE",
     "Ignore smaller growth, overlaps, cycles and idle memory (256KiB)",
     [](Request &Asked, const std::string &Text) {
       return setSize(Asked.Options.MinBytes, Text);
     }},
    {"suppress", "KIND:PATTERN", "Hide the findings whose stack matches",
     [](Request &Asked, const std::string &Rule) {
       return Asked.Known.add(Rule);
     }},
    {"suppressions", "FILE", "Read one such rule from each line",
     [](Request &Asked, const std::string &Path) {
       return Asked.Known.addFile(Path);
     }},
    {"html", "FILE", "Write a page with charts", addExport<Html>},
    {"json", "FILE", "Write the findings and totals as JSON", addExport<Json>},
    {"snapshot", "FILE", "Write PyTorch's memory snapshot",
     addExport<Snapshot>},
    {"perfetto", "FILE", "Write a trace for Perfetto", addExport<Perfetto>}};

static std::string helpFor(Command Which) {
  constexpr size_t Column = 27;
  bool IsRun = Which == Command::Run;
  std::string Text =
      IsRun ? "Usage: tensorlife run [FLAG...] -- COMMAND...\n\n"
              "Runs a program, and reports on its tensors and CUDA memory.\n\n"
            : "Usage: tensorlife report [FLAG...] TRACE...\n"
              "       tensorlife report --compare [FLAG...] BEFORE AFTER\n\n"
              "Reports on traces, or on the traces in a folder. A comparison "
              "also takes JSON\nreports.\n\n";
  for (const Flag &Each : Flags) {
    if (!Each.serves(Which))
      continue;
    std::string Usage =
        "  --" + std::string(Each.Name) + ' ' + std::string(Each.Value);
    Text += Usage + std::string(Column - Usage.size(), ' ') +
            std::string(Each.Help) + '\n';
  }
  return Text +
         "\nThe exit status is 0 for a clean run, 1 with findings, and 2 when "
         "the run\n" +
         "could not be observed or the job not be done.\n" +
         (IsRun ? "A program that fails passes on its own status or signal.\n"
                : "A comparison gives 1 for a peak that rose too far, or a new "
                  "finding.\n");
}

/// Says why the flags and operands do not go together, or nothing.
static std::string_view findConflict(const Request &Asked) {
  if (!Asked.Compares)
    return Asked.Allowed ? "--tolerance needs --compare" : "";
  if (Asked.Operands.size() != 2)
    return "--compare takes two runs, BEFORE and AFTER";
  if (Asked.Follows || Asked.Options.Limit || !Asked.Exports.empty())
    return "--compare goes with neither --follow, --limit nor an output file";
  return "";
}

/// What getopt_long returns, beside its characters for mistakes.
enum { Operand = 1, FirstFlag = 256 };

static std::vector<option> optionsFor(Command Which) {
  std::vector<option> Options;
  for (const Flag &Each : Flags)
    if (Each.serves(Which))
      Options.push_back({Each.Name,
                         Each.Value.empty() ? no_argument : required_argument,
                         nullptr, FirstFlag + int(&Each - Flags)});
  Options.push_back({});
  return Options;
}

/// Returns the flag that getopt_long has just read from \p Word, with \p Code.
static Result<const Flag *> flagOf(int Code, std::string_view Word) {
  bool IsMisused = Code < FirstFlag;
  int Index = (IsMisused ? optopt : Code) - FirstFlag;
  std::string Name = printable(Word.substr(0, Word.find('=')));
  // A new flag would break the scripts that abbreviate an old one.
  if (Index < 0 || Name.substr(2) != Flags[Index].Name)
    return Error{"unknown flag '" + Name + "'"};
  const Flag &Known = Flags[Index];
  if (Known.Value.empty() && IsMisused)
    return Error{Name + " takes no value"};
  if (!Known.Value.empty() &&
      (IsMisused || !*optarg ||
       (!contains(Word, "=") && startsWith(optarg, "--"))))
    return Error{Name + " needs a " + std::string(Known.Value)};
  return &Known;
}

static Result<Request> parseRequest(Command Which, int Argc,
                                    const char **Argv) {
  Request Asked;
  std::string SeeHelp =
      std::string("; see 'tensorlife ") + Argv[0] + " --help'";
  // The program's own flags follow its name, so 'run' stops there. Neither
  // mode reorders the words.
  const char *Mode = Which == Command::Run ? "+:" : "-:";
  std::vector<option> Options = optionsFor(Which);
  while (optind < Argc) {
    std::string_view Word = Argv[optind];
    if (Word == "--help" || Word == "-h") {
      Asked.Help = helpFor(Which);
      return Asked;
    }
    int Code = getopt_long(Argc, const_cast<char **>(Argv), Mode,
                           Options.data(), nullptr);
    if (Code == -1)
      break;
    if (Code == Operand) {
      Asked.Operands.emplace_back(Word);
      continue;
    }
    Result<const Flag *> Given = flagOf(Code, Word);
    if (!Given)
      return Error{Given.error().Message + SeeHelp};
    if (Outcome Failure = (*Given)->Apply(Asked, optarg ? optarg : ""))
      return Error{"--" + std::string((*Given)->Name) + ": " +
                   Failure->Message};
  }
  Asked.Operands.insert(Asked.Operands.end(), Argv + optind, Argv + Argc);
  if (std::string_view Conflict = findConflict(Asked); !Conflict.empty())
    return Error{std::string(Conflict) + SeeHelp};
  if (Asked.Operands.empty())
    return Error{(Which == Command::Run ? "no program was given"
                                        : "no trace was given") +
                 SeeHelp};
  return Asked;
}

int trace::serveRequest(Command Which, int Argc, const char **Argv,
                        int (*Serve)(const Request &)) {
  Result<Request> Asked = parseRequest(Which, Argc, Argv);
  if (!Asked)
    return fail(Asked.error());
  if (Asked->Help.empty())
    return Serve(*Asked);
  std::cout << Asked->Help;
  return 0;
}

int trace::fail(const Error &Failure) {
  std::cerr << "tensorlife: error: " << Failure.Message << '\n';
  return static_cast<int>(Verdict::Incomplete);
}

Result<std::vector<std::string>>
trace::gatherTraces(const std::vector<std::string> &Paths) {
  std::vector<std::string> Files;
  std::set<fs::path> Seen;
  for (const std::string &Path : Paths) {
    std::error_code Ignored;
    std::vector<std::string> Found = findTraces(Path);
    if (Found.empty())
      return Error{fs::is_directory(Path, Ignored)
                       ? "the folder '" + printable(Path) + "' holds no trace"
                       : "the trace '" + printable(Path) + "' does not exist"};
    for (const std::string &File : Found)
      if (Seen.insert(fs::weakly_canonical(File, Ignored)).second)
        Files.push_back(File);
  }
  return Files;
}

int trace::statusAfterWriting(Verdict Reached, std::ostream &Text) {
  if (!Text.flush())
    return fail({std::string("cannot write the report: ") + strerror(errno)});
  return static_cast<int>(Reached);
}

int trace::writeReports(const Request &Asked, const Report &Whole,
                        std::ostream &Text) {
  writeText(Whole, Text);
  int Status = statusAfterWriting(Whole.verdict(), Text);
  for (const Export &Each : Asked.Exports)
    if (Outcome Failure = writeExport(Each, Whole))
      Status = fail(*Failure);
  return Status;
}
