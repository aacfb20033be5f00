//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whole files. Each function throws an error that names the file.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_FILES_H
#define TENSORLIFE_TRAINER_FILES_H

#include <string>

namespace trainer {

std::string readFile(const std::string &Path);

/// Returns once the bytes are on the disk.
void writeFile(const std::string &Path, const std::string &Bytes);

/// Returns once the folder's list of files is on the disk.
void syncFolder(const std::string &Path);

} // namespace trainer

#endif // TENSORLIFE_TRAINER_FILES_H
