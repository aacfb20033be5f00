add_library(fake-blas SHARED support/FakeBlas.cpp)
set_target_properties(fake-blas PROPERTIES OUTPUT_NAME cublas-fake
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
configure_test_target(fake-blas)
