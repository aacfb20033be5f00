//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The tables of Python's libraries.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Library.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tensorlife::python {

bool isOneOf(StringRef Name, StringRef Words) {
  // Every call in a project is looked up in many lists, so none is split.
  const std::string_view All = Words, Wanted = Name;
  for (size_t At = All.find(Wanted); At < All.size();
       At = All.find(Wanted, At + 1))
    if ((At == 0 || All[At - 1] == ' ') &&
        Words.substr(At).split(' ').first == Name)
      return true;
  return false;
}

StringRef lastPart(StringRef Name) { return Name.substr(Name.rfind('.') + 1); }

/// A row for a package holds for all that is in it and has no row of its own.
static const StringMap<Behaviour> &behaviours() {
  static constexpr std::pair<Behaviour, StringLiteral> Rows[] = {
      {Behaviour::Converts,
       "numpy math matplotlib seaborn scipy sklearn statistics cv2 PIL skimage "
       "imageio soundfile librosa time datetime os sys pathlib shutil tempfile "
       "glob re random string csv hashlib uuid platform subprocess psutil "
       "torch.cuda torch.backends torch.random torch.manual_seed torch.seed "
       "torch.set_num_threads torch.get_num_threads torch.set_printoptions "
       "torch.set_float32_matmul_precision torch.use_deterministic_algorithms "
       "torch.Generator torch.Size torch.finfo torch.iinfo torch.equal "
       "torch.allclose torch.testing torch.optim.lr_scheduler "
       "torchvision.utils.save_image torchvision.utils.make_grid gc.collect "
       "builtins.open builtins.any "
       "builtins.all builtins.input builtins.ord "
       "builtins.chr transformers.pipeline"},
      {Behaviour::Prints,
       "builtins.print builtins.str builtins.repr builtins.format logging "
       "warnings pprint pandas wandb mlflow neptune loguru rich tensorboardX "
       "torch.utils.tensorboard tqdm.tqdm.write json.dump json.dumps"},
      {Behaviour::Generic,
       "builtins.pow builtins.divmod builtins.slice math.prod math.sumprod "
       "statistics.median statistics.median_low statistics.median_high "
       "statistics.mode statistics.multimode statistics.quantiles "
       "random.uniform random.triangular random.gauss random.normalvariate "
       "os.getenv os.environ.get os.environ.pop contextlib.nullcontext"},
      {Behaviour::Number,
       "builtins.float builtins.int builtins.bool builtins.round"},
      {Behaviour::Query,
       "builtins.isinstance builtins.issubclass builtins.hasattr "
       "builtins.callable torch.is_tensor torch.numel torch.is_floating_point "
       "torch.is_complex gc.isenabled torch.is_autocast_enabled "
       "torch.distributed.get_rank torch.distributed.get_world_size "
       "torch.distributed.is_initialized torch.distributed.is_available "
       "torch.distributed.barrier"},
      {Behaviour::Updates, "torch.nn.init torch.nn.utils.clip_grad_norm_ "
                           "torch.nn.utils.clip_grad_value_"},
      {Behaviour::Wraps, "torch.compile torch.jit.trace torch.nn.DataParallel "
                         "torch.nn.parallel.DataParallel "
                         "torch.nn.parallel.DistributedDataParallel "
                         "torch.distributed.fsdp.FullyShardedDataParallel "
                         "torch.nn.utils.parametrizations.weight_norm "
                         "torch.nn.utils.parametrizations.spectral_norm "
                         "torch.nn.SyncBatchNorm.convert_sync_batchnorm "
                         "peft.get_peft_model"},
      {Behaviour::Scripts, "torch.jit.script torch.jit.script_method "
                           "torch.jit.script_if_tracing"},
      {Behaviour::Reweights, "torch.nn.utils.weight_norm torch.nn.utils.prune "
                             "torch.nn.utils.spectral_norm"},
      {Behaviour::Same, "torch.autograd.Variable"},
      {Behaviour::Cast, "typing.cast"},
      {Behaviour::List,
       "builtins.list builtins.sorted random.sample random.choices "
       "queue.Queue queue.SimpleQueue queue.LifoQueue"},
      {Behaviour::Set, "builtins.set builtins.frozenset"},
      {Behaviour::Tuple, "builtins.tuple"},
      {Behaviour::Dictionary, "builtins.dict collections.OrderedDict"},
      {Behaviour::DefaultDictionary, "collections.defaultdict"},
      {Behaviour::Deque, "collections.deque"},
      {Behaviour::NamedTupleClass, "collections.namedtuple"},
      {Behaviour::ShallowCopy, "copy.copy"},
      {Behaviour::DeepCopy, "copy.deepcopy"},
      {Behaviour::Pick, "random.choice"},
      {Behaviour::Iterate,
       "builtins.iter builtins.reversed itertools.islice itertools.cycle "
       "itertools.chain tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm "
       "tqdm.autonotebook.tqdm rich.progress.track"},
      {Behaviour::Next, "builtins.next"},
      {Behaviour::Zip, "builtins.zip itertools.product"},
      {Behaviour::Enumerate, "builtins.enumerate"},
      {Behaviour::Map, "builtins.map"},
      {Behaviour::Sum, "builtins.sum"},
      {Behaviour::Absolute, "builtins.abs"},
      {Behaviour::Extreme, "builtins.max builtins.min"},
      {Behaviour::Length, "builtins.len"},
      {Behaviour::Range,
       "builtins.range itertools.count tqdm.trange tqdm.auto.trange"},
      {Behaviour::GetAttribute, "builtins.getattr"},
      {Behaviour::SetAttribute, "builtins.setattr"},
      {Behaviour::Reflect, "builtins.vars dataclasses.asdict "
                           "dataclasses.astuple dataclasses.replace"},
      {Behaviour::ReadVariables,
       "builtins.locals builtins.globals builtins.dir builtins.eval "
       "builtins.exec builtins.breakpoint"},
      {Behaviour::Suppress, "contextlib.suppress pytest.raises "
                            "trio.move_on_after anyio.move_on_after"},
      {Behaviour::Partial, "functools.partial types.MethodType"},
      {Behaviour::Super, "builtins.super"},
      {Behaviour::Thread, "threading.Thread"},
      {Behaviour::Executor,
       "concurrent.futures.ThreadPoolExecutor multiprocessing.pool.ThreadPool"},
      {Behaviour::Watch, "builtins.id weakref sys.getrefcount"},
      {Behaviour::NoGrad,
       "torch.no_grad torch.inference_mode torch.autograd.no_grad "
       "torch.autograd.grad_mode.no_grad"},
      {Behaviour::EnableGrad, "torch.enable_grad"},
      {Behaviour::SetGrad,
       "torch.set_grad_enabled torch.autograd.set_grad_enabled "
       "torch._C._set_grad_enabled"},
      {Behaviour::ReadGrad,
       "torch.is_grad_enabled torch.is_inference_mode_enabled"},
      {Behaviour::Autocast, "torch.autocast torch.amp.autocast "
                            "torch.cuda.amp.autocast torch.cpu.amp.autocast"},
      {Behaviour::NoEffect, "torch.profiler torch.autograd.profiler "
                            "threading.Lock threading.RLock threading.Event"},
      {Behaviour::CollectorOff, "gc.disable"},
      {Behaviour::CollectorOn, "gc.enable"},
      {Behaviour::Backward, "torch.autograd.backward"},
      {Behaviour::Gradient, "torch.autograd.grad"},
      {Behaviour::Checkpoint, "torch.utils.checkpoint.checkpoint"},
      {Behaviour::Parameter, "torch.nn.Parameter torch.nn.parameter.Parameter"},
      {Behaviour::Layer, "torch.nn"},
      {Behaviour::Layers, "torch.nn.Sequential torch.nn.ModuleList"},
      {Behaviour::NamedLayers, "torch.nn.ModuleDict"},
      {Behaviour::List, "torch.nn.ParameterList"},
      {Behaviour::Dictionary, "torch.nn.ParameterDict"},
      {Behaviour::Model,
       "torchvision.models timm.create_model torch.hub.load torch.jit.load "
       "monai.networks.nets segmentation_models_pytorch.create_model "
       "segmentation_models_pytorch.Unet segmentation_models_pytorch.FPN "
       "segmentation_models_pytorch.UnetPlusPlus "
       "segmentation_models_pytorch.DeepLabV3Plus"},
      {Behaviour::SchedulerStep,
       "diffusers.SchedulerMixin.step diffusers.SchedulerMixin.add_noise "
       "diffusers.SchedulerMixin.scale_model_input "
       "diffusers.SchedulerMixin.get_velocity"},
      {Behaviour::Optimizer, "torch.optim"},
      {Behaviour::Scaler, "torch.amp.GradScaler torch.cuda.amp.GradScaler"},
      {Behaviour::ScalesLoss, "apex.amp.scale_loss"},
      {Behaviour::Launcher,
       "accelerate.Accelerator lightning.Fabric lightning.fabric.Fabric"},
      {Behaviour::Distribution, "torch.distributions"},
      {Behaviour::Device, "torch.device"},
      {Behaviour::Dtype,
       "torch.get_default_dtype torch.get_autocast_dtype torch.promote_types "
       "torch.get_autocast_cpu_dtype torch.get_autocast_gpu_dtype"},
      {Behaviour::FromHost,
       "torch.tensor torch.as_tensor torch.from_numpy torch.Tensor "
       "torch.FloatTensor torch.LongTensor torch.IntTensor torch.BoolTensor "
       "torch.ByteTensor"},
      {Behaviour::Load,
       "torch.load safetensors.torch.load_file "
       "torch.hub.load_state_dict_from_url torch.utils.model_zoo.load_url"},
      {Behaviour::Save, "torch.save pickle.dump safetensors.torch.save_file"},
      {Behaviour::SideStream, "torch.cuda.Stream torch.cuda.stream "
                              "torch.cuda.set_stream torch.Stream"},
      {Behaviour::Capture, "torch.cuda.graph torch.cuda.CUDAGraph "
                           "torch.cuda.make_graphed_callables"},
      {Behaviour::Synchronize, "torch.cuda.synchronize"},
      {Behaviour::Collective,
       "torch.distributed.all_reduce torch.distributed.reduce "
       "torch.distributed.broadcast torch.distributed.all_gather "
       "torch.distributed.all_gather_into_tensor "
       "torch.distributed.reduce_scatter_tensor torch.distributed.send "
       "torch.distributed.recv"},
      {Behaviour::Pipeline, "megatron.core.pipeline_parallel.schedules.forward_"
                            "backward_no_pipelining"},
      {Behaviour::PipelineChoice,
       "megatron.core.pipeline_parallel.get_forward_backward_func "
       "megatron.core.pipeline_parallel.schedules.get_forward_backward_func"},
      {Behaviour::Operator,
       "torch.nn.functional torch.linalg torch.fft torch.special "
       "torch.nn.utils.rnn torch.nn.utils.parameters_to_vector "
       "torch._utils._flatten_dense_tensors horovod.torch.allreduce "
       "horovod.torch.allgather einops.rearrange einops.repeat "
       "einops.reduce einops.einsum torch.nested.nested_tensor_from_jagged "
       "torch.nested.as_nested_tensor torch.nested.to_padded_tensor "
       "torch.sparse.mm torch.sparse.addmm torch.sparse.softmax "
       "torch.distributions.kl_divergence torch.distributions.kl.kl_divergence "
       "torchvision.ops.roi_align torchvision.ops.roi_pool "
       "torchvision.ops.box_iou torchvision.ops.generalized_box_iou "
       "torchvision.ops.deform_conv2d torchvision.ops.sigmoid_focal_loss "
       "torch_geometric.nn.global_add_pool torch_geometric.nn.global_max_pool "
       "torch_geometric.nn.global_mean_pool"},
      {Behaviour::Unknown,
       "torch.nn.utils torch.nn.parallel torch.nn.attention torch.cuda.amp "
       "torch.cuda.comm torch.optim.swa_utils sys.modules numpy.load "
       "torch.nn.utils.rnn.PackedSequence random.shuffle "
       // Their transforms may cache a result, with or without its graph.
       "torch.distributions.TransformedDistribution "
       "torch.distributions.transformed_distribution"}};
  static const StringMap<Behaviour> ByName = [] {
    StringMap<Behaviour> Table;
    for (const auto &[Does, Names] : Rows)
      for (const StringRef Name : split(Names, ' '))
        Table[Name] = Does;
    return Table;
  }();
  return ByName;
}

