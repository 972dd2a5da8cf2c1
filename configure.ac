AC_PREREQ([2.69])
AC_INIT([fleetstate], [0.2.0])
AC_CONFIG_SRCDIR([core/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects dist-xz no-dist-gzip tar-ustar
                  no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Autoconf tidies up with "rm -f core", which fails on our folder of that name.
rm() {
  for name; do
    shift
    test "$name" = core || set -- "$@" "$name"
  done
  command rm "$@"
}

AC_PROG_CC
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [FST_MISSING([pkg-config], [pkg-config])])

# No config.h is made: collectd's headers bring their own, and its PACKAGE_*
# macros would clash with ours. Makefile.am passes the few values we need.

FST_REQUIRE_MODULE([YAJL], [yajl], [libyajl-dev])
FST_REQUIRE_MODULE([ZLIB], [zlib], [zlib1g-dev])
FST_REQUIRE_MODULE([EXPAT], [expat], [libexpat1-dev])
FST_REQUIRE_MODULE([PCRE2], [libpcre2-8], [libpcre2-dev])
FST_REQUIRE_MODULE([RRD], [librrd], [librrd-dev])
FST_REQUIRE_MODULE([ARCHIVE], [libarchive], [libarchive-dev])
FST_REQUIRE_MODULE([CURL], [libcurl >= 7.87], [libcurl4-gnutls-dev])
FST_REQUIRE_MODULE([SQLITE], [sqlite3], [libsqlite3-dev])
FST_REQUIRE_MODULE([MHD], [libmicrohttpd], [libmicrohttpd-dev])
FST_REQUIRE_LIBRARY([SVM], [svm], [libsvm/svm.h], [svm_train], [libsvm-dev])
FST_REQUIRE_LIBRARY([CSV], [csv], [csv.h], [csv_parse], [libcsv-dev])

FST_COLLECTD
FST_GANGLIA

AC_ARG_ENABLE([unit-tests],
  [AS_HELP_STRING([--disable-unit-tests], [leave "make check" empty])])
AS_IF([test "$enable_unit_tests" = no], [unit_tests=no],
  [PKG_CHECK_MODULES([CMOCKA], [cmocka], [unit_tests=yes],
    [unit_tests="no (needs libcmocka-dev)"])])
AM_CONDITIONAL([UNIT_TESTS], [test "$unit_tests" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_RESULT([
  fleetstate $PACKAGE_VERSION

  prefix:            $prefix
  compiler:          $CC $CFLAGS
  collectd plugins:  $collectd_plugindir
  gmond module:      $ganglia_summary
  unit tests:        $unit_tests
])
