kerndock_host_library(protocol DEPENDS core platform job device store loader engine
  LIBRARIES nlohmann_json::nlohmann_json)
