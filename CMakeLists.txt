cmake_minimum_required(VERSION 3.26)
project(hiercluster LANGUAGES C)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

option(HIERCLUSTER_SANITIZE "Build with bounds checks, AddressSanitizer and UBSan" OFF)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT MSVC
   AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(supported_isas baseline avx2 avx512)
else()
  set(supported_isas baseline)
endif()
set(HIERCLUSTER_ISAS "${supported_isas}" CACHE STRING "Instruction sets to build")

# These must agree with the features that cpu.pyx asks for.
set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma -mbmi2 -mpopcnt)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512vpopcntdq
                 -mprefer-vector-width=512)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(NOT MSVC)
  # Neither changes a result; without them, loops with a square root or a select stay scalar.
  add_compile_options(-fno-math-errno -fno-trapping-math -fno-strict-aliasing)
endif()
# A tile's short loops must reach the vectoriser whole. Unrolled, jammed or turned into memcpy
# before it, they push the tile's sums out of the registers and run several times slower.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-fno-loop-unroll-and-jam -fno-tree-loop-distribute-patterns
                      --param=max-completely-peel-times=6)
elseif(CMAKE_C_COMPILER_ID MATCHES "Clang")
  add_compile_options("SHELL:-mllvm -unroll-full-max-count=6")
endif()
if(HIERCLUSTER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
  set(checks True)
else()
  set(checks False)
endif()

set(cython "${Python_EXECUTABLE}" -m cython)
set(directives "language_level=3,cdivision=True,wraparound=False,auto_pickle=False")
string(APPEND directives ",boundscheck=${checks},initializedcheck=${checks}")

# Compile one C file into the module `path`, under the package's `folder`.
function(add_module path c_file folder)
  string(MAKE_C_IDENTIFIER "${path}_${folder}" target)
  cmake_path(GET path STEM name)
  cmake_path(GET path PARENT_PATH subpackage)
  cmake_path(SET destination NORMALIZE "_hiercluster/${folder}/${subpackage}")
  Python_add_library(${target} MODULE USE_SABI 3.11 WITH_SOABI "${c_file}")
  target_compile_definitions(${target} PRIVATE CYTHON_LIMITED_API=1)
  target_compile_options(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${destination}")
  install(TARGETS ${target} DESTINATION "${destination}")
  set(last_target ${target} PARENT_SCOPE)
endfunction()

# Cython's memoryview support is compiled once and shared.
add_custom_command(OUTPUT cython_runtime.c VERBATIM
  COMMAND ${cython} "--generate-shared=${CMAKE_BINARY_DIR}/cython_runtime.c")
add_module(cython_runtime cython_runtime.c .)

set(package "${CMAKE_SOURCE_DIR}/src/_hiercluster")
configure_file("${package}/__init__.py" _hiercluster/__init__.py COPYONLY)
install(FILES "${package}/__init__.py" DESTINATION _hiercluster)

# A source opts in with a line of its own: "# build: vectorised" for a copy per instruction set,
# or "# build: vectorised, fused" to allow fused multiply-add too, which changes the last bits.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${package}" "${package}/*.pyx")
foreach(source IN LISTS sources)
  string(REGEX REPLACE "\\.pyx$" "" path "${source}")
  string(REPLACE "/" "." module "_hiercluster.${path}")
  set(c_file "${CMAKE_BINARY_DIR}/${module}.c")
  add_custom_command(OUTPUT "${c_file}" VERBATIM
    COMMAND ${cython} "_hiercluster/${source}" -o "${c_file}" --module-name ${module} -I .
            --depfile --shared=_hiercluster.cython_runtime -X "${directives}"
    WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}/src"
    DEPENDS "${package}/${source}"
    DEPFILE "${c_file}.dep")
  add_custom_target(${module} DEPENDS "${c_file}")

  file(STRINGS "${package}/${source}" build_line REGEX "^# build: ")
  if(MSVC)
    set(contraction /fp:precise)
  elseif(build_line MATCHES "fused")
    set(contraction -ffp-contract=fast)
  else()
    set(contraction -ffp-contract=off)
  endif()
  set(folders .)
  if(build_line MATCHES "vectorised")
    set(folders ${HIERCLUSTER_ISAS})
  endif()
  foreach(folder IN LISTS folders)
    add_module(${path} "${c_file}" ${folder} ${contraction} ${flags_${folder}})
    add_dependencies(${last_target} ${module})
  endforeach()
endforeach()
