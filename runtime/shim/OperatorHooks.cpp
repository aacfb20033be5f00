//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Sees which blocks each operator is given.
///
/// A callback of the profiler's kind makes the dispatcher box the arguments,
/// and pass them to a function that the shim stands in for.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/OperatorHooks.h"
#include "runtime/shim/Hook.h"
#include "runtime/shim/Session.h"
#include "runtime/shim/TorchLayout.h"

using namespace tensorlife::format;
using namespace tensorlife::shim;
using torch::Value;
using torch::ValueKind;

#define RUN_RECORD_FUNCTION                                                    \
  "_ZN3c1010Dispatcher17runRecordFunctionERN2at14RecordFunctionESt17"          \
  "reference_wrapperIKNS_14FunctionSchemaEENS_11DispatchKeyE"
#define RECORD_1 RUN_RECORD_FUNCTION "NS_8ArrayRefIKNS_6IValueEEE"
#define RECORD_2                                                               \
  RUN_RECORD_FUNCTION "NS_14DispatchKeySetENS_8ArrayRefIKNS_6IValueEEE"
#define ADD_CALLBACK "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE"
#define DISABLE_CALLBACK "_ZN2at15disableCallbackEm"
#define ENABLE_CALLBACK "_ZN2at16reenableCallbackEm"
#define NAME_OF_CALL "_ZNK2at14RecordFunction4nameEv"

TENSORLIFE_HOOK void record1(void *, const void *, int, const Value *,
                             size_t) __asm__(RECORD_1);
TENSORLIFE_HOOK void record2(void *, const void *, int, uint64_t, const Value *,
                             size_t) __asm__(RECORD_2);

namespace {

/// at::RecordFunctionCallback.
struct Callback {
  OwningPointer (*Start)(const void *Call);
  void (*End)(const void *Call, void *Context);
  double Probability;
  /// The first of them is that of operators.
  bool Scopes[10];
  bool NeedsInputs, NeedsOutputs, NeedsIds;
};

enum class Effect : uint8_t {
  Plain = 1,
  Adds,
  Scales,
  /// It takes only the shape and the type of its argument.
  Imitates,
  /// It goes on reading its arguments after it has returned.
  Communicates,
  /// It reads weights that are packed into an object.
  ReadsPacked,
};

struct Traits {
  Effect Does;
  /// Whether it changes its first argument.
  bool IsInPlace;
};

/// Goes through one call's arguments.
class ArgumentReader {
public:
  ArgumentReader(Recorder &State, Effect Does, bool IsOutermost)
      : State(State), Does(Does), IsOutermost(IsOutermost) {}

  void read(torch::Values Arguments);
  bool sums() const { return Sums; }

private:
  void readTensor(uintptr_t Tensor);

  Recorder &State;
  Effect Does;
  bool IsOutermost;
  bool Sums = Does == Effect::Adds || Does == Effect::Scales;
};

} // namespace

static std::atomic<bool> Watching;

static Effect classify(std::string_view Name) {
  constexpr struct {
    std::string_view Name;
    Effect Does;
  } Table[] = {{"aten::add", Effect::Adds},
               {"aten::add_", Effect::Adds},
               {"aten::cat", Effect::Adds},
               {"aten::stack", Effect::Adds},
               {"aten::div", Effect::Scales},
               {"aten::div_", Effect::Scales},
               {"aten::mean", Effect::Scales},
               {"aten::mul", Effect::Scales},
               {"aten::mul_", Effect::Scales},
               {"aten::neg", Effect::Scales},
               {"aten::sum", Effect::Scales},
               {"c10d", Effect::Communicates},
               {"c10d_functional", Effect::Communicates},
               {"_c10d_functional", Effect::Communicates},
               {"symm_mem", Effect::Communicates},
               {"mkldnn_prepacked", Effect::ReadsPacked},
               {"prepacked", Effect::ReadsPacked},
               {"quantized", Effect::ReadsPacked},
               {"sparse", Effect::ReadsPacked}};
  constexpr std::string_view Imitations[] = {
      "aten::empty_like", "aten::full_like", "aten::new_empty",
      "aten::new_full",   "aten::new_ones",  "aten::new_zeros",
      "aten::ones_like",  "aten::rand_like", "aten::randn_like",
      "aten::zeros_like"};
  for (std::string_view Each : Imitations)
    if (Each == Name)
      return Effect::Imitates;
  std::string_view Space = Name;
  Space.remove_suffix(Name.size() - std::min(Name.find(':'), Name.size()));
  for (const auto &Row : Table)
    if (Row.Name == Name || Row.Name == Space)
      return Row.Does;
  return Effect::Plain;
}

static Traits traitsOf(const void *Call, const void *Schema) {
  static SharedCache<4096> Cache;
  uint64_t Key = mix(0, addressOf(Schema)) | 1;
  uint64_t Packed = Cache.find(Key);
  if (!Packed) {
    std::string_view Name =
        hidden<const char *(const void *)>(NAME_OF_CALL)(Call);
    Packed =
        uint64_t(classify(Name)) << 1 | (!Name.empty() && Name.back() == '_');
    Cache.insert(Key, Packed);
  }
  return {Effect(Packed >> 1), (Packed & 1) != 0};
}

