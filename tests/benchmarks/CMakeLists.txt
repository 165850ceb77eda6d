# Programs that only `./dev bench` needs.
add_custom_target(kerndock_benchmarks)
kerndock_add_subdirectories()
