//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How each language spells an edit.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPAIR_SPELLER_H
#define TENSORLIFE_REPAIR_SPELLER_H

#include "ir/Program.h"

namespace tensorlife {

/// A result is empty where the language, or the text there, has no such edit.
class Speller {
public:
  static const Speller &of(const Program &P) {
    return P.Written.Spelling == Language::Python ? python() : cxx();
  }

  virtual Edits before(const Program &P, const Statement &Next,
                       llvm::StringRef Code) const = 0;
  virtual Edits after(const Program &P, const Statement &Previous,
                      llvm::StringRef Code) const = 0;

  virtual Edits moveBefore(const Program &, const Statement & /*Moved*/,
                           const Statement & /*Next*/) const {
    return {};
  }

  // These switch autograd off: for all of a function, from a statement to the
  // end of its block, for one initializer, and from one statement to another.
  virtual Edits guardFunction(const Program &, const Function &) const {
    return {};
  }
  virtual Edits guardRest(const Program &, const Function &,
                          const Statement &) const {
    return {};
  }
  virtual Edits guardInitializer(const Program &, const Function &,
                                 Range) const {
    return {};
  }
  virtual Edits guardSpan(const Program &P, const Function &F,
                          const Statement &First,
                          const Statement &Last) const = 0;

  /// Makes a guard last that \p Idle ends at once. Unless it \p KeepsKind, it
  /// becomes one that only switches autograd off.
  virtual Edits reviveGuard(const Program &, const Function &,
                            const Statement & /*Idle*/,
                            bool /*KeepsKind*/) const {
    return {};
  }

  /// A switch, and the statements that all switch it back with the same text.
  struct Restoration {
    struct WayBack {
      const Statement *Text;
      bool EndsBlock; ///< Nothing that the mode matters to runs after it there.
    };
    const Statement &Change;
    bool StopsAutograd;
    llvm::SmallVector<WayBack, 2> Backs;
  };
  /// Takes the way back on every exit from the block of the change.
  virtual Edits restoreOnExit(const Program &, const Function &,
                              const Restoration &) const {
    return {};
  }
  /// What runs on every exit from a block, as in "a guard".
  virtual llvm::StringRef exitHandler() const = 0;

  /// The statement that takes the graph from the tensor in \p Name.
  virtual std::string detach(llvm::StringRef Name, bool MayBeEmpty) const = 0;
  /// Why a call of detach() may fail.
  virtual llvm::StringRef detachHazard() const = 0;
  /// The statement that empties \p N, whether or not it has a value yet.
  virtual std::string releaseAnyway(const Name &N) const { return N.Release; }

protected:
  ~Speller() = default;

private:
  static const Speller &cxx();
  static const Speller &python();
};

/// Inserts the statement \p Code before \p Next. Empty if that can't be done.
inline Edits insertBefore(const Program &P, const Statement &Next,
                          llvm::StringRef Code) {
  return Next.Editable && !Code.empty() ? Speller::of(P).before(P, Next, Code)
                                        : Edits();
}

/// Inserts \p Code after \p Previous, which stands in a block.
inline Edits insertAfter(const Program &P, const Statement &Previous,
                         llvm::StringRef Code) {
  return Previous.Editable && !Code.empty()
             ? Speller::of(P).after(P, Previous, Code)
             : Edits();
}

/// Calls \p Method on the tensor \p Read.
Edits callOn(const Site &Read, llvm::StringRef Method);

/// Makes one edit of those that insert at one place; the later one goes first.
void joinInsertions(Edits &Changes);

} // namespace tensorlife

#endif // TENSORLIFE_REPAIR_SPELLER_H
