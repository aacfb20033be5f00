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
  invalidate(Found->second.Root);
}

void Workspace::close(StringRef Uri) {
  const auto Found = ByUri.find(Uri);
  if (Found == ByUri.end())
    return;
  const std::string Root = Found->second.Root;
  ByUri.erase(Found);
  Actions.erase(Uri.str());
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
  ProjectState &State = ByRoot.try_emplace(Root, Flags, Limits).first->second;
  State.IsStale = true;
  // The longer an analysis takes, the more a false start wastes.
  Due = Clock::now() +
        std::clamp<Clock::duration>(State.LastCost / 10, 5ms, 200ms);
}

void Workspace::invalidateAll() {
  // A file that was saved for the first time may have made its folder.
  assignRoots();
  for (const std::string &Root : make_first_range(ByRoot))
    invalidate(Root);
}

const json::Array *Workspace::actionsOf(StringRef Uri) const {
  static const json::Array None;
  const auto Found = ByUri.find(Uri);
  if (Found == ByUri.end())
    return &None;
  return ByRoot.at(Found->second.Root).IsStale ? nullptr
                                               : &Actions.find(Uri)->second;
}

void Workspace::start(const std::string &Root) {
  const std::vector<Document *> Open = documentsOf(Root);
  OpenProject &Sources = ByRoot.at(Root).Sources;
  if (Error E = Sources.refresh(Open))
    return fail(Root, std::move(E));
  auto Work = [&] {
    std::string Text;
    raw_string_ostream(Text)
        << json::Value(describe(Open, Sources.check(Open)));
    return Text;
  };
  RunningRoot = Root;
  Started = Clock::now();
  if (Error E = Background::start(Work).moveInto(Running))
    fail(Root, std::move(E));
}

void Workspace::finish() {
  ByRoot.at(RunningRoot).LastCost = Clock::now() - Started;
  if (std::optional<json::Value> Results =
          expectedToOptional(json::parse(Running->output())))
    publish(RunningRoot, std::move(*Results->getAsArray()));
  else
    fail(RunningRoot,
         createStringError("the analysis crashed; please report this to "
                           "tensorlife's maintainers"));
  Running.reset();
}

void Workspace::fail(const std::string &Root, Error Cause) {
  const std::vector<Document *> Open = documentsOf(Root);
  const Verdict Failure{toString(std::move(Cause)), {}};
  publish(Root, describe(Open, std::vector(Open.size(), Failure)));
}

void Workspace::publish(const std::string &Root, json::Array Results) {
  ByRoot.at(Root).IsStale = false;
  for (auto [D, Result] : zip_equal(documentsOf(Root), Results)) {
    json::Object &Parts = *Result.getAsObject();
    Actions[D->Uri] = std::move(*Parts.getArray("actions"));
    publishDiagnostics(D->Uri, D->Version, std::move(Parts["diagnostics"]));
  }
}

bool Workspace::waitForInput() {
  const auto Stale =
      find_if(ByRoot, [](const auto &Entry) { return Entry.second.IsStale; });
  const bool IsPending = !Running && Stale != ByRoot.end();
  const auto Pause = std::chrono::ceil<std::chrono::milliseconds>(
      std::max(Due - Clock::now(), Clock::duration()));
  pollfd Sources[] = {{STDIN_FILENO, POLLIN, 0},
                      {Running ? Running->descriptor() : -1, POLLIN, 0}};
  const int Ready =
      poll(Sources, std::size(Sources), IsPending ? Pause.count() : -1);
  if (Ready > 0 && Sources[0].revents)
    return true;
  if (Ready > 0 && !Running->receive())
    finish();
  else if (Ready == 0)
    start(Stale->first);
  return false;
}

} // namespace tensorlife::server
