//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks addresses up in ELF symbols and DWARF.
///
/// libdw's own look-ups need .debug_aranges, which Clang leaves out, and miss
/// the functions that Clang nests in namespaces. So the ranges are indexed
/// here.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Binary.h"
#include "tools/trace/Support.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <filesystem>
#include <gelf.h>
#include <map>
#include <optional>
#include <unistd.h>

using namespace tensorlife::trace;

namespace {

template <typename Value> class RangeIndex {
public:
  void add(uint64_t Begin, uint64_t End, Value Mapped) {
    // Code that the linker dropped has its ranges moved to zero.
    if (Begin && Begin < End)
      Entries.push_back({Begin, End, Mapped});
  }

  void finish() {
    sortBy(Entries, [](const Entry &Each) { return Each.Begin; });
  }

  Value *find(uint64_t Address) {
    size_t Count = countLeading(
        Entries, [&](const Entry &Each) { return Each.Begin <= Address; });
    return Count && Address < Entries[Count - 1].End
               ? &Entries[Count - 1].Mapped
               : nullptr;
  }

private:
  struct Entry {
    uint64_t Begin, End;
    Value Mapped;
  };
  std::vector<Entry> Entries;
};

using ElfFile = std::unique_ptr<Elf, int (*)(Elf *)>;

struct Unit {
  Dwarf_Die Lines;
  /// Another unit under -gsplit-dwarf.
  Dwarf_Die Scopes;
  std::optional<RangeIndex<Dwarf_Die>> Functions;
};

class ElfBinary : public Binary {
public:
  ElfBinary(std::string Path, ElfFile File)
      : Path(std::move(Path)), File(std::move(File)) {}

  std::string buildId() const override;
  std::string functionAt(uint64_t Address) override;
  std::vector<SourceFrame> framesAt(uint64_t Address) override;

private:
  void indexSymbols();
  void openDebugInfo();
  void indexUnits();

  std::string Path;
  ElfFile File, DebugFile = {nullptr, elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf *)> Debug = {nullptr, dwarf_end};
  std::optional<RangeIndex<const char *>> Symbols;
  std::optional<RangeIndex<size_t>> UnitRanges;
  std::vector<Unit> Units;
};

} // namespace

static ElfFile openElf(const std::string &Path) {
  ElfFile File(nullptr, elf_end);
  std::error_code Ignored;
  if (!std::filesystem::is_regular_file(Path, Ignored))
    return File;
  elf_version(EV_CURRENT);
  int Descriptor = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (Descriptor < 0)
    return File;
  File.reset(elf_begin(Descriptor, ELF_C_READ_MMAP, nullptr));
  if (File &&
      (elf_kind(File.get()) != ELF_K_ELF || elf_cntl(File.get(), ELF_C_FDREAD)))
    File.reset();
  close(Descriptor);
  return File;
}

static std::string buildIdOf(Elf *File) {
  const void *Bytes;
  std::string Hex;
  for (ssize_t I = 0, Size = dwelf_elf_gnu_build_id(File, &Bytes); I < Size;
       ++I)
    Hex += formatHex(0x100 | static_cast<const uint8_t *>(Bytes)[I]).substr(3);
  return Hex;
}

std::unique_ptr<Binary> Binary::open(const std::string &Path) {
  ElfFile File = openElf(Path);
  return File ? std::make_unique<ElfBinary>(Path, std::move(File)) : nullptr;
}

std::string ElfBinary::buildId() const { return buildIdOf(File.get()); }

void ElfBinary::indexSymbols() {
  Symbols.emplace();
  for (Elf_Scn *Section = nullptr;
       (Section = elf_nextscn(File.get(), Section));) {
    GElf_Shdr Header;
    if (!gelf_getshdr(Section, &Header) ||
        (Header.sh_type != SHT_SYMTAB && Header.sh_type != SHT_DYNSYM))
      continue;
    Elf_Data *Table = elf_getdata(Section, nullptr);
    GElf_Sym Symbol;
    for (int I = 0; gelf_getsym(Table, I, &Symbol); ++I)
      if (GELF_ST_TYPE(Symbol.st_info) == STT_FUNC)
        if (const char *Name =
                elf_strptr(File.get(), Header.sh_link, Symbol.st_name))
          Symbols->add(Symbol.st_value, Symbol.st_value + Symbol.st_size, Name);
  }
  Symbols->finish();
}

std::string ElfBinary::functionAt(uint64_t Address) {
  if (!Symbols)
    indexSymbols();
  const char **Name = Symbols->find(Address);
  return Name ? functionName(*Name) : "";
}

/// Looks in the file, and then where GDB looks for a separate one.
void ElfBinary::openDebugInfo() {
  Debug.reset(dwarf_begin_elf(File.get(), DWARF_C_READ, nullptr));
  std::string Id = buildId();
  if (Debug || Id.empty())
    return;
  std::vector<std::string> Candidates = {"/usr/lib/debug/.build-id/" +
                                         Id.substr(0, 2) + '/' + Id.substr(2) +
                                         ".debug"};
  GElf_Word Checksum;
  if (const char *Link = dwelf_elf_gnu_debuglink(File.get(), &Checksum))
    Candidates.push_back(std::filesystem::path(Path).replace_filename(Link));
  for (const std::string &Candidate : Candidates) {
    DebugFile = openElf(Candidate);
    if (DebugFile && buildIdOf(DebugFile.get()) == Id)
      return Debug.reset(
          dwarf_begin_elf(DebugFile.get(), DWARF_C_READ, nullptr));
  }
}

