kerndock_host_library(plan DEPENDS core platform formats job store loader launch steps)
