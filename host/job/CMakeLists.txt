kerndock_host_library(job DEPENDS core platform expr formats LIBRARIES nlohmann_json::nlohmann_json)
kerndock_cold_sources(job *.cpp EXCEPT space.cpp)
