kerndock_host_library(core LIBRARIES fmt::fmt Boost::headers)