static bool isPipeline(StringRef Class) {
  return Class.starts_with("diffusers.") &&
         lastPart(Class).contains("Pipeline") && !Class.ends_with("Output");
}

/// Hugging Face has too many classes for rows, and names them by a rule.
static Behaviour behaviourOfPretrained(StringRef Class) {
  if (Class.starts_with("diffusers.") && Class.ends_with("Scheduler"))
    return Behaviour::Scheduler;
  if (Class.contains("DataCollator") || Class.contains("Output") ||
      Class.ends_with("Config"))
    return Behaviour::Unknown;
  return Class.contains("Model") || Class.contains("For") ||
                 Class.contains("Autoencoder") || isPipeline(Class)
             ? Behaviour::Model
             : Behaviour::Unknown;
}

Behaviour behaviourOf(StringRef Name) {
  const auto [Owner, Member] = Name.rsplit('.');
  const StringRef Last = lastPart(Name);
  // torchvision's lists of weights lie among its models.
  if (Owner.contains("_Weights"))
    return Behaviour::Unknown;
  if (isOneOf(Member, "from_pretrained from_config"))
    return behaviourOfPretrained(Owner);
  if (isOneOf(Owner, "transformers diffusers") && !Member.empty() &&
      isUpper(Member.front()))
    return behaviourOfPretrained(Name);
  for (StringRef Prefix = Name;; Prefix = Prefix.rsplit('.').first) {
    if (const auto Row = behaviours().find(Prefix); Row != behaviours().end()) {
      const bool IsClass = !Last.empty() && isUpper(Last.front());
      const bool NeedsClass = is_contained(
          {Behaviour::Layer, Behaviour::Distribution}, Row->second);
      const bool IsPackage =
          NeedsClass ||
          is_contained(
              {Behaviour::Converts, Behaviour::Prints, Behaviour::Updates,
               Behaviour::Operator, Behaviour::Model, Behaviour::Optimizer,
               Behaviour::NoEffect, Behaviour::Watch, Behaviour::Reweights},
              Row->second);
      return Prefix == Name || (IsPackage && (IsClass || !NeedsClass))
                 ? Row->second
                 : Behaviour::Unknown;
    }
    if (!Prefix.contains('.'))
      break;
  }
  if (Name.starts_with("builtins.") &&
      (Last.ends_with("Error") || Last == "Exception"))
    return Behaviour::Exception;
  return Owner == "torch" ? Behaviour::Operator : Behaviour::Unknown;
}

