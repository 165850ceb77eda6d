kerndock_host_library(measure DEPENDS core job device store launch steps plan run results engine)
kerndock_cold_library(measure)  # Its time goes into the kernels that it times.
