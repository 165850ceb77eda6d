kerndock_host_library(worker DEPENDS core platform device loader engine
  LIBRARIES nlohmann_json::nlohmann_json)
