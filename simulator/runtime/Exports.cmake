# lockstep_runtime_exports(MAJOR FILE) writes a source that gives every function of CUDA's runtime
# a definition, so that a program loads, and is refused only what it really calls.
function(lockstep_runtime_exports major file)
  set(forwarded cudaMemcpy cudaMemcpy2D cudaMemset cudaMemset2D cudaMemcpyToSymbol cudaMemcpyFromSymbol)
  set(ignored cudaMemAdvise cudaMemPrefetchAsync cudaStreamAttachMemAsync cudaMemPoolSetAttribute
      cudaMemPoolTrimTo cudaSetDeviceFlags cudaDeviceSetCacheConfig cudaDeviceSetSharedMemConfig
      cudaFuncSetSharedMemConfig cudaProfilerStart cudaProfilerStop)
  find_file(runtime_header cuda_runtime_api.h HINTS ${LOCKSTEP_CUDA_HEADERS} NO_CMAKE_PATH REQUIRED)
  list(GET LOCKSTEP_CUDA_MAJORS -1 newest)
  file(READ ${runtime_header} header)
  string(REGEX MATCHALL "CUDARTAPI cuda[A-Za-z0-9]+\\(" names "${header}")
  list(TRANSFORM names REPLACE "CUDARTAPI |\\(" "")
  list(REMOVE_DUPLICATES names)

  set(exports "SPELLINGS(__cudaLaunchKernel)\nFORWARD(cudaEventRecordWithFlags, cudaEventRecord)\n")
  foreach(name IN LISTS names)
    string(APPEND exports "SPELLINGS(${name})\n")
  endforeach()
  foreach(name IN LISTS forwarded)
    string(APPEND exports "FORWARD(${name}Async, ${name})\n")
    list(REMOVE_ITEM names ${name}Async)
  endforeach()
  foreach(name IN LISTS ignored)
    string(APPEND exports "IGNORE(${name})\n")
  endforeach()
  list(REMOVE_ITEM names ${ignored} cudaEventRecordWithFlags cudaDeviceSynchronize
       cudaRuntimeGetVersion cudaDriverGetVersion)
  foreach(name IN LISTS names)
    string(APPEND exports "REFUSE(${name})\n")
  endforeach()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.cpp.in ${file} @ONLY)
endfunction()
