kerndock_host_library(job DEPENDS core platform expr formats LIBRARIES nlohmann_json::nlohmann_json)
