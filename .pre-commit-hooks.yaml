- id: tensorlife
  name: tensorlife
  description: Finds tensor-lifetime bugs in C++ and Python code that uses torch or CUDA.
  entry: tensorlife check
  # Building LLVM-based tools for each clone would take minutes.
  language: system
  files: '\.(C|c\+\+|cc|cpp|cu|cuh|cxx|h|hh|hpp|hxx|ipynb|py)$'
  # One run analyses the whole program, and uses every core by itself.
  require_serial: true