StringRef anyFunctionThat(Behaviour Does) {
  return find_if(behaviours(),
                 [&](const auto &Row) { return Row.second == Does; })
      ->first();
}

std::optional<Atom> constantNamed(StringRef Name) {
  if (isOneOf(Name, "math.pi math.e math.inf numpy.pi numpy.inf torch.pi "
                    "torch.inf builtins.__name__ builtins.__file__"))
    return Atom(Kind::Plain);
  // As for any object, and here for a setting that is imported.
  if (Name.ends_with(".dtype") && !isKnownLibrary(Name.split('.').first))
    return Atom(Kind::Dtype);
  if (!Name.consume_front("torch."))
    return std::nullopt;
  if (isOneOf(Name, "float float16 float32 float64 bfloat16 half double "
                    "complex64 complex128 cfloat cdouble") ||
      (Name.starts_with("float8_") && !Name.contains('.')))
    return Atom(Kind::Dtype, false);
  if (isOneOf(Name, "long int int8 int16 int32 int64 uint8 short bool"))
    return Atom(Kind::Dtype, true);
  return std::nullopt;
}

LayerKind layerNamed(StringRef Name) {
  Name = lastPart(Name);
  if (isOneOf(Name, "CrossEntropyLoss NLLLoss"))
    return LayerKind::CrossEntropy;
  if (isOneOf(Name, "RNN LSTM GRU LSTMCell AdaptiveLogSoftmaxWithLoss"))
    return LayerKind::Paired;
  if (Name.ends_with("Loss"))
    return LayerKind::Loss;
  if (Name.starts_with("Transformer"))
    return LayerKind::Fused;
  if (Name == "MultiheadAttention")
    return LayerKind::FusedAttention;
  if (Name.contains("Dropout") || isOneOf(Name, "Identity Flatten Unflatten"))
    return LayerKind::Identity;
  if (Name == "MaxPool1d")
    return LayerKind::MaxPool1d;
  if (Name.contains("Pool") || Name.contains("Pad") ||
      Name.starts_with("Upsampl") || Name.starts_with("Soft") ||
      Name.starts_with("Hard") || Name.starts_with("Log") ||
      Name.starts_with("Pixel") || Name.starts_with("InstanceNorm") ||
      (Name.ends_with("LU") && Name != "PReLU") ||
      isOneOf(Name, "ReLU6 Sigmoid Tanh Tanhshrink Mish Threshold Fold Unfold "
                    "CosineSimilarity PairwiseDistance"))
    return LayerKind::Weightless;
  return LayerKind::Weighted;
}

