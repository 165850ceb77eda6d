kerndock_host_library(worker DEPENDS core platform loader measure protocol)
kerndock_cold_library(worker)  # It only passes messages on.
