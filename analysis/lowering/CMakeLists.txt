tensorlife_add_library(tensorlife-lowering
  Bindings.cpp
  BufferModel.cpp
  Calls.cpp
  Constants.cpp
  Construction.cpp
  ContainerModel.cpp
  ControlFlow.cpp
  CudaModel.cpp
  DeclaredModel.cpp
  Emitter.cpp
  Expressions.cpp
  HandleTypes.cpp
  Handles.cpp
  Loans.cpp
  LoanTracer.cpp
  LostCode.cpp
  ModuleModel.cpp
  Outline.cpp
  Recovery.cpp
  SourceMap.cpp
  Spellings.cpp
  StdModel.cpp
  StreamModel.cpp
  Survey.cpp
  SwitchModel.cpp
  TensorModel.cpp
  ThreadModel.cpp
  Unfollowed.cpp
  Unit.cpp
  UnseenCode.cpp
  Variables.cpp)

# Nearly all of the time to compile each of these goes into Clang's headers.
target_precompile_headers(tensorlife-lowering PRIVATE
  <clang/AST/ASTContext.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
  <clang/AST/StmtCXX.h>)