unsigned positionOfInPlace(StringRef Name) {
  if (isOneOf(Name, "ReLU ReLU6 SELU SiLU Mish Hardsigmoid Hardswish"))
    return 0;
  if (isOneOf(Name, "ELU CELU LeakyReLU") || Name.contains("Dropout"))
    return 1;
  return isOneOf(Name, "Hardtanh Threshold RReLU") ? 2 : UINT_MAX;
}

bool isKnownLibrary(StringRef Name) {
  static const StringSet<> Packages = [] {
    StringSet<> Tops{"typing", "abc", "types", "enum", "io"};
    for (const StringRef Row : behaviours().keys())
      Tops.insert(Row.split('.').first);
    return Tops;
  }();
  return Packages.contains(Name);
}

bool isTensorClass(StringRef Name) {
  return Name.starts_with("torch.") &&
         (Name.ends_with("Tensor") || Name.ends_with(".Variable"));
}

ModelKind modelLoadedBy(StringRef Name) {
  const StringRef Class = Name.rsplit('.').first;
  if (isPipeline(Class) || isPipeline(Name))
    return ModelKind::Pipeline;
  return Class.ends_with("ForCausalLM") || Class.ends_with("ForMaskedLM") ||
                 Class.ends_with("LMHeadModel")
             ? ModelKind::Language
             : ModelKind::Other;
}

