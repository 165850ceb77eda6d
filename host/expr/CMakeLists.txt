kerndock_host_library(expr DEPENDS core)
