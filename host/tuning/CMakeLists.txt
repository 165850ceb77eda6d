find_package(ZLIB REQUIRED)
kerndock_host_library(tuning
  DEPENDS core platform expr job store protocol worker
  LIBRARIES ZLIB::ZLIB nlohmann_json::nlohmann_json)
