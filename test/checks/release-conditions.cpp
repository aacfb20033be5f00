// RUN: %check_tensorlife %s
// A release is applied only when nothing that borrows from the holder outlasts it.
#include "Training.h"

static std::vector<Tensor> collect() {
  std::vector<Tensor> all;
  for (int step = 0; step < stepCount(); ++step)
    all.push_back(nextBatch()); // NOLINT
  return all;
}

int64_t shapeIsReadAfterTraining(Encoder &model) {
  std::vector<Tensor> parts = collect();
  const torch::IntArrayRef shape = parts[0].sizes();
  trainOnce(model);
  return shape[0];
}

int64_t shapesAreCollected(Encoder &model) {
  std::vector<Tensor> parts;
  std::vector<torch::IntArrayRef> shapes;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor part = nextBatch();
    shapes.push_back(part.sizes());
    parts.push_back(part);
  }
  total(torch::cat(parts));
  trainOnce(model);
  return shapes[0][0];
}

static torch::IntArrayRef shapeOf(const Tensor &of) { return of.sizes(); }

int64_t helperReturnsTheShape(Encoder &model) {
  std::vector<Tensor> parts = collect();
  const int64_t &rows = shapeOf(parts.back())[0];
  trainOnce(model);
  return rows;
}

float elementIsReadByReference(Encoder &model) {
  std::vector<Tensor> parts = collect();
  const float &corner = parts[0].accessor<float, 2>()[0][0];
  trainOnce(model);
  return corner;
}

char bytesAreRead(Encoder &model) {
  std::vector<Tensor> parts = collect();
  const char *bytes = static_cast<const char *>(parts[0].data_ptr());
  trainOnce(model);
  return bytes[0];
}

static const Tensor *remembered;
static void remember(const Tensor &entry) { remembered = &entry; }

double helperKeepsTheAddress(Encoder &model) {
  std::vector<Tensor> parts = collect();
  remember(parts[0]);
  trainOnce(model);
  return total(*remembered);
}

struct Named {
  std::string name;
  Tensor value;
};

size_t nameIsViewed(Encoder &model) {
  std::vector<Named> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows.push_back({"row", nextBatch()});
  const std::string_view first = rows[0].name;
  trainOnce(model);
  return first.find('o');
}

static size_t lengthOf(const std::string &text) { return text.size(); }

size_t loansEndInTime(Encoder &model) {
  std::vector<Named> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows.push_back({"row", nextBatch()}); // warning: tensor-container-outlives-loop
  const torch::IntArrayRef shape = rows[0].value.sizes();
  const size_t size = lengthOf(rows[0].name) + shape[0];
  //=> rows.clear();
  trainOnce(model);
  return size;
}

void showShape(torch::IntArrayRef shape);

void unknownCodeGetsTheShape(Encoder &model) {
  std::vector<Tensor> parts;
  for (int step = 0; step < stepCount(); ++step)
    parts.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  showShape(parts[0].sizes()); // note: the edit is not applied because of this
  trainOnce(model); // note: code that was not analysed gets a pointer into it
}

void tableOfPointers(Encoder &model, float **table) {
  std::vector<Tensor> parts = collect();
  std::vector<float *> addresses;
  for (const Tensor &part : parts)
    addresses.push_back(part.data_ptr<float>());
  cudaMemcpy(table, addresses.data(), addresses.size() * sizeof(float *), cudaMemcpyHostToDevice);
  trainOnce(model);
}

void graphIsReplayed(Encoder &model, cudaGraphExec_t graph, cudaStream_t stream) {
  std::vector<Tensor> parts = collect();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  const Tensor joined = torch::cat(parts);
  trainOnce(model);
  cudaGraphLaunch(graph, stream);
}

// On the CPU, to() returns the tensor that the pointer is into.
float moveMayReturnItsOperand(Encoder &model) {
  std::vector<Tensor> parts;
  const float *last = nullptr;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor host = torch::rand({256, 512});
    last = host.data_ptr<float>();
    parts.push_back(host.to(pickDevice())); // warning: tensor-container-outlives-loop
  }
  total(torch::cat(parts));
  trainOnce(model); // note: a pointer into it may be read later
  return *last;
}

struct Summary {
  explicit Summary(const std::vector<Tensor> *of) : of(of) {}
  ~Summary() { total(torch::cat(*of)); }
  const std::vector<Tensor> *of;
};

void destructorOnTheHeap(Encoder &model) {
  std::vector<Tensor> parts;
  for (int step = 0; step < stepCount(); ++step)
    parts.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(parts));
  const auto summary = std::make_shared<Summary>(&parts); // note: a destructor that was not analysed
  trainOnce(model);
}

static std::vector<Tensor> history;

// Nothing shows that this is called only once.
void globalListGrowsAcrossCalls() {
  Encoder model;
  for (int step = 0; step < stepCount(); ++step)
    history.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(history));
  trainOnce(model); // note: a later call may see the emptied value
}

