# FST_GANGLIA: finds what the gmond module needs, and the folder of modules.
# Sets ganglia_summary.
AC_DEFUN([FST_GANGLIA], [
AC_SEARCH_LIBS([getaddrinfo_a], [anl])

AC_ARG_WITH([ganglia],
  [AS_HELP_STRING([--without-ganglia],
    [do not build the gmond module, even if Ganglia's headers are there])])
AC_ARG_WITH([ganglia-moduledir],
  [AS_HELP_STRING([--with-ganglia-moduledir=DIR],
    [where the gmond module goes @<:@LIBDIR/ganglia@:>@])],
  [], [with_ganglia_moduledir='${libdir}/ganglia'])
AC_SUBST([ganglia_moduledir], [$with_ganglia_moduledir])

fst_ganglia=no
fst_ganglia_packages="libganglia1-dev libapr1-dev libconfuse-dev libtirpc-dev"
ganglia_summary="no (needs $fst_ganglia_packages)"
AS_IF([test "$with_ganglia" = no], [ganglia_summary=no], [
  PKG_CHECK_MODULES([GANGLIA], [apr-1 libconfuse libtirpc], [
    GANGLIA_CPPFLAGS=$(echo " $GANGLIA_CFLAGS" | sed 's/ -I/ -isystem /g')
    fst_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $GANGLIA_CPPFLAGS"
    AC_CHECK_HEADER([gm_metric.h],
      [AC_CHECK_LIB([ganglia], [Ganglia_metric_send], [fst_ganglia=yes])])
    CPPFLAGS=$fst_cppflags], [:])])
AS_IF([test $fst_ganglia = yes], [ganglia_summary=$ganglia_moduledir],
  [test "$with_ganglia" = yes],
  [FST_MISSING([Ganglia's gm_metric.h], [$fst_ganglia_packages])])
AC_SUBST([GANGLIA_CPPFLAGS])
AM_CONDITIONAL([GANGLIA], [test $fst_ganglia = yes])
])
