ACLOCAL_AMFLAGS = -I m4

DEFS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DFST_VERSION='"$(VERSION)"' \
	-DFST_DATA_DIR='"/var/lib/collectd/fleetstate"'
AM_CPPFLAGS = -I$(top_srcdir)
# Fused multiply-add would make results depend on the processor.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fno-math-errno \
	-fno-semantic-interposition \
	-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wwrite-strings

noinst_LTLIBRARIES = libcore.la libio.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(YAJL_LIBS) $(SVM_LIBS) $(SQLITE_LIBS) $(PCRE2_LIBS) \
	$(ZLIB_LIBS) -lm
libio_la_SOURCES =
libio_la_LIBADD = $(CSV_LIBS) $(ARCHIVE_LIBS) $(CURL_LIBS) \
	$(EXPAT_LIBS) -ldl

bin_PROGRAMS = fleetstate
fleetstate_SOURCES =
fleetstate_LDADD = libio.la libcore.la $(RRD_LIBS) $(MHD_LIBS)

noinst_PROGRAMS =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy LICENSE README.md pyproject.toml \
	bench dashboards debian docs examples lab scripts

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

include mk/core.am
include mk/sources.am
include mk/sinks.am
include mk/cli.am
include mk/report.am
include mk/plugins.am
include mk/gmond.am
include mk/manual.am
include mk/unit.am
include mk/tests.am
include mk/bench.am