static int slot = 0;
static Tensor flipAndMake() {
  slot = 1 - slot;
  return torch::rand({2048, 2048}, pickDevice());
}

void statementMovesTheIndex() {
  std::array<Tensor, 2> fields{torch::rand({2048, 2048}, pickDevice()), torch::rand({2048, 2048}, pickDevice())};
  for (int step = 0; step < stepCount(); ++step)
    fields[slot] = flipAndMake(); // warning: tensor-allocate-before-free // note: may change which place the name means
}

float newValueReadsTheOldData() {
  Tensor field = torch::rand({2048, 2048});
  for (int step = 0; step < stepCount(); ++step) {
    const float &corner = *field.data_ptr<float>();
    field = torch::full({2048, 2048}, corner + 1);
  }
  return total(field);
}

int countsNewAddresses() {
  Tensor field = torch::rand({2048, 2048});
  int moves = 0;
  for (int step = 0; step < stepCount(); ++step) {
    const void *before = field.data_ptr();
    field = torch::rand({2048, 2048}); // warning: tensor-allocate-before-free // note: may notice when it is freed
    moves += before != field.data_ptr();
  }
  return moves;
}

static void reshapeTo(Tensor &field, torch::IntArrayRef shape) {
  field = torch::rand({2048, shape[1]}, pickDevice()); // warning: tensor-allocate-before-free // note: an argument may point into it
}

void argumentIsTheOldShape() {
  Tensor field = torch::rand({2048, 2048}, pickDevice());
  reshapeTo(field, field.sizes());
}

// A conversion to the type that a tensor has copies nothing.
double tensorOverTheAddressIsConverted(Encoder &model) {
  std::vector<Tensor> parts;
  for (int step = 0; step < stepCount(); ++step)
    parts.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  const Tensor first = torch::from_blob(parts[0].data_ptr(), {512}, parts[0].options()).to(torch::kFloat);
  trainOnce(model); // note: a pointer into it may be read later
  return total(first);
}

double referenceToAGradient(Encoder &model) {
  std::vector<Tensor> parts = collect();
  const Tensor &gradient = parts[0].grad();
  trainOnce(model);
  return total(gradient);
}

void newGradientReadsTheOld(Tensor &weight) {
  Tensor master = torch::rand({2048, 2048}, pickDevice());
  master.mutable_grad() = weight.grad().to(torch::kFloat);
  const Tensor &old = master.grad();
  master.mutable_grad() = old.to(torch::kDouble);
}

void newWeightRunsItsLayer() {
  torch::nn::Linear layer(2048, 2048);
  torch::NoGradGuard guard;
  for (int step = 0; step < stepCount(); ++step)
    layer->weight = torch::rand({2048, 2048}, pickDevice()) * layer(torch::ones({1, 2048})).mean();
}

static const float *corner;
static float readCorner() { return *corner; }

void plainHelperReadsAGlobalAddress() {
  Tensor field = torch::rand({2048, 2048});
  for (int step = 0; step < stepCount(); ++step) {
    corner = field.data_ptr<float>();
    field = torch::full({2048, 2048}, readCorner()); // warning: tensor-allocate-before-free // note: not followed to its end
  }
}

struct Noisy {
  Tensor value, noise = torch::rand({4});
};

void arrayWouldConstructItsEntries(Encoder &model) {
  std::array<Noisy, 4> slots;
  for (Noisy &each : slots)
    each.value = nextBatch(); // warning: tensor-container-outlives-loop
  total(slots[0].value);
  trainOnce(model); // note: it constructs the entries anew
}

bool weakPointerTells(Encoder &model) {
  std::vector<std::shared_ptr<Named>> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows.push_back(std::make_shared<Named>(Named{"row", nextBatch()})); // warning: tensor-container-outlives-loop
  const std::weak_ptr<Named> first = rows[0];
  trainOnce(model); // note: when a shared object is destroyed
  const std::shared_ptr<Named> alive = first.lock();
  return alive != nullptr;
}

size_t iteratorsAreMeasured(Encoder &model) {
  std::list<Tensor> parts;
  for (int step = 0; step < stepCount(); ++step)
    parts.push_back(nextBatch());
  const auto begin = parts.begin(), end = parts.end();
  trainOnce(model);
  return std::distance(begin, end);
}

struct Session {
  int steps = 0;
};

static std::shared_ptr<Session> currentSession() {
  static std::weak_ptr<Session> cache;
  std::shared_ptr<Session> session = cache.lock();
  if (!session)
    cache = session = std::make_shared<Session>();
  return session;
}

struct Workspace {
  Workspace() : session(currentSession()), grid(torch::rand({2048, 2048}, pickDevice())) {}

  std::shared_ptr<Session> session;
  Tensor grid;
};

void codeWithNoTensorWatchesAMember() {
  std::unique_ptr<Workspace> workspace;
  for (int step = 0; step < stepCount(); ++step) {
    workspace = std::make_unique<Workspace>(); // warning: tensor-allocate-before-free // note: when a shared object is destroyed
    total(workspace->grid * ++workspace->session->steps);
  }
}
