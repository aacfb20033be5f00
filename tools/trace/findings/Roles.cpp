//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Derives a site's role from its stack, and from what autograd did with it.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Roles.h"
#include "tools/trace/findings/Workspaces.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

Roles::Roles(const Trace &Run, Symbolizer &Symbols)
    : Run(Run), Symbols(Symbols), Known(Run.Sites.size()),
      UseOf(Run.Sites.size()), Recurs(Run.Sites.size()) {
  std::map<SiteId, format::Tick> FirstEnds;
  format::Tick Now = 0;
  for (const format::Life &Each : Run.Lives) {
    if (Each.Uses)
      UseOf[Each.Site] = Each.UseStack;
    if (FirstEnds.try_emplace(Each.Site, Each.LastUse).first->second <= Now++)
      Recurs[Each.Site] = true;
    // A move is its source's last use, and allocates nothing after the copy.
    if (Each.Uses && Each.LastUse - 1 < Run.Lives.size()) {
      SiteId Copy = Run.Lives[Each.LastUse - 1].Site;
      if (Run.Sites[Copy].Stack == Each.UseStack &&
          Run.Sites[Copy].Pool != Run.Sites[Each.Site].Pool)
        MovedFrom[Copy] = Each.Site;
    }
  }
}

static bool buildsModel(const SourceFrame *Frame) {
  std::string_view Name = Frame->Function;
  if (contains(Frame->File, "/torch/nn/modules/"))
    return Name == "__init__" || Name == "_apply";
  return startsWith(Name, "torch::jit::load") ||
         startsWith(Name, "torch::nn::Module::to") ||
         (startsWith(Name, "torch::nn::") && endsWith(Name, "::reset"));
}

/// An optimizer may call the program back, to run the model.
static bool isInOptimizer(const SourceStack &Stack) {
  for (const SourceFrame *Frame : Stack) {
    if (contains(Frame->File, "/torch/optim/") ||
        startsWith(Frame->Function, "torch::optim::"))
      return true;
    // Any optimizer's step() is called from a wrapper in that folder.
    if (Frame->IsUser && Frame->Function != "step")
      return false;
  }
  return false;
}

static bool loadsData(const SourceFrame *Frame) {
  return contains(Frame->File, "/torch/utils/data/") ||
         startsWith(Frame->Function, "torch::data::");
}

Role Roles::find(SiteId Id) const {
  const format::Site &Site = Run.Sites[Id];
  const SourceStack &Stack = Symbols.frames(Site.Stack);
  if (isWorkspace(Stack))
    return Role::Workspaces;
  bool IsSaved = Site.Traits & format::SavedForBackward;
  // An input that asks for its gradient is a leaf too, but each step has its
  // own.
  bool IsWeight = (Site.Traits & format::Leaf) && !Recurs[Id];
  if ((Site.Traits & format::ModuleState) || IsWeight ||
      anyOf(Stack, buildsModel))
    return Role::Parameters;
  if (Site.Flags & format::MadeInBackward)
    return IsSaved ? Role::SavedActivations : Role::Gradients;
  if ((Site.Traits & format::Differentiable) || isInModel(Stack))
    return IsSaved ? Role::SavedActivations : Role::Other;
  if (isInOptimizer(Stack))
    return Role::OptimizerState;
  return IsSaved || (Site.Flags & format::Shared) || anyOf(Stack, loadsData) ||
                 isInModel(Symbols.frames(UseOf[Id]))
             ? Role::Inputs
             : Role::Other;
}

Role Roles::of(SiteId Site) {
  if (!Known[Site]) {
    Known[Site] = find(Site);
    auto Source = MovedFrom.find(Site);
    if (Known[Site] == Role::Other && Source != MovedFrom.end() &&
        of(Source->second) == Role::OptimizerState)
      Known[Site] = Role::OptimizerState;
  }
  return *Known[Site];
}

Split Roles::split(unsigned Pool,
                   const std::function<uint64_t(SiteId)> &BytesOf) {
  Split Parts = {};
  for (SiteId Site = 0; Site < Run.Sites.size(); ++Site)
    if (uint64_t Bytes = Run.Sites[Site].Pool == Pool ? BytesOf(Site) : 0)
      Parts[size_t(of(Site))] += Bytes;
  return Parts;
}

std::string trace::describeSplit(const Split &Parts) {
  std::vector<size_t> Order;
  for (size_t Part = 0; Part < Parts.size(); ++Part)
    if (Parts[Part])
      Order.push_back(Part);
  sortBy(Order, [&](size_t Part) { return ~Parts[Part]; });
  std::string Text;
  for (size_t Part : Order)
    Text.append(Text.empty() ? "" : ", ").append(RoleNames[Part]) +=
        ' ' + formatBytes(Parts[Part]);
  return Text;
}
