//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Parses the command line of the tensorlife program.
///
//===----------------------------------------------------------------------===//

#include "project/cxx/Cxx.h"
#include "report/CheckPages.h"
#include "tools/tensorlife/CheckCommand.h"
#include "tools/tensorlife/Watch.h"
#include "tools/tensorlife/server/Server.h"
#include "tools/trace/commands/Commands.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/WithColor.h"
#include <csignal>

using namespace llvm;
using namespace tensorlife;

static cl::SubCommand Check("check",
                            "Find tensor-lifetime bugs in C++ and Python");

static cl::SubCommand
    Why("why", "Say what is known of a line, and why a check is silent");
static cl::SubCommand Extract("extract",
                              "Do the per-file step of 'check', for C++");
static cl::SubCommand Join("join",
                           "Do the rest of 'check', on extracted facts");
static cl::SubCommand
    Translate("translate", "Rewrite a compilation database for clang-tidy");
static cl::SubCommand Explain("explain", "Print a check's page");
static cl::SubCommand Server("server", "Check Python in an editor, over LSP");
// These two parse their own flags, since they also ship without LLVM.
static cl::SubCommand Run("run", "Watch a running program's memory");
static cl::SubCommand ReportRun("report", "Report on the traces of a run");
static cl::SubCommandGroup Parsing{&Check, &Why, &Extract};
static cl::SubCommandGroup Reporting{&Check, &Join};
static cl::SubCommandGroup Analysing{&Check, &Why, &Extract, &Join};

static cl::list<std::string> Files(cl::Positional, cl::sub(Check),
                                   cl::desc("[FILE...] [-- COMPILER-FLAG...]"));
static cl::opt<std::string>
    AskedPlace(cl::Positional, cl::sub(Why), cl::Required,
               cl::desc("FILE:LINE [-- COMPILER-FLAG...]"));
static cl::opt<bool>
    PrintFacts("facts", cl::sub(Why),
               cl::desc("Print the facts of the line's function"));
static cl::list<std::string> ExtractedFiles(cl::Positional, cl::sub(Extract),
                                            cl::desc("[FILE...]"));
static cl::list<std::string> FactsFiles(cl::Positional, cl::sub(Join),
                                        cl::OneOrMore,
                                        cl::desc("FACTS-FILE..."));
static cl::opt<std::string>
    BuildPath("p", cl::sub(Analysing), cl::sub(Translate),
              cl::value_desc("dir"),
              cl::desc("The folder that holds compile_commands.json"));
static cl::opt<std::string>
    TorchFolder("torch", cl::sub(Check), cl::sub(Why), cl::value_desc("dir"),
                cl::desc("Without a database, parse against this libtorch"));
static cl::opt<bool>
    Strict("strict", cl::sub(Check),
           cl::desc("Without a database, fail if any code was not analysed"));
static cl::opt<bool> AllowPartial(
    "allow-partial", cl::sub(Check),
    cl::desc("Without a database, accept that some code was not analysed"));
static cl::opt<bool> ApplyFixes("fix", cl::sub(Reporting),
                                cl::desc("Apply the fixes that are safe"));
static cl::opt<bool> UnsafeFixes(
    "unsafe-fixes", cl::sub(Reporting),
    cl::desc("Let --fix and --diff take the suggested repairs too"));
static cl::opt<bool> PrintPatch("diff", cl::sub(Reporting),
                                cl::desc("Print the fixes as a patch"));
static cl::opt<bool>
    AddNolint("add-nolint", cl::sub(Check),
              cl::desc("Suppress each finding with a comment on its line"));
static cl::opt<bool>
    Statistics("statistics", cl::sub(Reporting),
               cl::desc("Count each check's findings instead of showing them"));
static cl::opt<bool> ExitZero("exit-zero", cl::sub(Reporting),
                              cl::desc("Exit with 0 in place of 1"));
static cl::opt<bool> Watch("watch", cl::sub(Check), cl::ValueDisallowed,
                           cl::desc("Check again whenever a source changes"));
static cl::list<std::string>
    Excluded("exclude", cl::sub(Check), cl::CommaSeparated,
             cl::value_desc("globs"),
             cl::desc("Report on no file or folder that matches"));
