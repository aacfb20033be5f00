//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Starts, ends and publishes the analyses.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/Workspace.h"
#include "support/SourceNames.h"
#include "support/SourceTexts.h"
#include "tools/tensorlife/server/Connection.h"
#include "llvm/Support/FileSystem.h"
#include <poll.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace tensorlife::server {

static void publishDiagnostics(StringRef Uri, std::optional<int64_t> Version,
                               json::Value Diagnostics) {
  json::Object Params{{"uri", Uri}, {"diagnostics", std::move(Diagnostics)}};
  if (Version)
    Params["version"] = *Version;
  send("textDocument/publishDiagnostics", std::move(Params));
}

/// Resolves the links on the way to a file that may not exist yet.
static std::string realPathOfBuffer(StringRef Path) {
  if (Path.size() <= 1 || sys::fs::exists(Path))
    return realPath(Path);
  SmallString<256> Result(realPathOfBuffer(sys::path::parent_path(Path)));
  sys::path::append(Result, sys::path::filename(Path));
  return std::string(Result);
}

void Workspace::addFolder(StringRef Uri) {
  Folders.push_back(realPath(pathOfUri(Uri)));
  assignRoots();
}

void Workspace::removeFolder(StringRef Uri) {
  erase(Folders, realPath(pathOfUri(Uri)));
  assignRoots();
}

void Workspace::assignRoots() {
  for (Document &D : make_second_range(ByUri))
    if (std::string Root = rootFor(D.Path, Folders); Root != D.Root) {
      invalidate(std::exchange(D.Root, std::move(Root)));
      invalidate(D.Root);
    }
}

void Workspace::open(StringRef Uri, int64_t Version, StringRef Text) {
  const std::string Path = realPathOfBuffer(pathOfUri(Uri));
  if (!isPythonFile(Path))
    return publishDiagnostics(Uri, Version, json::Array());
  Document &D = ByUri[Uri.str()];
  D.Uri = Uri;
  D.Path = Path;
  if (D.Root.empty())
    D.Root = rootFor(Path, Folders);
  D.Analysed = StandIn(sys::fs::exists(Path) ? SourceTexts().textOf(Path).str()
                                             : Text.str());
  change(Uri, Version, Text);
}

void Workspace::change(StringRef Uri, int64_t Version, StringRef Text) {
  const auto Found = ByUri.find(Uri);
  if (Found == ByUri.end())
    return;
  Found->second.Version = Version;
  Found->second.Text = Text;
  Found->second.NeedsPreview = Found->second.Meanwhile.has_value();
  invalidate(Found->second.Root);
}

void Workspace::close(StringRef Uri) {
  const auto Found = ByUri.find(Uri);
  if (Found == ByUri.end())
    return;
  const std::string Root = Found->second.Root;
  ByUri.erase(Found);
  publishDiagnostics(Uri, std::nullopt, json::Array());
  invalidate(Root);
}

std::vector<Document *> Workspace::documentsOf(StringRef Root) {
  std::vector<Document *> Open;
  for (Document &D : make_second_range(ByUri))
    if (D.Root == Root)
      Open.push_back(&D);
  return Open;
}

void Workspace::invalidate(const std::string &Root) {
  if (RunningRoot == Root)
    Running.reset();
  if (documentsOf(Root).empty()) {
    ByRoot.erase(Root);
    return;
  }
  ByRoot.try_emplace(Root, Root, Flags, Limits).first->second.IsStale = true;
  LastChange = Clock::now();
}

void Workspace::changeOnDisk(StringRef Uri) {
  // A file that was saved for the first time may have made its folder.
  if (ByUri.count(Uri))
    return assignRoots();
  for (const std::string &Root : make_first_range(ByRoot))
    invalidate(Root);
}

void Workspace::lookAgain() {
  assignRoots();
  for (const auto &[Root, State] : ByRoot)
    if (!State.IsStale)
      invalidate(Root);
}

const json::Array *Workspace::actionsOf(StringRef Uri) const {
  static const json::Array None;
  const auto Found = ByUri.find(Uri);
  if (Found == ByUri.end())
    return &None;
  return ByRoot.at(Found->second.Root).IsStale ? nullptr
                                               : &Found->second.Actions;
}

void Workspace::start(const std::string &Root, function_ref<json::Array()> Work,
                      Completion Done) {
  auto Encode = [&] {
    std::string Text;
    raw_string_ostream(Text) << json::Value(Work());
    return Text;
  };
  if (Error E = Background::start(Encode).moveInto(Running))
    return Done(std::move(E));
  RunningRoot = Root;
  WhenDone = std::move(Done);
}

