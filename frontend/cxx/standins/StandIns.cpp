//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Learns from a parse's errors which names need a declaration.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/standins/StandIns.h"
#include "frontend/cxx/standins/Macros.h"
#include "frontend/cxx/standins/Uses.h"
#include "matchers/Library.h"
#include "support/Identifiers.h"
#include "clang/AST/Decl.h"
#include "clang/AST/Type.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Tooling/Inclusions/StandardLibrary.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

namespace {

class MissingHeaderSkipper : public PPCallbacks {
public:
  MissingHeaderSkipper(const SourceManager &SM, std::set<std::string> &Missing)
      : SM(SM), Missing(Missing) {}

  void InclusionDirective(SourceLocation Hash, const Token &, StringRef Name,
                          bool, CharSourceRange, OptionalFileEntryRef File,
                          StringRef, StringRef, const clang::Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    if (!File && !SM.isInSystemHeader(Hash))
      Missing.emplace(Name);
  }

private:
  const SourceManager &SM;
  std::set<std::string> &Missing;
};

} // namespace

void tensorlife::skipMissingHeaders(Preprocessor &PP,
                                    std::set<std::string> &Missing) {
  PP.SetSuppressIncludeNotFoundError(true);
  PP.addPPCallbacks(
      std::make_unique<MissingHeaderSkipper>(PP.getSourceManager(), Missing));
}

void StandIns::install(Preprocessor &PP) {
  Errors.clear();
  Sought.clear();
  SoughtAsType.clear();
  skipMissingHeaders(PP, MissingHeaders);
  PP.getDiagnostics().setFatalsAsError(true);
  // The flag 3 makes it a system header, so it counts as a library.
  PP.setPredefines(
      (PP.getPredefines() + "# 1 \"" + StandInFile + "\" 3\n" + Declarations)
          .str());
}

// NOLINTBEGIN(performance-no-int-to-ptr): this is how Clang passes arguments.

/// The namespace that \p Error says lacks a name, unless it names none.
static const NamespaceDecl *namespaceOf(const Diagnostic &Error) {
  for (unsigned Index = 0; Index != Error.getNumArgs(); ++Index)
    if (Error.getArgKind(Index) == DiagnosticsEngine::ak_declcontext)
      return dyn_cast<NamespaceDecl>(
          reinterpret_cast<const DeclContext *>(Error.getRawArg(Index)));
  return nullptr;
}

static const RecordDecl *classOf(const Diagnostic &Error) {
  if (!Error.getNumArgs() ||
      Error.getArgKind(0) != DiagnosticsEngine::ak_qualtype)
    return nullptr;
  return QualType::getFromOpaquePtr(
             reinterpret_cast<void *>(Error.getRawArg(0)))
      ->getAsRecordDecl();
}

// NOLINTEND(performance-no-int-to-ptr)

void StandIns::noteError(const Diagnostic &Error) {
  if (Error.getLocation().isInvalid() || !Error.hasSourceManager())
    return;
  const SourceManager &SM = Error.getSourceManager();
  const SourceLocation At = SM.getFileLoc(Error.getLocation());
  if (SM.isInSystemHeader(At))
    return;
  Errors.push_back(At);

  const SourceLocation Spelt = SM.getSpellingLoc(Error.getLocation());
  if (is_contained<unsigned>({diag::err_unknown_typename,
                              diag::err_expected_type,
                              diag::err_typename_nested_not_found},
                             Error.getID()))
    SoughtAsType.insert(Spelt);
  switch (Error.getID()) {
  case diag::err_undeclared_var_use:
  case diag::err_unknown_typename:
  case diag::err_no_template:
  case diag::err_expected_class_name:
  case diag::err_expected_namespace_name:
  case diag::err_expected_type:
    Sought.emplace_back(Spelt, "");
    break;
  case diag::err_no_member:
  case diag::err_no_member_template:
  case diag::err_typename_nested_not_found:
    if (const NamespaceDecl *In = namespaceOf(Error);
        In && !isStandIn(In->getFirstDecl()))
      Sought.emplace_back(Spelt, In->getQualifiedNameAsString());
    break;
  case diag::err_incomplete_member_access:
  case diag::err_typecheck_decl_incomplete_type:
  case diag::err_incomplete_nested_name_spec:
    // The user's code declares a class that a missing header defines.
    if (const RecordDecl *Class = classOf(Error);
        Class && !isLibrary(Class) &&
        Class->getDeclContext()->isFileContext()) {
      const auto *In = dyn_cast<NamespaceDecl>(Class->getDeclContext());
      Incomplete.emplace(nameOf(Class),
                         In ? In->getQualifiedNameAsString() : "");
    }
    break;
  case diag::err_template_instantiate_undefined:
    // The streams are declared in one header, and defined in others.
    StandardHeaders.insert({"<fstream>", "<iostream>", "<sstream>"});
    break;
  default:
    break;
  }
}

