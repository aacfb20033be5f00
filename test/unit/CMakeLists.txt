find_package(GTest REQUIRED)

# No Clang here: the facts, and all that is built on them, do without it.
add_executable(tensorlife-unit-tests
  AnalysisTest.cpp
  FixesTest.cpp
  ReuseTest.cpp
  SerializationTest.cpp
  SparseBitsTest.cpp
  ThinVectorTest.cpp)
tensorlife_configure_target(tensorlife-unit-tests)
target_link_libraries(tensorlife-unit-tests PRIVATE
  tensorlife-checks GTest::gtest_main LLVM)
