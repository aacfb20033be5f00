//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The command 'tensorlife server'.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_SERVER_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_SERVER_H

#include "project/Configuration.h"

namespace tensorlife::server {

struct ServerOptions {
  ConfigurationFlags Config;
  unsigned Jobs = 0; ///< Zero means one per core.
  unsigned TimeoutSeconds = 0;
  bool IsVerbose = false;
};

/// Speaks the Language Server Protocol on the standard streams. Returns whether
/// the editor asked for a shutdown before the end.
llvm::Expected<bool> serve(const ServerOptions &Options);

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_SERVER_H
