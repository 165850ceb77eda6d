kerndock_host_library(pages DEPENDS core protocol)
kerndock_cold_library(pages)  # It only formats text.