template <typename Value>
static void addRanges(Dwarf_Die Entry, RangeIndex<Value> &Index, Value Mapped) {
  Dwarf_Addr Base, Begin, End;
  for (ptrdiff_t At = 0;
       (At = dwarf_ranges(&Entry, At, &Base, &Begin, &End)) > 0;)
    Index.add(Begin, End, Mapped);
}

void ElfBinary::indexUnits() {
  UnitRanges.emplace();
  openDebugInfo();
  Dwarf_Die Main, Split;
  uint8_t Type;
  for (Dwarf_CU *At = nullptr;
       Debug && dwarf_get_units(Debug.get(), At, &At, nullptr, &Type, &Main,
                                &Split) == 0;) {
    addRanges(Main, *UnitRanges, Units.size());
    Units.push_back(
        {Main, Type == DW_UT_skeleton && Split.addr ? Split : Main, {}});
  }
  UnitRanges->finish();
}

template <typename Visitor>
static void forEachChild(Dwarf_Die Parent, Visitor Visit) {
  Dwarf_Die Child;
  if (dwarf_child(&Parent, &Child) != 0)
    return;
  do
    Visit(Child);
  while (dwarf_siblingof(&Child, &Child) == 0);
}

static void indexFunctions(Dwarf_Die Parent, RangeIndex<Dwarf_Die> &Index) {
  forEachChild(Parent, [&](Dwarf_Die Child) {
    if (dwarf_tag(&Child) == DW_TAG_subprogram)
      addRanges(Child, Index, Child);
    indexFunctions(Child, Index);
  });
}

/// Appends the calls that were inlined at \p Address, from the outermost on.
static void appendInlined(Dwarf_Die Parent, uint64_t Address,
                          std::vector<Dwarf_Die> &Calls) {
  forEachChild(Parent, [&](Dwarf_Die Child) {
    int Tag = dwarf_tag(&Child);
    if ((Tag != DW_TAG_inlined_subroutine && Tag != DW_TAG_lexical_block) ||
        dwarf_haspc(&Child, Address) != 1)
      return;
    if (Tag == DW_TAG_inlined_subroutine)
      Calls.push_back(Child);
    appendInlined(Child, Address, Calls);
  });
}

static const char *textOf(Dwarf_Die Entry, unsigned Name) {
  Dwarf_Attribute Attribute;
  return dwarf_formstring(dwarf_attr_integrate(&Entry, Name, &Attribute));
}

static Dwarf_Word numberOf(Dwarf_Die Entry, unsigned Name) {
  Dwarf_Attribute Attribute;
  Dwarf_Word Value = 0;
  dwarf_formudata(dwarf_attr(&Entry, Name, &Attribute), &Value);
  return Value;
}

std::vector<SourceFrame> ElfBinary::framesAt(uint64_t Address) {
  if (!UnitRanges)
    indexUnits();
  const size_t *Index = UnitRanges->find(Address);
  Unit *Owner = Index ? &Units[*Index] : nullptr;
  Dwarf_Line *Row = Owner ? dwarf_getsrc_die(&Owner->Lines, Address) : nullptr;
  if (!Row)
    return {};
  if (!Owner->Functions) {
    indexFunctions(Owner->Scopes, Owner->Functions.emplace());
    Owner->Functions->finish();
  }
  std::vector<Dwarf_Die> Calls;
  if (const Dwarf_Die *Function = Owner->Functions->find(Address)) {
    Calls.push_back(*Function);
    appendInlined(*Function, Address, Calls);
  }

  std::vector<SourceFrame> Frames;
  const char *Folder = textOf(Owner->Lines, DW_AT_comp_dir);
  auto Add = [&](const char *Source, unsigned Line) {
    SourceFrame &Frame = Frames.emplace_back();
    if (Source)
      Frame.File = (std::filesystem::path(Folder ? Folder : "") / Source)
                       .lexically_normal();
    Frame.Line = Line;
  };
  int Line = 0;
  dwarf_lineno(Row, &Line);
  Add(dwarf_linesrc(Row, nullptr, nullptr), Line);

  Dwarf_Files *Files = nullptr;
  dwarf_getsrcfiles(&Owner->Lines, &Files, nullptr);
  for (; Calls.size() > 1; Calls.pop_back()) {
    const char *Name = textOf(Calls.back(), DW_AT_linkage_name);
    if (!Name)
      Name = textOf(Calls.back(), DW_AT_name);
    if (Name)
      Frames.back().Function = functionName(Name);
    Add(dwarf_filesrc(Files, numberOf(Calls.back(), DW_AT_call_file), nullptr,
                      nullptr),
        numberOf(Calls.back(), DW_AT_call_line));
  }
  Frames.back().Function = functionAt(Address);
  return Frames;
}
