kerndock_host_library(ptx DEPENDS core platform)
