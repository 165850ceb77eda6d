kerndock_host_library(device DEPENDS core platform ptx)
# Only the headers: the driver is opened at run time.
target_include_directories(kerndock_device SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
