//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The editor's open files, and when their projects are analysed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_WORKSPACE_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_WORKSPACE_H

#include "tools/tensorlife/server/Background.h"
#include "tools/tensorlife/server/OpenProject.h"
#include <chrono>
#include <map>

namespace tensorlife::server {

/// Runs one analysis at a time, once the edits pause, and publishes its
/// diagnostics. An edit ends the analysis that it makes useless.
class Workspace {
public:
  Workspace(ConfigurationFlags Flags, ExtractionOptions Limits)
      : Flags(std::move(Flags)), Limits(Limits) {}

  void addFolder(llvm::StringRef Uri);
  void removeFolder(llvm::StringRef Uri);

  void open(llvm::StringRef Uri, int64_t Version, llvm::StringRef Text);
  void change(llvm::StringRef Uri, int64_t Version, llvm::StringRef Text);
  void close(llvm::StringRef Uri);
  /// Notes that a file or a configuration may have changed on the disk.
  void invalidateAll();

  /// The quick fixes of a document, or null until it has been analysed.
  const llvm::json::Array *actionsOf(llvm::StringRef Uri) const;

  /// Waits for the editor's next input, or for a step of the analysis, which it
  /// takes. Returns whether there is input.
  bool waitForInput();

private:
  using Clock = std::chrono::steady_clock;

  struct ProjectState {
    ProjectState(ConfigurationFlags Flags, ExtractionOptions Limits)
        : Sources(std::move(Flags), Limits) {}

    OpenProject Sources;
    bool IsStale = true;
    Clock::duration LastCost{};
  };

  std::vector<Document *> documentsOf(llvm::StringRef Root);
  void invalidate(const std::string &Root);
  void assignRoots();
  void start(const std::string &Root);
  void finish();
  void fail(const std::string &Root, llvm::Error Cause);
  void publish(const std::string &Root, llvm::json::Array Results);

  ConfigurationFlags Flags;
  ExtractionOptions Limits;
  std::vector<std::string> Folders;
  std::map<std::string, Document, std::less<>> ByUri;
  std::map<std::string, llvm::json::Array, std::less<>> Actions;
  std::map<std::string, ProjectState> ByRoot;

  /// No analysis starts before this, so that a burst of edits gets only one.
  Clock::time_point Due;
  std::unique_ptr<Background> Running;
  std::string RunningRoot;
  Clock::time_point Started;
};

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_WORKSPACE_H