static Tick lifeOfFirst(Recorder &State, torch::Values Arguments) {
  const Block *First =
      Arguments.Begin != Arguments.End &&
              torch::kindOf(*Arguments.Begin) == ValueKind::Tensor
          ? State.blockOf(Arguments.Begin->Payload)
          : nullptr;
  return First ? First->Watched.Life : Never;
}

void ArgumentReader::readTensor(uintptr_t Tensor) {
  Block *Used = State.blockOf(Tensor);
  if (!Used) {
    ThisThread.Operator.IsBlind |= torch::isOpaque(Tensor);
    return;
  }
  State.File.setFlag(SeesUses);
  uint64_t Elements = torch::elementsOf(Tensor);
  State.Uses.use(*Used, Elements, IsOutermost);
  // A graph that is captured now reads the block again at each replay.
  if (Does == Effect::Communicates || State.Graphs.isCapturing())
    State.Uses.flag(*Used, Exposed);

  const Block::Watch &Its = Used->Watched;
  ThisThread.Operator.Origin = std::min(ThisThread.Operator.Origin, Its.Origin);
  Sums &=
      Does == Effect::Scales && Its.Origin != Never ? Its.IsSum : Elements == 1;
}

void ArgumentReader::read(torch::Values Arguments) {
  for (const Value &Each : Arguments) {
    ValueKind Kind = torch::kindOf(Each);
    if (Kind == ValueKind::Tensor)
      readTensor(Each.Payload);
    else if (Kind == ValueKind::List)
      read(torch::entriesOf(Each));
  }
}

static void beginOperator(const void *Call, const void *Schema,
                          torch::Values Arguments) {
  // PyTorch's profiler brings calls here too, whose end the shim would miss.
  if (std::exchange(ThisThread.AnnouncedCall, nullptr) != Call)
    return;
  auto [Does, IsInPlace] = traitsOf(Call, Schema);
  Session Open(Session::ExistingTrace);
  if (!Open)
    return;
  bool IsOutermost = Open->Uses.beginOperator(Call);
  if (!Open->Uses.isOpen() || Does == Effect::Imitates)
    return;
  ArgumentReader Reader(*Open, Does, IsOutermost);
  Reader.read(Arguments);
  if (IsOutermost)
    ThisThread.Operator.Sums = Reader.sums();
  if (IsOutermost && IsInPlace)
    ThisThread.Operator.Written = lifeOfFirst(*Open, Arguments);
  ThisThread.Operator.IsBlind |= Does == Effect::ReadsPacked;
  if (torch::isLayoutUnknown())
    Open->giveUpOnUses();
}

static OwningPointer announceCall(const void *Call) {
  ThisThread.AnnouncedCall = Call;
  return {};
}

static void endCall(const void *Call, void *) {
  if (ThisThread.Operator.Call != Call)
    return;
  if (Session Open{Session::ExistingTrace}) {
    StackId Stack = 0;
    if (Open->Uses.operatorNeedsStack())
      Stack = isInBackward() ? Open->BackwardCall : Open->intern(Open.stack());
    Open->Uses.endOperator(Stack);
  }
  ThisThread.Operator.Call = nullptr;
}

void record1(void *Call, const void *Schema, int Key, const Value *Arguments,
             size_t Count) {
  hidden<decltype(record1)>(RECORD_1)(Call, Schema, Key, Arguments, Count);
  beginOperator(Call, Schema, {Arguments, Arguments + Count});
}

void record2(void *Call, const void *Schema, int Key, uint64_t Keys,
             const Value *Arguments, size_t Count) {
  hidden<decltype(record2)>(RECORD_2)(Call, Schema, Key, Keys, Arguments,
                                      Count);
  beginOperator(Call, Schema, {Arguments, Arguments + Count});
}

bool tensorlife::shim::hasOperators() {
  return findSymbol("_ZN2at15sequence_number4peekEv").Begin;
}

bool tensorlife::shim::canWatchOperators() {
  for (const char *Name :
       {ADD_CALLBACK, DISABLE_CALLBACK, ENABLE_CALLBACK, NAME_OF_CALL})
    if (!hidden<void>(Name))
      return false;
  return hidden<void>(RECORD_1) || hidden<void>(RECORD_2);
}

void tensorlife::shim::watchOperators(bool On) {
  static std::atomic<bool> Switching;
  static uint64_t Handle;
  // If another thread is at it, a later session finds what is left to do.
  if (Watching == On || Switching.exchange(true))
    return;
  if (!Handle)
    Handle = hidden<uint64_t(Callback)>(ADD_CALLBACK)(
        {announceCall, endCall, 1.0, {true}, true, false, false});
  else
    hidden<void(uint64_t)>(On ? ENABLE_CALLBACK : DISABLE_CALLBACK)(Handle);
  Watching = On;
  Switching = false;
}

bool tensorlife::shim::areOperatorsWatched() {
  return Watching.load(std::memory_order_relaxed);
}
