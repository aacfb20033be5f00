//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The flags that say what becomes of the findings.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_DELIVERY_DELIVERYOPTIONS_H
#define TENSORLIFE_PROJECT_DELIVERY_DELIVERYOPTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tensorlife {

enum class ReportFormat : uint8_t {
  Text,
  Full,
  Concise,
  Json,
  Sarif,
  GitHub,
  GitLab
};

struct DeliveryOptions {
  ReportFormat Format = ReportFormat::Text;
  /// Each is set if its flag was given, even with an empty value.
  std::optional<std::string> BaselinePath, NewBaselinePath, Since;
  std::vector<std::string> Traces;
  std::string ExportPath;
  bool AppliesFixes = false;
  bool PrintsPatch = false;
  bool TakesSuggestions = false;
  bool AddsSuppressions = false;
  bool PrintsStatistics = false;

  bool fixes() const { return AppliesFixes || PrintsPatch || AddsSuppressions; }
  bool printsText() const {
    return Format == ReportFormat::Text && !PrintsPatch && !PrintsStatistics;
  }
  bool isForPrograms() const { return Format >= ReportFormat::Json; }
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_DELIVERY_DELIVERYOPTIONS_H
