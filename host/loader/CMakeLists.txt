kerndock_host_library(loader DEPENDS core platform ptx device store LIBRARIES Kerndock::sdk)