void Workspace::finish() {
  if (std::optional<json::Value> Results =
          expectedToOptional(json::parse(Running->output())))
    WhenDone(std::move(*Results->getAsArray()));
  else
    WhenDone(createStringError("the analysis crashed; please report this to "
                               "tensorlife's maintainers"));
  Running.reset();
}

static json::Array describeFailure(Documents Open, Error Cause) {
  const Verdict Failure{toString(std::move(Cause)), {}};
  return describe(Open, std::vector(Open.size(), Failure));
}

json::Array Workspace::diagnosticsAlone(Document &D) const {
  ExtractionOptions Quiet = Limits;
  Quiet.IsVerbose = false;
  OpenProject Alone(D.Path, Flags, Quiet);
  const std::vector<Document *> Open{&D};
  Error E = Alone.refresh(Open);
  json::Array Results = E ? describeFailure(Open, std::move(E))
                          : describe(Open, Alone.check(Open));
  return std::move(*Results[0].getAsObject()->getArray("diagnostics"));
}

void Workspace::startPreview(Document &D) {
  catchUp(D);
  start(
      D.Root, [&] { return diagnosticsAlone(D); },
      [&D](Expected<json::Array> Alone) {
        D.NeedsPreview = false;
        // The project's analysis is next, and will say what went wrong.
        if (!errorToBool(Alone.takeError()))
          publishDiagnostics(
              D.Uri, D.Version,
              D.Meanwhile->correct(std::move(*Alone), D.Uri, D.Text));
      });
}

void Workspace::startAnalysis(const std::string &Root) {
  const std::vector<Document *> Open = documentsOf(Root);
  for (Document *D : Open)
    catchUp(*D);
  OpenProject &Sources = ByRoot.at(Root).Sources;
  if (Error E = Sources.refresh(Open))
    return publish(Root, std::move(E));
  auto Work = [&] {
    json::Array Results = describe(Open, Sources.check(Open));
    if (Sources.isLarge())
      for (auto [D, Result] : zip_equal(Open, Results))
        (*Result.getAsObject())["alone"] = diagnosticsAlone(*D);
    return Results;
  };
  start(Root, Work,
        [this, Root, Started = Clock::now()](Expected<json::Array> Results) {
          ByRoot.at(Root).LastCost = Clock::now() - Started;
          publish(Root, std::move(Results));
        });
}

void Workspace::publish(const std::string &Root,
                        Expected<json::Array> Results) {
  ByRoot.at(Root).IsStale = false;
  const std::vector<Document *> Open = documentsOf(Root);
  json::Array All = Results ? std::move(*Results)
                            : describeFailure(Open, Results.takeError());
  for (auto [D, Result] : zip_equal(Open, All)) {
    json::Object &Parts = *Result.getAsObject();
    D->Actions = std::move(*Parts.getArray("actions"));
    D->Meanwhile.reset();
    if (const json::Array *Alone = Parts.getArray("alone"))
      D->Meanwhile.emplace(D->Text, *Parts.getArray("diagnostics"), *Alone);
    publishDiagnostics(D->Uri, D->Version, std::move(Parts["diagnostics"]));
  }
}

bool Workspace::waitForInput() {
  const auto Edited = find_if(
      ByUri, [](const auto &Entry) { return Entry.second.NeedsPreview; });
  const auto Stale =
      find_if(ByRoot, [](const auto &Entry) { return Entry.second.IsStale; });
  int Timeout = -1;
  if (!Running && Stale != ByRoot.end()) {
    // The longer an analysis takes, the more a false start wastes.
    const Clock::duration Pause = std::clamp<Clock::duration>(
        Edited == ByUri.end() ? Stale->second.LastCost / 10 : 0ms, 5ms, 300ms);
    Timeout =
        std::chrono::ceil<std::chrono::milliseconds>(
            std::max(LastChange + Pause - Clock::now(), Clock::duration()))
            .count();
  }

  pollfd Sources[] = {{STDIN_FILENO, POLLIN, 0},
                      {Running ? Running->descriptor() : -1, POLLIN, 0}};
  const int Ready = poll(Sources, std::size(Sources), Timeout);
  if (Ready > 0 && Sources[0].revents)
    return true;
  if (Ready > 0 && !Running->receive())
    finish();
  else if (Ready == 0 && Edited != ByUri.end())
    startPreview(Edited->second);
  else if (Ready == 0)
    startAnalysis(Stale->first);
  return false;
}

} // namespace tensorlife::server
