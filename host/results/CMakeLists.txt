kerndock_host_library(results DEPENDS core platform expr device plan)
