kerndock_host_library(loader DEPENDS core platform device LIBRARIES Kerndock::sdk)
