kerndock_add_plugin(sdk_features fixtures/features.cu ARCHITECTURES)
kerndock_add_plugin(sdk_managed fixtures/managed.cu ARCHITECTURES)
kerndock_add_plugin(sdk_tutorial fixtures/tutorial.cu fixtures/per_thread.cu ARCHITECTURES)
set_source_files_properties(fixtures/per_thread.cu PROPERTIES
  COMPILE_OPTIONS --default-stream=per-thread)
# With machine code, as only then does nvcc link the files' device code itself.
kerndock_add_plugin(sdk_linked fixtures/linked.cu fixtures/linked_library.cu
  SEPARABLE ARCHITECTURES 90)
kerndock_add_plugin(sdk_detours fixtures/detours.cu ARCHITECTURES)
kerndock_add_plugin(sdk_early fixtures/early.cu ARCHITECTURES)
kerndock_add_plugin(sdk_helped fixtures/helped.cu ARCHITECTURES)
add_library(sdk_helper SHARED fixtures/helper.cu)
set_target_properties(sdk_helper PROPERTIES CUDA_ARCHITECTURES 75-virtual CUDA_RUNTIME_LIBRARY Static
  LIBRARY_OUTPUT_DIRECTORY helper)
target_link_libraries(sdk_helped PRIVATE sdk_helper)
kerndock_add_plugin(stream_order fixtures/stream_order.cu ARCHITECTURES)
kerndock_add_plugin(stream_order_90 fixtures/stream_order.cu ARCHITECTURES 90)
if(TARGET CUDA::cublas)
  kerndock_add_plugin(vendor_order fixtures/vendor_order.cu ARCHITECTURES)
  target_link_libraries(vendor_order PRIVATE CUDA::cublas)
  add_dependencies(stream_order vendor_order)
endif()

# Building this is the test that plugin.h is strict C99 and strict C++11.
foreach(extension IN ITEMS c cpp)
  file(CONFIGURE OUTPUT "strict_header.${extension}" CONTENT "#include <kerndock/plugin.h>\n")
  list(APPEND strict_sources "${CMAKE_CURRENT_BINARY_DIR}/strict_header.${extension}")
endforeach()
add_library(sdk_strict_header OBJECT ${strict_sources})
target_link_libraries(sdk_strict_header PRIVATE Kerndock::sdk)
set_target_properties(sdk_strict_header PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 11)
if(NOT MSVC)
  target_compile_options(sdk_strict_header PRIVATE -pedantic-errors -Wall -Wextra -Werror)
endif()

kerndock_add_tests(sdk LIBRARIES kerndock_command_support Kerndock::sdk)
add_dependencies(sdk_tests
  sdk_detours sdk_early sdk_helped
  sdk_features sdk_managed sdk_tutorial sdk_linked sdk_strict_header stream_order stream_order_90 vector)
