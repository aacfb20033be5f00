include(TreeSitter)

tensorlife_add_library(tensorlife-python
  USES support matchers ir frontend/python

  SOURCES
    Frontend.cpp
    GuardedCode.cpp
    lowering/Calls.cpp
    lowering/Classes.cpp
    lowering/Conditions.cpp
    lowering/Containers.cpp
    lowering/Definitions.cpp
    lowering/Expressions.cpp
    lowering/Function.cpp
    lowering/Generators.cpp
    lowering/Handlers.cpp
    lowering/KeyFilters.cpp
    lowering/Modules.cpp
    lowering/Objects.cpp
    lowering/Records.cpp
    lowering/Replacements.cpp
    lowering/Statements.cpp
    lowering/Values.cpp
    lowering/Variables.cpp
    models/Builtins.cpp
    models/Collections.cpp
    models/Layers.cpp
    models/Library.cpp
    models/TensorMethods.cpp
    models/Tensors.cpp
    models/Traits.cpp
    names/Imports.cpp
    names/Index.cpp
    names/Wrappers.cpp
    syntax/Forms.cpp
    syntax/Lines.cpp
    syntax/Notebook.cpp
    syntax/Parser.cpp
    types/Classes.cpp
    types/Type.cpp
    types/World.cpp)
target_link_libraries(tensorlife-python PRIVATE tensorlife-tree-sitter)
target_precompile_headers(tensorlife-python PRIVATE
  <llvm/ADT/DenseSet.h> <llvm/ADT/MapVector.h> <llvm/ADT/SetVector.h>
  <llvm/ADT/StringExtras.h> <llvm/ADT/StringSet.h> <llvm/Support/Error.h>
  <deque> <functional> <map>)
