//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the C++ that stands in for a missing header.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/standins/Entity.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral Any = "::__stand_ins::Any";

static void declareValue(raw_ostream &OS, const Entity &E, StringRef Name,
                         bool InClass) {
  if (E.TemplateKinds.empty()) {
    OS << (InClass ? "static " : "extern ") << Any << ' ' << Name << ";\n";
    return;
  }
  // A call such as option.as<int>() most likely gives what it names.
  const bool Converts = E.TemplateKinds == "t" && !E.TakesArguments && InClass;
  OS << formatv(
      "template <class __t = {0}, class... __a> {1}{2} &{3}(__a &&...);\n"
      "template <auto, auto..., class... __a> {1}{0} &{3}(__a &&...);\n"
      "template <class, class, class..., class... __a> {1}{0} &{3}(const __a "
      "&...);\n",
      Any, InClass ? "static " : "", Converts ? "__t" : StringRef(Any), Name);
}

void Entity::declare(raw_ostream &OS, StringRef Name, bool InClass) const {
  if (!IsType && !IsNamespace && Children.empty())
    return declareValue(OS, *this, Name, InClass);

  const bool IsClass =
      InClass ||
      (!IsNamespace && (IsType || IsCalled || !TemplateKinds.empty()));
  if (IsClass && !TemplateKinds.empty()) {
    OS << "template <";
    for (const char Kind : TemplateKinds)
      OS << (Kind == 'v' ? "auto = 0, " : "class = void, ");
    OS << "class...> ";
  }
  OS << (IsClass ? "struct " : "namespace ") << Name;
  // The members of Any would hide names in a class that the user derives.
  if (IsClass && !IsBase)
    OS << " : " << Any << " {\nusing Any::operator=;\n";
  else
    OS << " {\n";
  if (IsClass)
    OS << "template <class... __a> " << Name << "(__a &&...);\n";
  for (const auto &[ChildName, Child] : Children)
    if (ChildName != Name || !IsClass)
      Child.declare(OS, ChildName, IsClass);
  OS << "};\n";
}

void tensorlife::declareAny(raw_ostream &OS, const Entity::Members &Members) {
  OS << R"(#include <iosfwd>
#define __STAND_IN_PASTE(A, B) A##B
#define __STAND_IN_JOIN(A, B) __STAND_IN_PASTE(A, B)
#define __STAND_IN_NAME __STAND_IN_JOIN(__stand_in_, __LINE__)
namespace __stand_ins {
struct Any;
char matches(const volatile Any *);
long matches(...);
template <class __t>
constexpr bool IsAny = sizeof(matches((__remove_reference_t(__t) *)0)) == 1;
template <bool> struct If {};
template <> struct If<true> { using Type = int; };
template <class __a, class __b>
using IfEither = typename If<IsAny<__a> || IsAny<__b>>::Type;
struct Any {
template <class... __a> Any(__a &&...);
template <class __t, typename If<!IsAny<__t>>::Type = 0> operator __t &() const;
template <class __a> Any &operator=(__a &&);
template <class... __a> Any &operator()(__a &&...) const;
Any &operator()(Any, Any = 0, Any = 0, Any = 0, Any = 0, Any = 0) const;
template <class __a> Any &operator[](__a &&) const;
Any &operator<<(std::ostream &(*)(std::ostream &)) const;
Any *operator->() const;
Any &operator++(int) const;
bool operator!() const;
)";
  for (const StringRef Unary : {"*", "-", "~", "++", "--"})
    OS << "Any &operator" << Unary << "() const;\n";
  for (const auto &[Name, Member] : Members)
    declareValue(OS, Member, Name, /*InClass=*/true);
  OS << "};\n";

  auto DeclareBinary = [&](StringRef Result, ArrayRef<StringRef> Operators) {
    for (const StringRef Operator : Operators)
      OS << "template <class __a, class __b, IfEither<__a, __b> = 0> " << Result
         << " operator" << Operator << "(__a &&, __b &&);\n";
  };
  DeclareBinary("Any &", {"+", "-", "*", "/", "%", "&", "|", "^"});
  DeclareBinary("bool", {"==", "!=", "<", ">", "<=", ">="});
  // A stream stays a stream.
  DeclareBinary("__a &", {"<<", ">>", "+=", "-=", "*=", "/=", "&=", "|="});
  OS << "}\n";
}
