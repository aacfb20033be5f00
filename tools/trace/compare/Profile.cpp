//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads a JSON report, and trusts nothing in it.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/compare/Profile.h"
#include "tools/trace/formats/Formats.h"
#include <nlohmann/json.hpp>

using namespace tensorlife;
using namespace tensorlife::trace;
using Json = nlohmann::json;

/// No device comes near this, and sums of such sizes do not overflow.
constexpr uint64_t MaxBytes = uint64_t(1) << 52;

/// Null if there is no such field.
static const Json &field(const Json &Object, const char *Name) {
  static const Json Null;
  auto Found = Object.find(Name);
  return Found == Object.end() ? Null : *Found;
}

namespace {

/// Each accessor takes null for a value that is unknown, and notes any other
/// wrong type.
class ProfileParser {
public:
  Result<Profile> parse(const Json &Whole);

private:
  uint64_t number(const Json &Value);
  uint64_t bytes(const Json &Value);
  std::string text(const Json &Value);
  const Json &list(const Json &Object, const char *Name);
  SourceFrame frame(const Json &Location);

  void addDevice(const Json &Device, const std::string &Owner);
  void addFinding(const Json &Found);
  void addProcess(const Json &Process);

  Profile Out;
  std::set<std::string> SeenFindings;
  bool IsSound = true;
};

} // namespace

uint64_t ProfileParser::number(const Json &Value) {
  IsSound &= Value.is_number_unsigned() || Value.is_null();
  return Value.is_number_unsigned() ? Value.get<uint64_t>() : 0;
}

uint64_t ProfileParser::bytes(const Json &Value) {
  IsSound &= !Value.is_null() && number(Value) < MaxBytes;
  return number(Value);
}

std::string ProfileParser::text(const Json &Value) {
  IsSound &= Value.is_string() || Value.is_null();
  return Value.is_string() ? Value.get<std::string>() : "";
}

const Json &ProfileParser::list(const Json &Object, const char *Name) {
  static const Json Empty = Json::array();
  const Json &Value = field(Object, Name);
  IsSound &= Value.is_array() || Value.is_null();
  return Value.is_array() ? Value : Empty;
}

SourceFrame ProfileParser::frame(const Json &Location) {
  SourceFrame Frame;
  Frame.Function = text(field(Location, "function"));
  Frame.File = text(field(Location, "file"));
  Frame.Line = number(field(Location, "line"));
  Frame.Module = text(field(Location, "module"));
  Frame.Address = number(field(Location, "address"));
  return Frame;
}

void ProfileParser::addDevice(const Json &Device, const std::string &Owner) {
  Profile::Device New;
  New.PeakBytes = bytes(field(Device, "peak_bytes"));
  if (const Json &Floor = field(Device, "floor_bytes"); !Floor.is_null())
    New.FloorBytes = bytes(Floor);
  for (const char *Name : {"lines_at_peak", "other_lines"})
    for (const Json &Line : list(Device, Name))
      New.Lines.push_back({frame(field(Line, "location")),
                           text(field(Line, "operator")),
                           bytes(field(Line, "bytes")),
                           number(field(Line, "allocated_bytes"))});
  Profile::Device &Highest =
      Out.Devices[printable(text(field(Device, "device"))) + Owner];
  if (New.PeakBytes >= Highest.PeakBytes)
    Highest = std::move(New);
}

void ProfileParser::addFinding(const Json &Found) {
  Profile::Finding New = {
      printable(text(field(Found, "kind"))), frame(field(Found, "location")),
      printable(text(field(Found, "message"))), number(field(Found, "bytes"))};
  // The peaks are compared anyway, whatever limit a report was made with.
  if (New.Kind != nameOf(FindingKind::Limit) &&
      SeenFindings.insert(New.Kind + ' ' + New.Frame.location()).second)
    Out.Findings.push_back(std::move(New));
}

void ProfileParser::addProcess(const Json &Process) {
  bool IsForked = !field(Process, "forked_from").is_null();
  std::string Owner = IsForked ? " of a forked worker" : "";
  if (const Json &Rank = field(Process, "rank"); !Rank.is_null())
    Owner += " of rank " + std::to_string(number(Rank));
  for (const Json &Device : list(Process, "devices"))
    addDevice(Device, Owner);
  for (const Json &Found : list(Process, "findings"))
    addFinding(Found);
  Out.Steps = std::max(Out.Steps, number(field(Process, "steps")));
  Out.Ended &= IsForked || field(Process, "ended") == true;
}

Result<Profile> ProfileParser::parse(const Json &Whole) {
  if (!field(Whole, "verdict").is_string() ||
      !field(Whole, "processes").is_array())
    return Error{"it is neither a trace nor a whole JSON report of a run"};
  if (uint64_t Version = number(field(Whole, "version")); Version > JsonVersion)
    return Error{"it has version " + std::to_string(Version) +
                 " of the JSON report; use a newer tensorlife"};
  for (const Json &Process : field(Whole, "processes"))
    addProcess(Process);
  for (const Json &Gap : list(Whole, "gaps"))
    Out.Gaps.push_back(printable(text(Gap)));
  for (const Json &Warning : list(Whole, "warnings"))
    Out.Warnings.push_back(printable(text(Warning)));
  if (!IsSound || (Out.Devices.empty() && Out.Gaps.empty()))
    return Error{"the report is damaged"};
  return std::move(Out);
}

Result<Profile> trace::parseProfile(std::string_view JsonReport) {
  return ProfileParser().parse(
      Json::parse(JsonReport, nullptr, /*allow_exceptions=*/false));
}
