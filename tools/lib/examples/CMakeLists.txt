# SPDX-License-Identifier: MIT
# cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(cpuclk_examples CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CPUCLK REQUIRED IMPORTED_TARGET cpuclk)

add_executable(scope scope.cpp)
target_link_libraries(scope PkgConfig::CPUCLK)

find_package(benchmark QUIET)
if(benchmark_FOUND)
	add_executable(google_benchmark google_benchmark.cpp)
	target_link_libraries(google_benchmark PkgConfig::CPUCLK benchmark::benchmark)
endif()
