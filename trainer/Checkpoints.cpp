//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A part is a line with a checksum, a line of settings, and the state.
/// libtorch would load most damaged archives without a word.
///
//===----------------------------------------------------------------------===//

#include "Checkpoints.h"
#include "Files.h"
#include <c10/util/hash.h>
#include <filesystem>

namespace fs = std::filesystem;

namespace trainer {

static std::string checksumLine(const std::string &Bytes) {
  return c10::sha1(Bytes).str() + '\n';
}

static std::string nameOf(int64_t Step) {
  return "step-" + std::to_string(Step);
}

Checkpoints::Checkpoints(std::string Folder, const Stage &Own,
                         std::string Settings)
    : Folder(std::move(Folder)), Part("/stage-" + std::to_string(Own.Index)),
      Settings(std::move(Settings)) {
  std::error_code Cause;
  fs::create_directories(this->Folder, Cause);
  if (Cause)
    throw std::system_error(Cause, "cannot create '" + this->Folder + "'");
}

std::optional<std::string> Checkpoints::readNewest() const {
  int64_t Newest = 0;
  for (const fs::directory_entry &Entry : fs::directory_iterator(Folder)) {
    const std::string Name = Entry.path().filename();
    const int64_t Step =
        std::strtoll(Name.c_str() + Name.find('-') + 1, nullptr, 10);
    if (Name == nameOf(Step))
      Newest = std::max(Newest, Step);
  }
  if (!Newest)
    return std::nullopt;

  const std::string Path = Folder + '/' + nameOf(Newest);
  const std::string Bytes = readFile(Path + Part);
  const std::string Body = Bytes.substr(Bytes.find('\n') + 1);
  if (Body.empty() || Bytes != checksumLine(Body) + Body)
    throw std::runtime_error("'" + Path + Part + "' is damaged; move '" + Path +
                             "' away to resume from the one before");
  const std::string Saved = Body.substr(0, Body.find('\n'));
  if (Saved != Settings)
    throw std::runtime_error("'" + Path + "' is from a run with " + Saved +
                             ", but this one has " + Settings);
  return Body.substr(Saved.size() + 1);
}

void Checkpoints::write(const std::string &State) const {
  const std::string Body = Settings + '\n' + State;
  fs::create_directories(Folder + "/partial");
  writeFile(Folder + "/partial" + Part, checksumLine(Body) + Body);
}

void Checkpoints::publish(int64_t Step) const {
  syncFolder(Folder + "/partial");
  fs::rename(Folder + "/partial", Folder + '/' + nameOf(Step));
  syncFolder(Folder);
}

} // namespace trainer