static cl::opt<ReportFormat> Format(
    "format", cl::sub(Reporting), cl::desc("The form of the report"),
    cl::values(clEnumValN(ReportFormat::Text, "text",
                          "As clang-tidy's (default, unless on a terminal)"),
               clEnumValN(ReportFormat::Full, "full",
                          "With each fix as a diff (default on a terminal)"),
               clEnumValN(ReportFormat::Concise, "concise",
                          "One line for each finding"),
               clEnumValN(ReportFormat::Json, "json", "JSON"),
               clEnumValN(ReportFormat::Sarif, "sarif", "SARIF 2.1.0"),
               clEnumValN(ReportFormat::GitHub, "github",
                          "GitHub Actions annotations"),
               clEnumValN(ReportFormat::GitLab, "gitlab",
                          "GitLab Code Quality")));
static cl::opt<std::string>
    BaselinePath("baseline", cl::sub(Reporting), cl::value_desc("file"),
                 cl::desc("Leave out the findings that this file lists"));
static cl::opt<std::string>
    NewBaselinePath("write-baseline", cl::sub(Reporting),
                    cl::value_desc("file"),
                    cl::desc("List today's findings in this file"));
static cl::opt<std::string>
    Since("since", cl::sub(Check), cl::value_desc("revision"),
          cl::desc("Leave out the findings that this Git revision had"));
static cl::list<std::string>
    Traces("trace", cl::sub(Reporting), cl::value_desc("file"),
           cl::desc("Say what each finding cost in this traced run"));
static cl::opt<std::string>
    Checks("checks", cl::sub(Reporting), cl::sub(Server),
           cl::value_desc("globs"),
           cl::desc("Switch checks on or, after a '-', off"));
static cl::opt<std::string> MinWeight(
    "min-weight", cl::sub(Reporting), cl::sub(Server), cl::value_desc("weight"),
    cl::desc("Report from 'minor', 'large' (default) or 'unbounded' upwards"));
static cl::opt<std::string>
    Config("config", cl::sub(Analysing), cl::sub(Server),
           cl::value_desc("yaml"),
           cl::desc("Use this configuration in place of the project's"));
static cl::opt<std::string> ConfigFile(
    "config-file", cl::sub(Analysing), cl::sub(Server), cl::value_desc("file"),
    cl::desc("Read this .clang-tidy or .toml file in place of the project's"));
static cl::opt<std::string>
    HeaderFilter("header-filter", cl::sub(Reporting), cl::value_desc("regex"),
                 cl::desc("Report only from the headers that match"));
static cl::list<std::string>
    ExtraArgs("extra-arg", cl::sub(Parsing), cl::value_desc("flag"),
              cl::desc("Append a flag to the compiler's command line"));
static cl::opt<std::string>
    ExportPath("export-fixes", cl::sub(Reporting), cl::value_desc("file"),
               cl::desc("Write the findings and their fixes as YAML"));
static cl::opt<bool> ListChecks("list-checks", cl::sub(Check),
                                cl::desc("List the enabled checks and exit"));
static cl::opt<unsigned>
    Jobs("j", cl::sub(Parsing), cl::sub(Server), cl::Prefix,
         cl::value_desc("count"),
         cl::desc("Parse this many files at once (default: one per core)"));
static cl::opt<unsigned>
    Timeout("timeout", cl::sub(Parsing), cl::sub(Server), cl::init(600),
            cl::value_desc("seconds"),
            cl::desc("Give up on a file after this long (default: 600)"));
static cl::opt<bool> Verbose(
    "verbose", cl::sub(Parsing), cl::sub(Server),
    cl::desc("Say how each file was parsed, and what silences the checks"));
static cl::opt<bool>
    PrintTimings("timings", cl::sub(Reporting),
                 cl::desc("Say what each phase of the run took"));
static cl::opt<std::string>
    CacheFolder("cache-dir", cl::sub(Analysing), cl::value_desc("dir"),
                cl::desc("Keep facts and shared headers here"));
static cl::opt<unsigned>
    CacheSize("cache-size", cl::sub(Analysing), cl::init(2048),
              cl::value_desc("MiB"),
              cl::desc("Keep the cache under this size (default: 2048)"));
static cl::opt<bool>
    NoCache("no-cache", cl::sub(Analysing),
            cl::desc("Parse each file in full, and keep nothing"));
static cl::opt<std::string>
    Shard("shard", cl::sub(Extract), cl::value_desc("K/N"),
          cl::desc("Take only the Kth of N parts of the files"));