bool mayLoadFrozen(StringRef Name) {
  return Name.starts_with("peft.") || Name == "torch.jit.load";
}

bool isLoadingOption(StringRef Name) {
  return isOneOf(
      Name,
      "cache_dir device_map dtype local_files_only low_cpu_mem_usage revision "
      "safety_checker token torch_dtype use_safetensors variant");
}

bool isMetricBase(StringRef Name) { return Name == "torchmetrics.Metric"; }

bool isModuleBase(StringRef Name) {
  return is_contained(
             {Behaviour::Layer, Behaviour::Layers, Behaviour::NamedLayers},
             behaviourOf(Name)) ||
         Name.ends_with("PreTrainedModel") || isMetricBase(Name) ||
         isOneOf(lastPart(Name),
                 "LightningModule ScriptModule ModelMixin MessagePassing");
}

constexpr StringLiteral OtherFrameworks =
    "chainer flax jax jittor keras megengine mlx mxnet oneflow paddle "
    "tensorflow";

bool isOtherFramework(StringRef Name) {
  return isOneOf(Name.split('.').first, OtherFrameworks);
}

static bool importsAnyOf(StringRef Text, StringRef Packages) {
  return any_of(split(Packages, ' '), [&](StringRef Package) {
    return Text.contains(("import " + Package).str()) ||
           Text.contains(("from " + Package).str());
  });
}

bool mentionsTorch(StringRef Text) {
  return Text.contains("torch") ||
         importsAnyOf(Text,
                      "accelerate diffusers lightning peft timm transformers");
}

bool usesOtherFramework(StringRef Text) {
  return !Text.contains("torch") && importsAnyOf(Text, OtherFrameworks);
}

bool isModelPart(StringRef Name) {
  return isOneOf(Name, "backbone classifier decoder embeddings encoder fc "
                       "features head lm_head text_model transformer "
                       "vision_model visual forward_features forward_head "
                       "forward_intermediates encode_image encode_text "
                       "extract_features get_image_features get_text_features");
}

bool isEmptyBase(StringRef Name) {
  return isOneOf(Name,
                 "builtins.object abc.ABC typing.Generic typing.Protocol");
}

bool isOutOfMemoryError(StringRef Name) {
  return Name.starts_with("torch.") && lastPart(Name) == "OutOfMemoryError";
}

Decoration decorationOf(StringRef Name) {
  static constexpr std::pair<Decoration, StringLiteral> Rows[] = {
      {Decoration::Transparent,
       "abc.abstractmethod functools.wraps typing.override typing.final "
       "typing.overload typing_extensions.override torch.jit.export "
       "torch.jit.ignore torch.jit.unused torch.compiler.disable "
       "functools.total_ordering typing.runtime_checkable"},
      {Decoration::Static, "builtins.staticmethod"},
      {Decoration::ClassMethod, "builtins.classmethod"},
      {Decoration::Property, "builtins.property"},
      {Decoration::CachedProperty, "functools.cached_property"},
      {Decoration::ContextManager,
       "contextlib.contextmanager contextlib.asynccontextmanager"},
      {Decoration::Memoise, "functools.lru_cache functools.cache"},
      {Decoration::Dispatch,
       "functools.singledispatch functools.singledispatchmethod"},
      {Decoration::Record, "dataclasses.dataclass attr.s attr.define "
                           "attrs.define attrs.frozen typing.NamedTuple"}};
  for (const auto &[Does, Names] : Rows)
    if (isOneOf(Name, Names))
      return Does;
  return Decoration::Unknown;
}

