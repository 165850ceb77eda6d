kerndock_host_library(conformance DEPENDS core platform loader launch run results engine)
