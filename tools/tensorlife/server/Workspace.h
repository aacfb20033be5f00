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
/// diagnostics. An edit ends the analysis that it makes useless. In a large
/// project, a preview of the edited file comes first.
class Workspace {
public:
  Workspace(ConfigurationFlags Flags, ExtractionOptions Limits)
      : Flags(std::move(Flags)), Limits(Limits) {}

  void addFolder(llvm::StringRef Uri);
  void removeFolder(llvm::StringRef Uri);

  void open(llvm::StringRef Uri, int64_t Version, llvm::StringRef Text);
  void change(llvm::StringRef Uri, int64_t Version, llvm::StringRef Text);
  void close(llvm::StringRef Uri);
  /// Notes that a source or a configuration changed on the disk.
  void changeOnDisk(llvm::StringRef Uri);
  /// Has the disk read again, unless an analysis is about to or just did.
  void lookAgain();

  /// The quick fixes of a document, or null until it has been analysed.
  const llvm::json::Array *actionsOf(llvm::StringRef Uri) const;

  /// Waits for the editor's next input, or for a step of the analysis, which it
  /// takes. Returns whether there is input.
  bool waitForInput();

private:
  using Clock = std::chrono::steady_clock;
  using Completion = std::function<void(llvm::Expected<llvm::json::Array>)>;

  struct ProjectState {
    ProjectState(std::string Root, ConfigurationFlags Flags,
                 ExtractionOptions Limits)
        : Sources(std::move(Root), std::move(Flags), Limits) {}

    OpenProject Sources;
    bool IsStale = true;
    Clock::duration LastCost{};
  };

  std::vector<Document *> documentsOf(llvm::StringRef Root);
  void invalidate(const std::string &Root);
  void assignRoots();
  llvm::json::Array diagnosticsAlone(Document &D) const;
  void startPreview(Document &D);
  void startAnalysis(const std::string &Root);
  void start(const std::string &Root,
             llvm::function_ref<llvm::json::Array()> Work, Completion Done);
  void finish();
  void publish(const std::string &Root,
               llvm::Expected<llvm::json::Array> Results);

  ConfigurationFlags Flags;
  ExtractionOptions Limits;
  std::vector<std::string> Folders;
  std::map<std::string, Document, std::less<>> ByUri;
  std::map<std::string, ProjectState> ByRoot;

  Clock::time_point LastChange;
  std::unique_ptr<Background> Running;
  std::string RunningRoot;
  Completion WhenDone;
};

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_WORKSPACE_H
