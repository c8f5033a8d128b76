# Compiles a target's C++ files as one unit for each folder, since headers take most of a small
# file's time. A folder's files therefore share their unnamed namespace. Those that match the
# optional regex stay apart.
function(lockstep_unite target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  if(ARGN)
    list(FILTER sources EXCLUDE REGEX ${ARGN})
  endif()
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LOCKSTEP_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# lockstep_layer(FOLDER TYPE [EXCLUDE regex] [APART regex]) defines the library lockstep_FOLDER from
# the sources under the current folder. Its headers are reachable as "FOLDER/..." only by targets
# that link it, so an include against the layering does not compile.
function(lockstep_layer folder type)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "EXCLUDE;APART" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  add_library(lockstep_${folder} ${type} ${sources})
  lockstep_unite(lockstep_${folder} ${arg_APART})

  set(root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(lockstep_${folder} PUBLIC ${root})
endfunction()
