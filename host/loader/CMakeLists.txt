kerndock_host_library(loader DEPENDS core platform ptx device store LIBRARIES Kerndock::sdk)
kerndock_cold_sources(loader toolkit.cpp modules/*.cpp modules/compile/*.cpp
  EXCEPT modules/module.cpp modules/compile/directives.cpp)