/// A missing header may have included the standard one that declares \p Name.
static std::optional<StringRef>
standardHeaderOf(StringRef Name, const std::string &Namespace, bool OpensStd) {
  using tooling::stdlib::Symbol;
  const std::optional<Symbol> Found =
      Symbol::named(!Namespace.empty() ? Namespace + "::"
                    : OpensStd         ? "std::"
                                       : "",
                    Name);
  if (Found && Found->header())
    return Found->header()->name();
  return std::nullopt;
}

bool StandIns::learn(Preprocessor &PP, ArrayRef<FileID> Files) {
  if (Errors.empty())
    return false;
  const SourceManager &SM = PP.getSourceManager();
  const Words Text(PP, Files);
  Uses Seen(Text, Types);

  auto LineOf = [&](SourceLocation At) {
    return std::pair(SM.getFileID(At), SM.getSpellingLineNumber(At));
  };
  std::set<std::pair<FileID, unsigned>> BadLines;
  for (const SourceLocation At : Errors)
    BadLines.insert(LineOf(At));
  const std::map<SourceLocation, std::string> SoughtAt(Sought.begin(),
                                                       Sought.end());
  bool OpensStd = false;
  for (size_t Index = 0; Index < Text.size(); ++Index) {
    const Word &W = Text[Index];
    if (!W.isName() || W.IsMacro)
      continue;
    if (W.isInCapitals() && !Seen.declaresScope(W.Text) &&
        BadLines.count(LineOf(W.At)))
      if (const std::optional<StringRef> Body = standInMacro(Text, Index)) {
        Macros.emplace(W.Text, *Body);
        // What Clang made of the arguments means nothing.
        if (Body->starts_with("("))
          Index = Text.afterParentheses(Index + 1) - 1;
        continue;
      }
    if (SoughtAsType.count(W.At))
      Types.insert(W.Text);
    OpensStd |= W.Text == "std" && Text[Index - 1].is(tok::kw_namespace);
    // A name is also unknown if the user's own declaration of it failed.
    const auto In = SoughtAt.find(W.At);
    if (In == SoughtAt.end() || Seen.declaresScope(W.Text) ||
        (!Text[Index + 1].is(tok::coloncolon) && Seen.declaresValue(W.Text)))
      continue;
    if (const std::optional<StringRef> Header =
            standardHeaderOf(W.Text, In->second, OpensStd);
        Header && !Included.count(*Header))
      StandardHeaders.insert(*Header);
    else if (StringRef(In->second).split("::").first != "std")
      Unknowns.emplace(W.Text, In->second);
  }
  for (const Unknown &Class : Incomplete)
    if (!Seen.declaresScope(Class.first)) {
      Unknowns.insert(Class);
      Types.insert(Class.first);
    }
  const size_t Known =
      Unknowns.size() + Macros.size() + Types.size() + StandardHeaders.size();
  if (std::exchange(Learnt, Known) == Known)
    return false;

  for (const auto &[Name, In] : Unknowns)
    if (!Macros.count(Name))
      Seen.addUnknown(Name, In);
  Declarations.clear();
  raw_string_ostream OS(Declarations);
  for (const StringRef Header : Included = StandardHeaders)
    OS << "#if __has_include(" << Header << ")\n#include " << Header
       << "\n#endif\n";
  Seen.declare(OS);
  for (const auto &[Name, Body] : Macros)
    OS << "#define " << Name << Body << '\n';
  Roots = Seen.roots();
  return true;
}

std::vector<std::string> StandIns::headersFor(StringRef Code) const {
  // A library's namespace, or its macros' prefix, is mostly part of its path.
  std::set<std::string> Libraries;
  forEachWord(Code, [&](StringRef Name) {
    if (const auto Root = Roots.find(Name); Root != Roots.end())
      Libraries.emplace(StringRef(Root->second).split('_').first);
  });
  std::vector<std::string> Found;
  copy_if(MissingHeaders, std::back_inserter(Found), [&](StringRef Header) {
    return any_of(Libraries, [&](StringRef Library) {
      return Library.size() > 1 && Header.contains_insensitive(Library);
    });
  });
  if (Found.empty())
    append_range(Found, MissingHeaders);
  return Found;
}
