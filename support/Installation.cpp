//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the installation from the path of the running program.
///
//===----------------------------------------------------------------------===//

#include "support/Installation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

std::string tensorlife::sharedFile(const Twine &Name) {
  static int Anchor;
  const std::string Program = sys::fs::getMainExecutable("tensorlife", &Anchor);
  return (sys::path::parent_path(sys::path::parent_path(Program)) +
          "/share/tensorlife/" + Name)
      .str();
}

std::string tensorlife::clangResourceFolder() {
  std::string Own = sharedFile("clang");
  return sys::fs::is_directory(Own) ? Own : TENSORLIFE_CLANG_RESOURCE_DIR;
}
