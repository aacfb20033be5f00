//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Answers the editor's messages.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/Server.h"
#include "support/SourceTexts.h"
#include "support/TextFile.h"
#include "tools/tensorlife/server/Connection.h"
#include "tools/tensorlife/server/Workspace.h"
#include "llvm/Support/Threading.h"

using namespace llvm;

namespace tensorlife::server {

namespace {

class Server {
public:
  Server(ConfigurationFlags Flags, ExtractionOptions Limits)
      : Open(std::move(Flags), Limits) {}

  Expected<bool> run();

private:
  /// A request for quick fixes. It waits for the analysis of its text.
  struct Question {
    json::Value Id;
    std::string Uri;
    int64_t FirstLine, LastLine;
  };

  void handle(StringRef Body);
  void onRequest(const json::Value &Id, StringRef Method,
                 const json::Object &Params);
  void onNotification(StringRef Method, const json::Object &Params);
  json::Object initialize(const json::Object &Params);
  void askForActions(const json::Value &Id, const json::Object &Params);
  void answerQuestions();
  void dropQuestions(function_ref<bool(const Question &)> IsVoid,
                     ErrorCode Code, StringRef Cause);

  Workspace Open;
  std::vector<Question> Waiting;
  enum { Starting, Serving, ShutDown } State = Starting;
  bool HasExited = false;
  bool WatchesFiles = false;
};

} // namespace

// A member that is missing, or of the wrong type, reads as empty.

static const json::Object &object(const json::Value *V) {
  static const json::Object Empty;
  return V && V->getAsObject() ? *V->getAsObject() : Empty;
}

static const json::Object &object(const json::Object &In, StringRef Key) {
  return object(In.get(Key));
}

static const json::Array &array(const json::Object &In, StringRef Key) {
  static const json::Array Empty;
  return In.getArray(Key) ? *In.getArray(Key) : Empty;
}

static StringRef uriIn(const json::Object &In) {
  return In.getString("uri").value_or("");
}

json::Object Server::initialize(const json::Object &Params) {
  State = Serving;
  for (const json::Value &Folder : array(Params, "workspaceFolders"))
    Open.addFolder(uriIn(object(&Folder)));
  if (const std::optional<StringRef> Root = Params.getString("rootUri"))
    Open.addFolder(*Root);
  WatchesFiles = object(object(object(Params, "capabilities"), "workspace"),
                        "didChangeWatchedFiles")
                     .getBoolean("dynamicRegistration")
                     .value_or(false);

  constexpr int SendsWholeText = 1;
  json::Object Capabilities{
      {"positionEncoding", "utf-16"},
      {"textDocumentSync", json::Object{{"openClose", true},
                                        {"change", SendsWholeText},
                                        {"save", true}}},
      {"codeActionProvider",
       json::Object{{"codeActionKinds", json::Array{"quickfix"}}}},
      {"workspace",
       json::Object{
           {"workspaceFolders", json::Object{{"supported", true},
                                             {"changeNotifications", true}}}}}};
  return json::Object{
      {"capabilities", std::move(Capabilities)},
      {"serverInfo",
       json::Object{{"name", "tensorlife"}, {"version", TENSORLIFE_VERSION}}}};
}

static void watchFiles() {
  json::Array Watchers;
  for (const char *Name : {"*.py", "*.ipynb", "pyproject.toml", ".clang-tidy"})
    Watchers.push_back(
        json::Object{{"globPattern", std::string("**/") + Name}});
  json::Object Registration{
      {"id", "files"},
      {"method", "workspace/didChangeWatchedFiles"},
      {"registerOptions", json::Object{{"watchers", std::move(Watchers)}}}};
  send("client/registerCapability",
       json::Object{{"registrations", json::Array{std::move(Registration)}}},
       /*Id=*/"watch");
}

void Server::askForActions(const json::Value &Id, const json::Object &Params) {
  const std::optional<int64_t> First = lineOf(Params, "start"),
                               Last = lineOf(Params, "end");
  if (!First || !Last)
    return refuse(Id, ErrorCode::InvalidParams, "the range is missing");
  const json::Array &Kinds = array(object(Params, "context"), "only");
  if (!Kinds.empty() && !is_contained(Kinds, json::Value("quickfix")))
    return reply(Id, json::Array());
  Waiting.push_back(
      {Id, uriIn(object(Params, "textDocument")).str(), *First, *Last});
  answerQuestions();
}

void Server::answerQuestions() {
  erase_if(Waiting, [&](const Question &Q) {
    const json::Array *Actions = Open.actionsOf(Q.Uri);
    if (Actions)
      reply(Q.Id, actionsOnLines(*Actions, Q.FirstLine, Q.LastLine));
    return Actions != nullptr;
  });
}

void Server::dropQuestions(function_ref<bool(const Question &)> IsVoid,
                           ErrorCode Code, StringRef Cause) {
  for (const Question &Q : make_filter_range(Waiting, IsVoid))
    refuse(Q.Id, Code, Cause);
  erase_if(Waiting, IsVoid);
}

void Server::onRequest(const json::Value &Id, StringRef Method,
                       const json::Object &Params) {
  if (State == Starting && Method == "initialize")
    return reply(Id, initialize(Params));
  if (State == Starting)
    return refuse(Id, ErrorCode::NotInitialized, "send 'initialize' first");
  if (State == ShutDown || Method == "initialize")
    return refuse(Id, ErrorCode::InvalidRequest,
                  "it is too late for '" + Method + "'");
  if (Method == "textDocument/codeAction")
    return askForActions(Id, Params);
  if (Method != "shutdown")
    return refuse(Id, ErrorCode::MethodNotFound,
                  "tensorlife does not offer '" + Method + "'");
  dropQuestions([](const Question &) { return true; }, ErrorCode::Cancelled,
                "the server shuts down");
  State = ShutDown;
  reply(Id, nullptr);
}

void Server::onNotification(StringRef Method, const json::Object &Params) {
  const json::Object &File = object(Params, "textDocument");
  const StringRef Uri = uriIn(File);
  const int64_t Version = File.getInteger("version").value_or(0);
  if (Method == "initialized" && WatchesFiles) {
    watchFiles();
  } else if (Method == "textDocument/didOpen") {
    Open.open(Uri, Version, File.getString("text").value_or(""));
  } else if (Method == "textDocument/didChange") {
    dropQuestions([&](const Question &Q) { return Q.Uri == Uri; },
                  ErrorCode::ContentModified, "the text has changed");
    for (const json::Value &Change : array(Params, "contentChanges"))
      if (const auto Text = object(&Change).getString("text"))
        Open.change(Uri, Version, *Text);
  } else if (Method == "textDocument/didClose") {
    Open.close(Uri);
  } else if (Method == "textDocument/didSave" && !WatchesFiles) {
    Open.lookAgain();
  } else if (Method == "workspace/didChangeWatchedFiles") {
    for (const json::Value &Change : array(Params, "changes"))
      Open.changeOnDisk(uriIn(object(&Change)));
  } else if (Method == "workspace/didChangeWorkspaceFolders") {
    for (const json::Value &Folder : array(object(Params, "event"), "removed"))
      Open.removeFolder(uriIn(object(&Folder)));
    for (const json::Value &Folder : array(object(Params, "event"), "added"))
      Open.addFolder(uriIn(object(&Folder)));
  } else if (const json::Value *Id = Params.get("id");
             Id && Method == "$/cancelRequest") {
    dropQuestions([&](const Question &Q) { return Q.Id == *Id; },
                  ErrorCode::Cancelled, "the request was cancelled");
  }
}

void Server::handle(StringRef Body) {
  Expected<json::Value> Parsed = parseJson(toUTF8(Body));
  if (!Parsed)
    return refuse(nullptr, ErrorCode::ParseError,
                  "the message is not JSON: " + toString(Parsed.takeError()));
  const json::Object &Message = object(&*Parsed);
  const std::optional<StringRef> Method = Message.getString("method");
  const json::Value *Id = Message.get("id");
  if (Method == "exit")
    HasExited = true;
  else if (Method && Id)
    onRequest(*Id, *Method, object(Message, "params"));
  else if (Method && State == Serving)
    onNotification(*Method, object(Message, "params"));
  else if (!Method && !Message.get("result") && !Message.get("error"))
    refuse(Id ? *Id : nullptr, ErrorCode::InvalidRequest,
           "the message has no method");
}

Expected<bool> Server::run() {
  Inbox Input;
  while (!HasExited) {
    Expected<std::optional<std::string>> Body = Input.next();
    if (!Body)
      return Body.takeError();
    if (*Body) {
      handle(**Body);
      continue;
    }
    answerQuestions();
    if ((State != Serving || Open.waitForInput()) && !Input.receive())
      break;
  }
  return State == ShutDown;
}

Expected<bool> serve(const ServerOptions &Options) {
  if (Error E = Configuration::create(Options.Config).takeError())
    return E;
  ExtractionOptions Limits;
  Limits.Jobs = hardware_concurrency(Options.Jobs).compute_thread_count();
  Limits.Timeout = std::chrono::seconds(Options.TimeoutSeconds);
  Limits.IsVerbose = Options.IsVerbose;
  Limits.MayStore = false;
  return Server(Options.Config, Limits).run();
}

} // namespace tensorlife::server
