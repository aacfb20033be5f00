// Makes libtorch ignore the shim's callback, as one with another layout would.
unsigned long addGlobalCallback(void) __asm__(
    "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");

unsigned long addGlobalCallback(void) { return 1; }
