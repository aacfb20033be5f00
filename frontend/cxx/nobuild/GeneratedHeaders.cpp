//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each template is an include folder in memory, with its header at any depth.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/nobuild/GeneratedHeaders.h"
#include "support/Digest.h"
#include "support/Identifiers.h"
#include "support/SourceNames.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral Separator = "/<header>";

StringRef tensorlife::headerMadeFrom(StringRef Path) {
  const StringRef Header = sys::path::stem(Path);
  return hasExtension(Path, {".in", ".cmake", ".cmakein", ".meson"}) &&
                 isCxxHeader(Header)
             ? Header
             : StringRef();
}

std::string tensorlife::flagToGenerate(StringRef Template,
                                       ArrayRef<std::string> Switches) {
  // A header that is stored precompiled must not serve other variables.
  return ("-idirafter" + GeneratedRoot + Template + Separator +
          Digest::of(join(Switches, "\n")).hex())
      .str();
}

namespace {

class GeneratedHeaders : public vfs::ProxyFileSystem {
public:
  GeneratedHeaders(IntrusiveRefCntPtr<vfs::FileSystem> Files,
                   ArrayRef<std::string> Switches)
      : ProxyFileSystem(std::move(Files)) {
    for (StringRef Switch : Switches)
      if (Switch.consume_front("@"))
        Variables[Switch.split('=').first] = Switch.split('=').second;
  }

  ErrorOr<vfs::Status> status(const Twine &Path) override {
    return generate(Path.str()) ? Made.status(Path)
                                : ProxyFileSystem::status(Path);
  }
  ErrorOr<std::unique_ptr<vfs::File>>
  openFileForRead(const Twine &Path) override {
    return generate(Path.str()) ? Made.openFileForRead(Path)
                                : ProxyFileSystem::openFileForRead(Path);
  }

private:
  bool generate(StringRef Path);
  std::string substitute(StringRef Text) const;
  std::string expand(StringRef Template) const;

  StringMap<std::string> Variables;
  vfs::InMemoryFileSystem Made;
};

} // namespace

/// Replaces `@NAME@` and `${NAME}`. One that is off or unknown becomes 0.
std::string GeneratedHeaders::substitute(StringRef Text) const {
  std::string Result;
  while (!Text.empty()) {
    StringRef Rest = Text;
    const StringRef Close = Rest.consume_front("@")    ? "@"
                            : Rest.consume_front("${") ? "}"
                                                       : "";
    const StringRef Name = Rest.take_while(isWordCharacter);
    Rest = Rest.drop_front(Name.size());
    if (!Close.empty() && !Name.empty() && Rest.consume_front(Close)) {
      Result += Variables.contains(Name) ? Variables.at(Name) : "0";
      Text = Rest;
    } else {
      Result += Text.front();
      Text = Text.drop_front();
    }
  }
  return Result;
}

std::string GeneratedHeaders::expand(StringRef Template) const {
  std::string Result;
  for (const StringRef Line : split(Template, '\n')) {
    StringRef Rest = Line.ltrim();
    Rest = Rest.consume_front("#") ? Rest.ltrim() : StringRef();
    const StringRef Directive = Rest.take_while(isWordCharacter);
    Rest = Rest.drop_front(Directive.size()).ltrim();
    const StringRef Name = Rest.take_while(isWordCharacter);
    if (Directive == "cmakedefine01")
      Result +=
          ("#define " + Name + (Variables.contains(Name) ? " 1" : " 0")).str();
    else if (Directive != "cmakedefine" && Directive != "mesondefine")
      Result += substitute(Line);
    else if (Variables.contains(Name))
      Result += "#define " + substitute(Rest);
    Result += '\n';
  }
  return Result;
}

/// Returns whether \p Path is one of ours, which then exists if it should.
bool GeneratedHeaders::generate(StringRef Path) {
  if (!Path.starts_with(GeneratedRoot))
    return false;
  const StringRef Template =
      Path.drop_front(GeneratedRoot.size()).split(Separator).first;
  if (sys::path::filename(Path) != headerMadeFrom(Template)) {
    // Clang asks for a header's folder first. A name with no dot may be one.
    if (!sys::path::has_extension(Path))
      Made.addFile(Path + "/.folder", 0, MemoryBuffer::getMemBuffer(""));
  } else if (const auto Text = getUnderlyingFS().getBufferForFile(Template)) {
    Made.addFile(Path, 0,
                 MemoryBuffer::getMemBufferCopy(expand((*Text)->getBuffer())));
  }
  return true;
}

IntrusiveRefCntPtr<vfs::FileSystem>
tensorlife::withGeneratedHeaders(IntrusiveRefCntPtr<vfs::FileSystem> Files,
                                 ArrayRef<std::string> Switches) {
  return makeIntrusiveRefCnt<GeneratedHeaders>(std::move(Files), Switches);
}
