ACLOCAL_AMFLAGS = -I m4

DEFS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DFST_VERSION='"$(VERSION)"' \
	-DFST_DATA_DIR='"/var/lib/collectd/fleetstate"'
AM_CPPFLAGS = -I$(top_srcdir)
# Fused multiply-add would make results depend on the processor.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fno-math-errno \
	-fno-semantic-interposition \
	-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wwrite-strings

noinst_LTLIBRARIES = libcore.la libsources.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(YAJL_LIBS) $(SVM_LIBS) -lm
libsources_la_SOURCES =
libsources_la_LIBADD = $(CSV_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) $(EXPAT_LIBS) -ldl

bin_PROGRAMS = fleetstate
fleetstate_SOURCES =
fleetstate_LDADD = libsources.la libcore.la $(RRD_LIBS)

# Each file under mk/ adds one part of the product, with its tests.
noinst_PROGRAMS =
EXTRA_PROGRAMS =
unit_tests =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy LICENSE README.md pyproject.toml \
	bench debian docs examples lab scripts tests/fuzz tests/reference/stored \
	tests/system

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

include mk/engine.am
include mk/sources.am
include mk/classifiers.am
include mk/slo.am
include mk/states.am
include mk/causes.am
include mk/graphs.am
include mk/report.am
include mk/plugins.am
include mk/manual.am
include mk/ganglia.am
include mk/bench.am

LDADD = libsources.la libcore.la $(CMOCKA_LIBS)
if UNIT_TESTS
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests)
endif
