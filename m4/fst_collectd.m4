# FST_COLLECTD: finds collectd's headers, and the folder of its plugins.
AC_DEFUN([FST_COLLECTD], [
AC_ARG_WITH([collectd],
  [AS_HELP_STRING([--with-collectd=SOURCE_DIR],
    [take collectd's headers from a configured source tree])])
AS_CASE([$with_collectd],
  [""|yes], [COLLECTD_CPPFLAGS="-isystem /usr/include/collectd \
-isystem /usr/include/collectd/core/daemon"],
  [no], [COLLECTD_CPPFLAGS=],
  [COLLECTD_CPPFLAGS="-isystem $with_collectd -isystem $with_collectd/src \
-isystem $with_collectd/src/daemon"])
AS_IF([test "$with_collectd" != no], [
  COLLECTD_CPPFLAGS="-DHAVE_CONFIG_H $COLLECTD_CPPFLAGS"
  fst_cppflags=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $COLLECTD_CPPFLAGS"
  AC_CHECK_HEADER([plugin.h], [], [FST_MISSING([collectd's plugin.h],
    [collectd-dev; elsewhere use --with-collectd=SOURCE_DIR])],
    [[#include <collectd.h>]])
  AC_MSG_CHECKING([whether these are the headers of collectd 5])
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <collectd.h>
#include <plugin.h>
plugin_write_cb writer;
int (*writer)(const data_set_t *, const value_list_t *, user_data_t *);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([collectd 6 has another write callback and is not supported; use collectd 5.12, or --without-collectd])])
  CPPFLAGS=$fst_cppflags])
AC_SUBST([COLLECTD_CPPFLAGS])
AM_CONDITIONAL([COLLECTD], [test "$with_collectd" != no])

AC_ARG_WITH([collectd-plugindir],
  [AS_HELP_STRING([--with-collectd-plugindir=DIR],
    [where the plugins go @<:@LIBDIR/collectd@:>@])],
  [], [with_collectd_plugindir='${libdir}/collectd'])
AC_SUBST([collectd_plugindir], [$with_collectd_plugindir])
])
