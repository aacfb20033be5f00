//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A project that has files open in the editor, on its way through the steps
/// of 'tensorlife check'.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_OPENPROJECT_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_OPENPROJECT_H

#include "project/Extraction.h"
#include "tools/tensorlife/server/Diagnostics.h"

namespace tensorlife::server {

/// The folder of the project that holds the file at the real \p Path, or else
/// \p Path. \p Workspace has the real paths of the editor's folders.
std::string rootFor(llvm::StringRef Path,
                    llvm::ArrayRef<std::string> Workspace);

/// Brings the stand-in of \p D up to date.
void catchUp(Document &D);

class OpenProject {
public:
  OpenProject(std::string Root, ConfigurationFlags Flags,
              ExtractionOptions Limits)
      : Root(std::move(Root)), Flags(std::move(Flags)), Limits(Limits) {}

  /// Reads the configuration and the files, with the stand-ins of \p Open in
  /// the place of theirs, and parses those that changed since the last call.
  llvm::Error refresh(Documents Open);

  /// Returns what there is to say of each file of the last \c refresh.
  std::vector<Verdict> check(Documents Open);

  /// Whether \c check takes long enough to be felt.
  bool isLarge();

private:
  llvm::StringRef textOf(const ProjectFile &File);
  void reuseUnits(Project &Earlier);

  std::string Root;
  ConfigurationFlags Flags;
  ExtractionOptions Limits;
  /// The trees stay in memory, and a buffer's are worth nothing to other runs.
  Cache NoCache;
  std::optional<Configuration> Config;
  std::optional<Disk> Files;
  std::optional<Project> Current;
};

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_OPENPROJECT_H
