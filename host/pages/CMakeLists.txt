kerndock_host_library(pages DEPENDS core protocol)
if(NOT MSVC)
  # It only formats text, so more optimising would cost compile time and gain nothing.
  target_compile_options(kerndock_pages PRIVATE "$<$<CONFIG:Release>:-O1>")
endif()
