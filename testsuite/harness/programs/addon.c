/* A library whose descriptor claims and names all generated code. */
__asm__(".pushsection .jitbt, \"a\"\n"
        ".ascii \"name = 'addon'\\n\"\n"
        ".ascii \"[[frame]]\\n\"\n"
        ".ascii \"cfa = 'fp + 16'\\n\"\n"
        ".ascii \"saved = { pc = -8, fp = -16 }\\n\"\n"
        ".asciz \"function = '\\\"addons\\\"'\\n\"\n"
        ".popsection");
