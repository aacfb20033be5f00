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

using namespace llvm;

namespace tensorlife {

class SplitLaunches::JoiningFile : public vfs::File {
public:
  JoiningFile(std::unique_ptr<vfs::File> Real, SplitLaunches &Owner)
      : Real(std::move(Real)), Owner(Owner) {}

  ErrorOr<vfs::Status> status() override { return Real->status(); }
  ErrorOr<std::string> getName() override { return Real->getName(); }
  std::error_code close() override { return Real->close(); }

  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name,
                                                   int64_t Size,
                                                   bool RequiresNullTerminator,
                                                   bool IsVolatile) override {
    ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer =
        Real->getBuffer(Name, Size, RequiresNullTerminator, IsVolatile);
    // What needs no terminator is no source, but a precompiled header.
    if (!Buffer || !RequiresNullTerminator)
      return Buffer;
    return Owner.join(std::move(*Buffer));
  }

private:
  std::unique_ptr<vfs::File> Real;
  SplitLaunches &Owner;
};

ErrorOr<std::unique_ptr<vfs::File>>
SplitLaunches::openFileForRead(const Twine &Path) {
  ErrorOr<std::unique_ptr<vfs::File>> File =
      ProxyFileSystem::openFileForRead(Path);
  if (!File)
    return File;
  return std::make_unique<JoiningFile>(std::move(*File), *this);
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
