//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The tables of the libraries' effects.
///
//===----------------------------------------------------------------------===//

#include "matchers/Effects.h"
#include "matchers/Library.h"
#include "matchers/Types.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace tensorlife {

Access accessOfQuery(StringRef Name) {
  if (isOneOf(Name, {"data_ptr",
                     "const_data_ptr",
                     "mutable_data_ptr",
                     "accessor",
                     "packed_accessor32",
                     "packed_accessor64",
                     "size",
                     "sizes",
                     "sym_size",
                     "sym_sizes",
                     "dim",
                     "ndimension",
                     "numel",
                     "sym_numel",
                     "nbytes",
                     "itemsize",
                     "element_size",
                     "scalar_type",
                     "dtype",
                     "layout",
                     "defined",
                     "get_device",
                     "is_cpu",
                     "is_cuda",
                     "is_meta",
                     "is_mps",
                     "is_xpu",
                     "is_pinned",
                     "is_complex",
                     "is_floating_point",
                     "is_signed",
                     "is_sparse",
                     "is_quantized",
                     "is_same_size",
                     "toString"}))
    return Access::None;
  if (isOneOf(Name,
              {"stride", "strides", "sym_stride", "sym_strides",
               "storage_offset", "is_contiguous", "suggest_memory_format"}))
    return Access::Layout;
  if (isOneOf(Name, {"requires_grad", "grad_fn", "is_leaf", "output_nr"}))
    return Access::GradFlag;
  return Access::Any;
}

static bool writesThroughParameter(const FunctionDecl *Operator) {
  return llvm::any_of(Operator->parameters(), [](const ParmVarDecl *Parameter) {
    const QualType Type = Parameter->getType();
    return Type->isLValueReferenceType() &&
           !Type.getNonReferenceType().isConstQualified();
  });
}

Access accessOfOperator(const FunctionDecl *Operator,
                        const OperatorInfo *Info) {
  const StringRef Name = nameOf(Operator);
  // A clone would not have the zero strides that expand() gives.
  if (Name.starts_with("as_strided") || Name.starts_with("_reshape_alias") ||
      isOneOf(Name, {"expand", "expand_as", "broadcast_to"}))
    return Access::Layout;
  // Nor would it have the bit that makes a conjugate or a negative lazy.
  if (isOneOf(Name, {"conj", "_conj", "_neg_view", "adjoint", "mH"}))
    return Access::Layout;
  if (isOneOf(Name, {"set_", "resize_", "resize_as_"}))
    return Access::Layout | Access::Identity;
  // Where there is no graph, max_pool1d() lays its result out differently, and
  // eigenvalues may come in another order.
  if (isOneOf(Name,
              {"_unpack_dual", "eigvals", "linalg_eigvals", "max_pool1d"}) ||
      Name.starts_with("_fw_"))
    return Access::GradFlag;
  // These update their statistics or their weights, though all are const.
  if (Name.contains("batch_norm") || Name.starts_with("fused_moving_avg") ||
      isOneOf(Name, {"instance_norm", "embedding", "embedding_bag",
                     "rrelu_with_noise"}))
    return Access::Write;
  if (Info && Info->Alias == Aliasing::InPlace)
    return Access::None;
  if (writesThroughParameter(Operator))
    return Access::Write;
  const bool WrapsOperators = llvm::any_of(
      ArrayRef<StringRef>{"functional", "linalg", "fft", "special", "init"},
      [&](StringRef Space) { return isInNamespace(Operator, Space); });
  return Info || WrapsOperators ? Access::None : Access::Any;
}

bool mayReturnOperand(const FunctionDecl *Operator, const OperatorInfo *Info) {
  const StringRef Name = nameOf(Operator);
  // The table's probes try each operator with few arguments.
  if (Info)
    return isOneOf(Name,
                   {"chain_matmul", "chalf", "diff", "einsum", "gradient"}) ||
           Name.starts_with("to_sparse") || Name.starts_with("_cast_");
  return !Name.ends_with("_loss");
}

bool layerReadsGradFlag(const CXXRecordDecl *Class) {
  return nameOf(Class) == "MaxPool1dImpl" && isTorch(Class);
}

bool hasInPlaceOption(const CXXRecordDecl *Class) {
  Class = Class ? Class->getDefinition() : nullptr;
  if (!Class || !isTorch(Class))
    return false;
  return llvm::any_of(Class->fields(),
                      [](const FieldDecl *Field) {
                        return nameOf(Field) == "inplace_" ||
                               (nameOf(Field) == "options" &&
                                hasInPlaceOption(classOf(Field->getType())));
                      }) ||
         llvm::any_of(Class->bases(), [](const CXXBaseSpecifier &Base) {
           return hasInPlaceOption(classOf(Base.getType()));
         });
}

StringRef moduleMethodRunBy(const FunctionDecl *Function) {
  const StringRef Name = nameOf(Function);
  if (Function->getOverloadedOperator() == OO_LessLess)
    return isa<CXXMethodDecl>(Function) ? "" : "pretty_print";
  if (Name == "eval")
    return "train";
  return isOneOf(Name, {"clone", "load", "pretty_print", "save", "to", "train",
                        "zero_grad"})
             ? Name
             : "";
}

static StringRef ownerOf(const FunctionDecl *Function) {
  return nameOf(dyn_cast<CXXRecordDecl>(Function->getDeclContext()));
}

bool isTorchShim(const FunctionDecl *Function) {
  return (nameOf(Function).starts_with("aoti_torch_") ||
          nameOf(Function) == "torch_call_dispatcher") &&
         Function->isExternC();
}

bool readsGradMode(const FunctionDecl *Function) {
  const StringRef Name = nameOf(Function), Owner = ownerOf(Function);
  if (Name == "aoti_torch_grad_mode_is_enabled")
    return true;
  return isTorch(Function) &&
         ((Owner == "GradMode" && Name == "is_enabled") ||
          (Owner == "AutogradState" && Name == "get_grad_mode") ||
          (Owner == "ThreadLocalState" && isa<CXXConstructorDecl>(Function)) ||
          Name == "compute_requires_grad");
}

bool ignoresGradMode(const FunctionDecl *Function) {
  // These leave a scope and skip the destructor of its guard.
  if (isOneOf(nameOf(Function),
              {"longjmp", "_longjmp", "siglongjmp", "__builtin_longjmp",
               "setcontext", "swapcontext"}))
    return false;
  if (isStd(Function))
    // A deferred task runs where its result is asked for.
    return !ownerOf(Function).contains("future");
  if (isTorchShim(Function))
    return false;
  if (!isTorch(Function))
    return !isStandIn(Function) && !nameOf(Function).starts_with("Py") &&
           (Function->isExternC() || Function->getBuiltinID() ||
            nameOf(Function).starts_with("cuda"));

  return isDeclaredIn(
      Function,
      {"ATen/Context.h", "ATen/Parallel.h", "ATen/TensorIndexing.h",
       "ATen/autocast_mode.h", "ATen/core/Gener", "ATen/cuda/",
       "c10/core/Default", "c10/core/Device", "c10/core/Scalar", "c10/core/Sym",
       "c10/cuda/", "c10/macros/", "c10/util/", "torch/cuda.h", "torch/enum.h",
       "torch/headeronly/", "torch/nn/options/", "torch/expanding_array.h"});
}

} // namespace tensorlife
