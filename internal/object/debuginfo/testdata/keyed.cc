#include "types.h"

outer::Keyed::Keyed() {}
void outer::Keyed::key() {}
