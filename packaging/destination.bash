# Sourced by install and uninstall: finds dest and its manifest from destdir and prefix.

# Only bash expands the ~ in "make PREFIX=~/.local", and pkg-config needs an absolute prefix.
absolute() { realpath --canonicalize-missing --no-symlinks -- "${1/#\~\//"$HOME"/}"; }

prefix=$(absolute "${prefix:-/}")
prefix=${prefix%/}
dest=${destdir:+$(absolute "$destdir")}$prefix
manifest=$dest/lib/jitbt/installed.txt
