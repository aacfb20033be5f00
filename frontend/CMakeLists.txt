tensorlife_add_library(tensorlife-frontend
  USES clang support matchers ir
  SOURCES
    Options.cpp
    UnitFacts.cpp
    UnparsedCallers.cpp
    cxx/CodeWords.cpp
    cxx/commands/ClangCommand.cpp
    cxx/commands/Compilation.cpp
    cxx/commands/CompileSteps.cpp
    cxx/commands/Database.cpp
    cxx/commands/Nvcc.cpp
    cxx/commands/NvccMacros.cpp
    cxx/nobuild/Directives.cpp
    cxx/nobuild/Guess.cpp
    cxx/nobuild/Libraries.cpp
    cxx/nobuild/SourceTree.cpp
    cxx/OptionNames.cpp
    cxx/parse/Frontend.cpp
    cxx/parse/HeaderLayer.cpp
    cxx/parse/LibraryOptions.cpp
    cxx/parse/MacroWatcher.cpp
    cxx/parse/Parse.cpp
    cxx/parse/RecordingFileSystem.cpp
    cxx/parse/SharedHeaders.cpp
    cxx/parse/SharingGuard.cpp
    cxx/parse/Survey.cpp
    cxx/SkippedBodies.cpp
    cxx/standins/Entity.cpp
    cxx/standins/Macros.cpp
    cxx/standins/StandIns.cpp
    cxx/standins/Uses.cpp
    cxx/standins/Words.cpp
    cxx/UnitRecorder.cpp)

tensorlife_add_library(tensorlife-lowering
  USES clang support matchers ir
  SOURCES
    cxx/lowering/Calls.cpp
    cxx/lowering/Constants.cpp
    cxx/lowering/Construction.cpp
    cxx/lowering/ControlFlow.cpp
    cxx/lowering/Emitter.cpp
    cxx/lowering/Expressions.cpp
    cxx/lowering/LoanTracer.cpp
    cxx/lowering/Loans.cpp
    cxx/lowering/Outline.cpp
    cxx/lowering/Recovery.cpp
    cxx/lowering/SourceMap.cpp
    cxx/lowering/Spellings.cpp
    cxx/lowering/Unfollowed.cpp
    cxx/lowering/Unit.cpp
    cxx/lowering/Variables.cpp
    cxx/models/BufferModel.cpp
    cxx/models/ContainerModel.cpp
    cxx/models/CudaModel.cpp
    cxx/models/DeclaredModel.cpp
    cxx/models/ModuleModel.cpp
    cxx/models/StdModel.cpp
    cxx/models/StreamModel.cpp
    cxx/models/SwitchModel.cpp
    cxx/models/TensorModel.cpp
    cxx/models/ThreadModel.cpp
    cxx/survey/Bindings.cpp
    cxx/survey/HandleTypes.cpp
    cxx/survey/Handles.cpp
    cxx/survey/LostCode.cpp
    cxx/survey/Survey.cpp
    cxx/survey/UnseenCode.cpp)
# Nearly all of the time to compile each of these goes into Clang's headers.
target_precompile_headers(tensorlife-lowering PRIVATE
  <clang/AST/ASTContext.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
  <clang/AST/StmtCXX.h>)
target_link_libraries(tensorlife-frontend PUBLIC tensorlife-lowering)
