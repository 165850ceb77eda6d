kerndock_host_library(store DEPENDS core platform)
