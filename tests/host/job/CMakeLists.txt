kerndock_add_tests(job LIBRARIES kerndock_job)
