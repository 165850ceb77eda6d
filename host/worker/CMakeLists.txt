kerndock_host_library(worker DEPENDS core platform loader measure protocol)
