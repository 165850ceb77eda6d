kerndock_host_library(run DEPENDS core platform formats device launch steps plan)
