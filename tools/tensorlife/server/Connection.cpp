//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads and writes messages, and the URIs in them.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/Connection.h"
#include "support/Fork.h"
#include "support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include <unistd.h>

using namespace llvm;

namespace tensorlife::server {

bool Inbox::receive() { return readSome(STDIN_FILENO, Unread); }

Expected<std::optional<std::string>> Inbox::next() {
  std::optional<size_t> Length;
  StringRef Rest = Unread;
  for (StringRef Header = "?"; !Header.empty();) {
    if (!Rest.contains('\n'))
      return std::nullopt;
    std::tie(Header, Rest) = Rest.split('\n');
    Header = Header.trim();
    if (size_t Number = 0;
        Header.starts_with_insensitive("Content-Length:") &&
        to_integer(Header.split(':').second.trim(), Number, 10))
      Length = Number;
  }
  if (!Length)
    return createStringError(
        "a message has no Content-Length; 'tensorlife server' is for editors, "
        "and 'tensorlife check' for people");
  if (Rest.size() < *Length)
    return std::nullopt;
  std::string Body = Rest.take_front(*Length).str();
  Unread.erase(0, Unread.size() - Rest.size() + *Length);
  return Body;
}

static void write(json::Object Message) {
  Message["jsonrpc"] = "2.0";
  std::string Body;
  raw_string_ostream(Body) << json::Value(std::move(Message));
  outs() << "Content-Length: " << Body.size() << "\r\n\r\n" << Body;
  outs().flush();
}

void send(StringRef Method, json::Value Params, StringRef Id) {
  json::Object Message{{"method", Method}, {"params", std::move(Params)}};
  if (!Id.empty())
    Message["id"] = Id;
  write(std::move(Message));
}

void reply(const json::Value &Id, json::Value Result) {
  write(json::Object{{"id", Id}, {"result", std::move(Result)}});
}

void refuse(const json::Value &Id, ErrorCode Code, const Twine &Cause) {
  write(json::Object{{"id", Id},
                     {"error", json::Object{{"code", static_cast<int>(Code)},
                                            {"message", Cause.str()}}}});
}

std::string pathOfUri(StringRef Uri) {
  if (!Uri.consume_front_insensitive("file:"))
    return {};
  if (Uri.consume_front("//"))
    Uri.consume_front_insensitive("localhost");
  if (!Uri.starts_with("/"))
    return {};
  std::string Path;
  for (size_t At = 0; At < Uri.size(); ++At) {
    uint8_t Byte = Uri[At];
    if (Byte == '%' && At + 2 < Uri.size() &&
        tryGetHexFromNibbles(Uri[At + 1], Uri[At + 2], Byte))
      At += 2;
    Path += static_cast<char>(Byte);
  }
  return Path;
}

std::string uriOfPath(StringRef Path) {
  return "file://" + percentEncoded(Path);
}

} // namespace tensorlife::server
