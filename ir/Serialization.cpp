//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes each field as a LEB128 number, and each list and string after its
/// length.
///
//===----------------------------------------------------------------------===//

#include "ir/Serialization.h"
#include "ir/Fields.h"
#include "support/Record.h"

using namespace llvm;

namespace tensorlife {

std::string writeFacts(const Program &P) {
  std::vector<std::string> Paths, Selectors;
  for (const SourceFile &File : P.Files)
    Paths.push_back(File.Path);
  for (const SelectorName &Name : P.selectors())
    Selectors.push_back(Name.Text);
  RecordWriter Writer;
  Writer.write(Paths, Selectors);
  forEachFact(P, Writer);
  return std::move(Writer.Bytes);
}

Expected<Program> readFacts(StringRef Bytes) {
  RecordReader Reader(Bytes);
  std::vector<std::string> Paths, Selectors;
  Reader.read(Paths, Selectors);
  Program P;
  for (std::string &Path : Paths)
    P.Files.add({std::move(Path), {}});
  for (const std::string &Name : Selectors)
    P.field(Name);
  forEachFact(P, Reader);
  if (!Reader.isComplete())
    return createStringError("the facts are truncated or damaged");
  return P;
}

} // namespace tensorlife
