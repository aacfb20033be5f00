//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which checks run on a file, and with what options.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_CONFIGURATION_H
#define TENSORLIFE_PROJECT_CONFIGURATION_H

#include "clang-tidy/ClangTidyOptions.h"
#include "ir/Weight.h"
#include "matchers/Vocabulary.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>
#include <vector>

namespace tensorlife {

struct ToolSetting;

/// Returns the globs of a configuration that bear on our checks. Most lists
/// start with "-*", which counts only if the list then picks among ours.
std::string relevantGlobs(llvm::StringRef List);

/// The command-line flags that take part in the configuration.
struct ConfigurationFlags {
  std::string Checks;
  std::string Config;
  std::string ConfigFile;
  std::optional<std::string> HeaderFilter;
  std::vector<std::string> ExtraArgs;
  std::optional<std::string> MinWeight = std::nullopt;
};

/// What holds for the files of one folder.
struct FileSettings {
  /// Its \c ExtraArgs and \c ExtraArgsBefore are always set.
  clang::tidy::ClangTidyOptions Tidy;
  std::vector<std::string> Checks; ///< Those that are enabled, sorted.
  Vocabulary Words;
  Weight MinWeight = DefaultMinWeight;
  std::vector<std::string> Origins; ///< The files that these came from.
};

/// Works out the clang-tidy options for each source file.
///
/// It reads what clang-tidy reads, and differs in two ways. A mistake is an
/// error where clang-tidy would carry on with its defaults. And the checks stay
/// on under a configuration that was written for other modules.
///
/// The nearest [tool.tensorlife] of a pyproject.toml comes on top of that.
class Configuration {
public:
  static llvm::Expected<Configuration> create(ConfigurationFlags Flags);

  /// Returns the settings for the absolute path \p File.
  llvm::Expected<const FileSettings &> forFile(llvm::StringRef File);

private:
  using Options = clang::tidy::ClangTidyOptions;

  explicit Configuration(ConfigurationFlags Flags);

  llvm::Expected<Options> parse(llvm::StringRef Text,
                                llvm::StringRef Origin) const;
  llvm::Expected<Options> read(llvm::StringRef Path) const;
  llvm::Expected<Options> readLayers(llvm::StringRef File,
                                     std::vector<std::string> &Origins) const;
  llvm::Error applySetting(const ToolSetting &Setting, llvm::StringRef Origin,
                           Options &To) const;
  llvm::Expected<const std::optional<Options> &>
  readTable(llvm::StringRef Path);
  llvm::Expected<Options> findTable(llvm::StringRef File,
                                    std::vector<std::string> &Origins);
  llvm::Error verifyGlob(llvm::StringRef Glob, llvm::StringRef Origin) const;

  ConfigurationFlags Flags;
  /// What --config or --config-file gave.
  std::optional<Options> Explicit;
  std::vector<std::string> KnownChecks;
  llvm::StringMap<FileSettings> ByFolder;
  /// What each TOML file that was read says to us, if anything.
  llvm::StringMap<std::optional<Options>> Tables;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_CONFIGURATION_H
