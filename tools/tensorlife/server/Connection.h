//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// JSON-RPC on the standard streams, framed as the Language Server Protocol
/// asks.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_CONNECTION_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_CONNECTION_H

#include "llvm/Support/JSON.h"
#include <optional>
#include <string>

namespace tensorlife::server {

enum class ErrorCode {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  NotInitialized = -32002,
  Cancelled = -32800,
  ContentModified = -32801
};

/// Cuts standard input into messages.
class Inbox {
public:
  /// Waits for more input. Returns false at its end.
  bool receive();

  /// Takes the next message's body, if all of it has come. After an error there
  /// is no telling where a message starts.
  llvm::Expected<std::optional<std::string>> next();

private:
  std::string Unread;
};

/// Sends a notification, or with an \p Id a request.
void send(llvm::StringRef Method, llvm::json::Value Params,
          llvm::StringRef Id = {});
void reply(const llvm::json::Value &Id, llvm::json::Value Result);
void refuse(const llvm::json::Value &Id, ErrorCode Code,
            const llvm::Twine &Cause);

/// The absolute path that a file: URI names, or nothing for any other.
std::string pathOfUri(llvm::StringRef Uri);
std::string uriOfPath(llvm::StringRef Path);

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_CONNECTION_H