static cl::opt<std::string>
    OutputPath("o", cl::sub(Extract), cl::sub(Translate), cl::Required,
               cl::value_desc("path"),
               cl::desc("The facts file, or the new database's folder"));
static cl::opt<std::string>
    DependencyPath("depfile", cl::sub(Extract), cl::value_desc("file"),
                   cl::desc("Write what the facts depend on, as a Make rule"));
static cl::opt<std::string> ExplainedCheck(cl::Positional, cl::sub(Explain),
                                           cl::desc("[CHECK]"));
// Some editors pass this to every server.
static cl::opt<bool> Stdio("stdio", cl::sub(Server),
                           cl::desc("Use the standard streams (the default)"));
static cl::OptionCategory TopLevel("Options");
static cl::opt<bool>
    PluginPath("plugin-path", cl::cat(TopLevel),
               cl::desc("Print the module for clang-tidy's --load"));
// LLVM's own --version does not reach subcommands.
static cl::opt<bool> Version("version", cl::sub(Check),
                             cl::desc("Display the version of this program"));

static cl::extrahelp ExitStatusHelp(
    "\nThe exit status is 0 when the code is clean, 1 with findings, and 2 "
    "when\npart of the job could not be done.\n");

static void printVersion(raw_ostream &OS) {
  OS << "tensorlife " TENSORLIFE_VERSION " (LLVM " LLVM_VERSION_STRING
     << (canParseCxx() ? ")\n" : ", for Python only)\n");
}

static ExitStatus usageError(const Twine &Message) {
  WithColor::error(errs(), "tensorlife") << Message << '\n';
  return ExitStatus::Incomplete;
}

static ExitStatus statusOf(Error Failure) {
  return Failure ? usageError(toString(std::move(Failure))) : ExitStatus::Clean;
}

static Error printPluginPath(const char *Argv0) {
  static int Anchor;
  const std::string Program = sys::fs::getMainExecutable(Argv0, &Anchor);
  const StringRef Prefix =
      sys::path::parent_path(sys::path::parent_path(Program));
  for (const StringRef Folder : {"lib", "lib/tensorlife"}) {
    SmallString<256> Path = Prefix;
    sys::path::append(Path, Folder, "libtensorlife-tidy.so");
    if (sys::fs::exists(Path)) {
      outs() << Path << '\n';
      return Error::success();
    }
  }
  return createStringError("libtensorlife-tidy.so is in neither lib nor "
                           "lib/tensorlife under '" +
                           Prefix + "'; build or install it");
}

static std::optional<std::string> ifGiven(const cl::opt<std::string> &Flag) {
  if (Flag.getNumOccurrences())
    return Flag.getValue();
  return std::nullopt;
}

static DeliveryOptions deliveryOptions() {
  DeliveryOptions Options;
  Options.Format = Format;
  Options.BaselinePath = ifGiven(BaselinePath);
  Options.NewBaselinePath = ifGiven(NewBaselinePath);
  Options.Since = ifGiven(Since);
  Options.Traces = Traces;
  Options.ExportPath = ExportPath;
  Options.AppliesFixes = ApplyFixes;
  Options.PrintsPatch = PrintPatch;
  Options.TakesSuggestions = UnsafeFixes;
  Options.AddsSuppressions = AddNolint;
  Options.PrintsStatistics = Statistics;
  if (!Format.getNumOccurrences() && !PrintPatch && ExportPath != "-" &&
      outs().is_displayed())
    Options.Format = ReportFormat::Full;
  return Options;
}

static ConfigurationFlags configurationFlags() {
  return {Checks,     Config,
          ConfigFile, ifGiven(HeaderFilter),
          ExtraArgs,  ifGiven(MinWeight)};
}

static ExitStatus runServer() {
  Expected<bool> WasShutDown =
      server::serve({configurationFlags(), Jobs, Timeout, Verbose});
  if (!WasShutDown)
    return statusOf(WasShutDown.takeError());
  // The protocol asks for 1 after an exit with no shutdown.
  return *WasShutDown ? ExitStatus::Clean : ExitStatus::Findings;
}

/// Each run is a process of its own, so that nothing stale is left over.
static ExitStatus runWatching(ArrayRef<const char *> Words) {
  if (ApplyFixes || AddNolint)
    return usageError("--watch would edit files while you do; give --fix or "
                      "--add-nolint alone");
  const std::string Program = sys::fs::getMainExecutable(Words[0], &Watch);
  SmallVector<StringRef> Command{Program};
  copy_if(Words.drop_front(), std::back_inserter(Command),
          [](StringRef Word) { return Word != "--watch" && Word != "-watch"; });
  return statusOf(watch(Command, Files));
}

