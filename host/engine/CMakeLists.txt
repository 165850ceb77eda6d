kerndock_host_library(engine DEPENDS platform plan run results)
