# Links with lld where there is one: it takes LLVM's archives in a fraction of GNU ld's time.
include(CheckLinkerFlag)

find_program(HEDDLE_LLD ld.lld HINTS /usr/lib/llvm-22/bin)
if(HEDDLE_LLD)
  cmake_path(GET HEDDLE_LLD PARENT_PATH lld_folder)
  check_linker_flag(CXX "-B${lld_folder};-fuse-ld=lld" HEDDLE_LLD_WORKS)
  if(HEDDLE_LLD_WORKS)
    add_link_options(-B${lld_folder} -fuse-ld=lld)
  endif()
endif()

# The build id is part of every cache key. LLVM names libraries, such as Z3, that nothing here
# calls and that would only slow each start.
add_link_options(LINKER:--build-id LINKER:--as-needed)
