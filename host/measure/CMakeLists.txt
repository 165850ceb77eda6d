kerndock_host_library(measure DEPENDS core job device store launch steps plan run results engine)
