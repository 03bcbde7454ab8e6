#include "keyed.cc"
