//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The flags, their ranges and their help.
///
//===----------------------------------------------------------------------===//

#include "Options.h"
#include <charconv>
#include <cstdio>
#include <stdexcept>

namespace trainer {
namespace {

struct TextFlag {
  const char *Name, *Value, *Help;
  std::string Options::*Field;
};

struct NumberFlag {
  const char *Name, *Help;
  int64_t Options::*Field;
  int64_t Least, Most;
};

} // namespace

constexpr int64_t Many = 1'000'000'000;

constexpr TextFlag TextFlags[] = {
    {"--data", "FILE", "the text to learn from", &Options::Data},
    {"--device", "NAME", "cpu (the default) or cuda", &Options::Device},
    {"--checkpoints", "DIR", "save here after each epoch, and resume from here",
     &Options::Checkpoints},
    {"--hook", "FILE", "Python code with on_step(step, loss)", &Options::Hook},
};

constexpr NumberFlag NumberFlags[] = {
    {"--steps", "train up to this step", &Options::Steps, 1, Many},
    {"--seed", "picks the first weights", &Options::Seed, 0, UINT32_MAX},
    {"--stages", "processes that share the layers", &Options::Stages, 1, 64},
    {"--layers", "recurrent layers", &Options::Layers, 1, 256},
    {"--width", "features in a layer", &Options::Width, 2, 16384},
    {"--batch", "places in the text read at once", &Options::Batch, 1, 4096},
    {"--length", "bytes from each in a step", &Options::Length, 1, 4096},
    {"--epoch-steps", "steps between validations", &Options::EpochSteps, 1,
     100'000},
    {"--validation-batches", "batches in a validation",
     &Options::ValidationBatches, 1, 1024},
    {"--print-every", "steps between lines of progress", &Options::PrintEvery,
     1, Many},
    {"--loss-scale", "the first loss scale", &Options::LossScale, 1, Many},
    {"--scale-every", "steps without overflow that double it",
     &Options::ScaleEvery, 1, Many},
    {"--gc-every", "steps between Python's collections; 0: never, -1: up to it",
     &Options::GcEvery, -1, Many},
};

static void printHelp() {
  std::puts("Trains a byte-level language model.\n\n"
            "usage: reference-trainer --data FILE [FLAG...]\n");
  const Options Defaults;
  for (const TextFlag &Flag : TextFlags)
    std::printf("  %-20s %-4s  %s\n", Flag.Name, Flag.Value, Flag.Help);
  for (const NumberFlag &Flag : NumberFlags)
    std::printf("  %-20s N     %s (%s)\n", Flag.Name, Flag.Help,
                std::to_string(Defaults.*Flag.Field).c_str());
}

static int64_t parseNumber(const NumberFlag &Flag, const std::string &Text) {
  int64_t Value = 0;
  const char *End = Text.data() + Text.size();
  const auto [Stop, Error] = std::from_chars(Text.data(), End, Value);
  if (Error != std::errc() || Stop != End || Value < Flag.Least ||
      Value > Flag.Most)
    throw std::runtime_error(
        std::string(Flag.Name) + " takes a whole number from " +
        std::to_string(Flag.Least) + " to " + std::to_string(Flag.Most) +
        ", not '" + Text + "'");
  return Value;
}

static void set(Options &Chosen, const std::string &Name,
                const std::string &Value) {
  for (const TextFlag &Flag : TextFlags) {
    if (Name == Flag.Name) {
      if (Value.empty())
        throw std::runtime_error(Name + " needs a " + Flag.Value);
      Chosen.*Flag.Field = Value;
      return;
    }
  }
  for (const NumberFlag &Flag : NumberFlags) {
    if (Name == Flag.Name) {
      Chosen.*Flag.Field = parseNumber(Flag, Value);
      return;
    }
  }
  throw std::runtime_error("unknown flag '" + Name + "'; --help lists them");
}

std::optional<Options> parseOptions(int Count, char **Arguments) {
  Options Chosen;
  for (int I = 1; I < Count; ++I) {
    const std::string Word = Arguments[I];
    if (Word == "--help" || Word == "-h") {
      printHelp();
      return std::nullopt;
    }
    if (const size_t Equals = Word.find('='); Equals != std::string::npos)
      set(Chosen, Word.substr(0, Equals), Word.substr(Equals + 1));
    else
      set(Chosen, Word, ++I < Count ? Arguments[I] : "");
  }
  if (Chosen.Data.empty())
    throw std::runtime_error("name a text to learn from with --data FILE");
  if (Chosen.Device != "cpu" && Chosen.Device != "cuda")
    throw std::runtime_error("--device takes cpu or cuda, not '" +
                             Chosen.Device + "'");
  if (Chosen.Stages > Chosen.Layers)
    throw std::runtime_error("each stage needs a layer; raise --layers");
  if (Chosen.GcEvery >= 0 && Chosen.Hook.empty())
    throw std::runtime_error("--gc-every needs a --hook");
  return Chosen;
}

} // namespace trainer