static ExitStatus run(int Argc, const char **Argv) {
  const ArrayRef<const char *> Words(Argv, Argc);
  CheckRequest Request;
  if (Error E = takeCompilerFlags(Argc, Argv).moveInto(Request.FixedFlags))
    return statusOf(std::move(E));

  // libLLVM registers hundreds of options of its own.
  cl::HideUnrelatedOptions(TopLevel);
  cl::SetVersionPrinter(printVersion);
  if (!cl::ParseCommandLineOptions(
          Argc, Argv,
          "Finds tensor-lifetime bugs in PyTorch and libtorch programs\n",
          &errs()))
    return ExitStatus::Incomplete;
  if (PluginPath)
    return statusOf(printPluginPath(Argv[0]));
  if (Explain)
    return statusOf(explain(ExplainedCheck, outs()));
  if (Server)
    return runServer();
  if (!Check && !Why && !Extract && !Join && !Translate)
    return usageError(
        "no command was given; run 'tensorlife check -p BUILD FILE...'");
  if (Version) {
    printVersion(outs());
    return ExitStatus::Clean;
  }
  if (Watch)
    return runWatching(Words);

  Request.Step = Extract     ? CheckRequest::Extract
                 : Join      ? CheckRequest::Join
                 : Translate ? CheckRequest::Translate
                             : CheckRequest::Check;
  Request.Files = Extract ? ExtractedFiles : Join ? FactsFiles : Files;
  if (Why) {
    if (Error E = Inquiry::parse(AskedPlace).moveInto(Request.Asked))
      return statusOf(std::move(E));
    Request.Step = CheckRequest::Why;
    Request.Asked.WantsFacts = PrintFacts;
    Request.Files = {Request.Asked.File};
  }
  Request.BuildPath = BuildPath;
  Request.TorchFolder = TorchFolder;
  Request.IsStrict = Strict;
  Request.AllowsPartial = AllowPartial;
  Request.Config = configurationFlags();
  Request.Deliver = deliveryOptions();
  Request.Excluded = Excluded;
  Request.ExitsZero = ExitZero;
  Request.ListChecks = ListChecks;
  Request.Jobs = Jobs;
  Request.TimeoutSeconds = Timeout;
  Request.IsVerbose = Verbose;
  Request.PrintsTimings = PrintTimings;
  Request.UsesCache = !NoCache;
  Request.CacheFolder = CacheFolder;
  Request.CacheMebibytes = CacheSize;
  Request.Shard = Shard;
  Request.OutputPath = OutputPath;
  Request.DependencyPath = DependencyPath;
  return runCheckCommand(std::move(Request));
}

static int runTraceCommand(int Argc, const char **Argv) {
#ifdef TENSORLIFE_HAS_TRACE_COMMANDS
  return Argv[0] == Run.getName() ? trace::runCommand(Argc, Argv)
                                  : trace::reportCommand(Argc, Argv);
#else
  (void)Argc;
  return static_cast<int>(usageError(
      Twine("this build has no '") + Argv[0] +
      "'; install libdw-dev and nlohmann-json3-dev, and build again"));
#endif
}

/// LLVM's streams would end the program with the status of findings.
static void verifyStreams() {
  outs().flush();
  if (outs().has_error())
    usageError("cannot write to standard output: " + outs().error().message());
  if (outs().has_error() || errs().has_error())
    std::_Exit(static_cast<int>(ExitStatus::Incomplete));
}

/// Makes every failed write an incomplete job, also after --help.
static void watchOutput() {
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  // Streams that are made before the handler is set die after it has run.
  outs().flush();
  errs().flush();
  std::atexit(verifyStreams);
}

int main(int Argc, const char **Argv) {
  // Before LLVM changes the signal handlers that the program would inherit.
  if (Argc > 1 && (Argv[1] == Run.getName() || Argv[1] == ReportRun.getName()))
    return runTraceCommand(Argc - 1, Argv + 1);

  InitLLVM Init(Argc, Argv);
  watchOutput();
  setBugReportMsg("tensorlife crashed. Please report this to its maintainers, "
                  "with the backtrace and the source file.\n");
  initializeCxx();
  return static_cast<int>(run(Argc, Argv));
}
