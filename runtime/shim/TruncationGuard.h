//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Keeps the process alive when someone cuts its mapped trace short.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_TRUNCATIONGUARD_H
#define TENSORLIFE_RUNTIME_SHIM_TRUNCATIONGUARD_H

#include "runtime/TraceFormat.h"

namespace tensorlife::shim {

/// From now on, a touch of the trace beyond its file's end turns all of it into
/// private memory. Null ends the watch.
void guardAgainstTruncation(format::Header *Trace);

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_TRUNCATIONGUARD_H
