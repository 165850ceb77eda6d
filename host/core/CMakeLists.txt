kerndock_host_library(core LIBRARIES fmt::fmt Boost::headers nlohmann_json::nlohmann_json)
target_compile_definitions(kerndock_core INTERFACE "KERNDOCK_VERSION=\"${PROJECT_VERSION}\"")
