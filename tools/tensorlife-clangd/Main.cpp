//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The real clangd, with the checks linked in.
///
//===----------------------------------------------------------------------===//

#include "support/Installation.h"
#include "tools/tensorlife-clangd/EditorFindings.h"
#include "tools/tensorlife-tidy/TidyModule.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"

namespace clang::clangd {
int clangdMain(int Argc, char **Argv);
} // namespace clang::clangd

using namespace llvm;
using namespace tensorlife;

int main(int Argc, char **Argv) {
  // clangd prints its own version after this, where editors look for it.
  if (Argc == 2 && StringRef(Argv[1]).ltrim('-') == "version")
    outs() << "tensorlife " TENSORLIFE_VERSION " (LLVM " LLVM_VERSION_STRING
              ")\n";

  // clangd would look for Clang's built-in headers next to this program.
  static_cast<cl::opt<std::string> *>(
      cl::getRegisteredOptions().lookup("resource-dir"))
      ->setInitialValue(clangResourceFolder());

  replaceUnitAnalyser(analyseForEditor);
  return clang::clangd::clangdMain(Argc, Argv);
}