bool isLoggingMethod(StringRef Name) {
  return isOneOf(Name,
                 "add_scalar add_scalars add_histogram add_image add_images "
                 "log log_dict log_metric log_metrics set_postfix "
                 "set_description debug info warning error format print");
}

bool exhaustsIterable(StringRef Name) {
  return isOneOf(Name, "sum max min any all list tuple set frozenset dict "
                       "sorted join extend update next mean fmean median stdev "
                       "fsum prod deque Counter OrderedDict ModuleList");
}

bool isPipelineOption(StringRef Name) {
  return isOneOf(Name, "num_inference_steps guidance_scale negative_prompt "
                       "num_images_per_prompt");
}

bool altersModules(StringRef Name) {
  return isOneOf(
      Name, "register_forward_hook register_forward_pre_hook "
            "register_module_forward_hook register_module_forward_pre_hook "
            "saved_tensors_hooks set_submodule _modules _forward_hooks "
            "_forward_pre_hooks");
}

StringRef methodRunOnParts(StringRef Name) {
  static constexpr std::pair<StringLiteral, StringLiteral> Rows[] = {
      {"train", "train eval"},
      {"_apply",
       "to cuda cpu float half double bfloat16 to_empty share_memory"},
      {"_load_from_state_dict", "load_state_dict"}};
  for (const auto &[OnParts, Names] : Rows)
    if (isOneOf(Name, Names))
      return OnParts;
  return {};
}

bool isSpecialName(StringRef Name) {
  return Name.consume_front("__") && Name.ends_with("__");
}

bool isModelledMethod(StringRef Name) {
  Name = Name.drop_front(2).drop_back(2);
  constexpr StringLiteral Arithmetic =
      "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift";
  return isOneOf(Name, "init post_init init_subclass class_getitem call len "
                       "getitem setitem delitem iter next enter exit getattr "
                       "setattr abs neg pos invert bool int float index "
                       "contains hash eq ne lt le gt ge str repr format "
                       "getstate setstate") ||
         isOneOf(Name, Arithmetic) ||
         ((Name.consume_front("r") || Name.consume_front("i")) &&
          isOneOf(Name, Arithmetic));
}

bool isImplicitMethod(StringRef Name) {
  return Name.consume_front("__") && Name.consume_back("__") &&
         isOneOf(Name, "bool int float complex index round len contains hash "
                       "eq ne lt le gt ge str repr format getattr getattribute "
                       "delattr get delete delitem missing reversed array del "
                       "copy deepcopy getstate setstate reduce new");
}

bool runsCodeInStrings(StringRef Name) {
  return isOneOf(Name.split('.').first,
                 "timeit cProfile profile pdb doctest") ||
         Name.starts_with("torch.utils.benchmark");
}

bool isTestFile(StringRef Path) {
  const StringRef Name = sys::path::filename(Path);
  return Name.starts_with("test_") || Name.ends_with("_test.py") ||
         Name == "conftest.py" || Path.contains("/tests/") ||
         Path.contains("/test/");
}

const Hook *findHook(StringRef Base, StringRef Method) {
  static constexpr Hook Hooks[] = {
      {"LightningModule", "training_step", Mode::On, true},
      {"LightningModule", "on_train_epoch_end", Mode::On, false},
      {"LightningModule", "on_train_batch_end", Mode::On, false},
      {"LightningModule", "validation_step", Mode::Off, false},
      {"LightningModule", "test_step", Mode::Off, false},
      {"LightningModule", "predict_step", Mode::Off, false},
      {"LightningModule", "on_validation_epoch_end", Mode::Off, false},
      {"LightningModule", "on_test_epoch_end", Mode::Off, false},
      {"Callback", "on_train_epoch_end", Mode::On, false},
      {"Callback", "on_train_batch_end", Mode::On, false},
      {"Trainer", "compute_loss", Mode::On, true, true},
      {"Seq2SeqTrainer", "compute_loss", Mode::On, true, true},
      {"SFTTrainer", "compute_loss", Mode::On, true, true},
      {"TrainerCallback", "on_step_end", Mode::On, false},
      {"TrainerCallback", "on_epoch_end", Mode::On, false}};
  for (const Hook &Row : Hooks)
    if (Row.Method == Method && Row.Base == lastPart(Base))
      return &Row;
  return nullptr;
}

} // namespace tensorlife::python
