//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Interns frames and stacks.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/page/StackTable.h"
#include "tools/trace/Libraries.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using Json = nlohmann::json;

constexpr unsigned ContextLines = 2;

static int depthOf(const SourceFrame &Frame) {
  if (Frame.IsUser)
    return 0;
  // PyTorch puts two such frames around each module's forward().
  bool IsWrapper = endsWith(Frame.Function, "_call_impl");
  return Frame.Module.empty() && !IsWrapper ? 1 : 2;
}

size_t StackTable::numberOf(const Process &Owner, const SourceFrame &Frame) {
  auto [Cached, IsFirst] = FrameByAddress.try_emplace(&Frame);
  if (!IsFirst)
    return Cached->second;
  auto [Entry, IsNew] = FrameByName.try_emplace(
      {Frame.location(), printable(Frame.Function)}, Frames.size());
  if (IsNew) {
    auto [Source, IsUnread] =
        SourceByPath.try_emplace(Frame.File, Sources.size());
    if (IsUnread)
      Sources.emplace_back(Frame, Owner.Run.Id.StartUnixNanos);
    Sources[Source->second].take(Frame.Line, Frame.IsUser ? ContextLines : 0);
    const auto &[Place, Function] = Entry->first;
    Frames.push_back(
        {Place, Function, depthOf(Frame), Source->second, Frame.Line});
  }
  return Cached->second = Entry->second;
}

size_t StackTable::lineOf(const Process &Owner, format::StackId Stack) {
  return numberOf(Owner, Owner.Symbols.line(Stack));
}

size_t StackTable::nodeOf(const Process &Owner, format::StackId Stack) {
  const SourceStack &All = Owner.Symbols.frames(Stack);
  size_t Node = 0;
  // The Python frames say what the interpreter's own were doing.
  for (auto Frame = All.rbegin(); Frame != All.rend(); ++Frame)
    if (!isInterpreter((*Frame)->Module))
      Node =
          Nodes.try_emplace({Node, numberOf(Owner, **Frame)}, Nodes.size() + 1)
              .first->second;
  return Node;
}

Json StackTable::toJson() const {
  std::vector<std::pair<size_t, size_t>> NodeList(Nodes.size() + 1);
  for (auto [Node, Number] : Nodes)
    NodeList[Number] = Node;
  Json SourceList = Json::array();
  for (const Excerpt &Each : Sources) {
    Json Lines = Json::object();
    for (const auto &[Number, Text] : Each.lines())
      Lines[std::to_string(Number)] = Text;
    SourceList.push_back({{"lines", Lines}, {"changed", Each.hasChanged()}});
  }
  return {{"frames", Frames}, {"nodes", NodeList}, {"sources", SourceList}};
}
