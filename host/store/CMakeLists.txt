kerndock_host_library(store DEPENDS core platform LIBRARIES nlohmann_json::nlohmann_json)
kerndock_cold_sources(store tunings.cpp)
