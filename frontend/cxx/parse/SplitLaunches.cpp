//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lets Clang read the kernel launches that a formatter has taken apart.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/SplitLaunches.h"
#include "frontend/cxx/parse/FilteredFile.h"

using namespace llvm;

namespace tensorlife {

ErrorOr<std::unique_ptr<vfs::File>>
SplitLaunches::openFileForRead(const Twine &Path) {
  ErrorOr<std::unique_ptr<vfs::File>> File =
      ProxyFileSystem::openFileForRead(Path);
  if (!File)
    return File;
  return std::make_unique<FilteredFile>(
      std::move(*File), [this](FilteredFile::Text Read, bool IsSource) {
        if (Read && IsSource)
          *Read = join(std::move(*Read));
        return Read;
      });
}

std::unique_ptr<MemoryBuffer>
SplitLaunches::join(std::unique_ptr<MemoryBuffer> Buffer) {
  const StringRef Text = Buffer->getBuffer();
  std::string Joined;
  for (const StringRef Split : {"<< <", "< < <", ">> >", "> > >"})
    for (size_t At = Text.find(Split); At != StringRef::npos;
         At = Text.find(Split, At + Split.size())) {
      // Closing brackets mean the same when joined, even those of templates.
      if (Text.take_front(At).rtrim().ends_with("operator") ||
          (Split[0] == '>' &&
           !Text.drop_front(At + Split.size()).ltrim().starts_with("(")))
        continue;
      if (Joined.empty())
        Joined = Text;
      Joined.replace(At, Split.size(), Split.size(), ' ');
      Joined.replace(At, 3, 3, Split[0]);
    }
  if (Joined.empty())
    return Buffer;
  Originals[Digest::of(Joined)] = Digest::of(Text);
  return MemoryBuffer::getMemBufferCopy(Joined, Buffer->getBufferIdentifier());
}

void SplitLaunches::restoreDigests(UnitFacts &Unit) const {
  for (UnitSource &Source : Unit.Sources)
    if (const auto Known = Originals.find(Source.Content);
        Known != Originals.end())
      Source.Content = Known->second;
}

} // namespace tensorlife
