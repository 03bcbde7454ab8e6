// Link this in, and the program carries its own descriptor.
__asm__(".pushsection .jitbt, \"a\"\n"
        ".incbin \"tinyjit.toml\"\n"
        ".byte 0\n"
        ".popsection");
