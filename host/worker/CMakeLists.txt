kerndock_host_library(worker DEPENDS core platform job device store loader engine protocol)
