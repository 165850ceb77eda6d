kerndock_host_library(store DEPENDS core platform LIBRARIES nlohmann_json::nlohmann_json)
include(../cmake/cold_sources.cmake)
kerndock_cold_sources(store tunings.cpp)
