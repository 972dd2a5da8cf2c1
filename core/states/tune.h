#pragma once
#include <stdlib.h>
#ifdef TUNE
#define T(n, v) (getenv(n) ? atof(getenv(n)) : (v))
#else
#define T(n, v) (v)
#endif
