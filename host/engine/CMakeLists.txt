kerndock_host_library(engine DEPENDS core platform expr formats job device loader)
