kerndock_host_library(results DEPENDS core platform expr device launch plan)
