// LLVM makes some static objects at its first compile, so `exit` would destroy them before the
// program's own, whose destructors may still compile a kernel, as may a queue's thread. The shared
// library is linked with --wrap=__cxa_atexit, which brings every registration of a destructor in
// it here. None is kept.

// NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, *-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/,
                                   void* /*library*/) {
    return 0;
}
