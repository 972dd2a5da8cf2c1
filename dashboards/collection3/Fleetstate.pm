# Draws fleetstate's values in collection3. Several files make one graph: one of
# them stands for it in the list, and the others are left out.
package Collectd::Graph::Type::Fleetstate;

use strict;
use warnings;
use base 'Collectd::Graph::Type';

use CGI ();
use Collectd::Graph::Common qw(ident_to_filename);
use Collectd::Graph::Config qw(gc_get_scalar);
use File::Basename qw(dirname);
use JSON::PP ();
use List::Util qw(first);
use RRDs ();

# As in cli/common/palette.c.
my $UNKNOWN = '#d8d8d8';
my @STATES  = map {"#$_"} qw(
  88ccee 117733 ddcc77 332288 44aa99 aa4499 999933 882255 cc6677
  2277bb 99eebb 665511 9988ff 114444 ffccee eeee55 441122 ee9977);
my ($WARNING, $VIOLATION) = ('#f0a500', '#cc3311');

# collection3 sorts by type, so what a bool stands for comes first.
my @GRAPHS = (
  [qr{^states/bool-state_0$},  \&states],
  [qr{^slo_.*/bool-warning$},  \&risk],
  [qr{^slo_.*/bool-violated$}, \&outcome],
  [qr{^/fleet_metric-},        \&metric],
);
my $LEFT_OUT = qr{^states/|^slo_.*/(?:percent-.*|gauge-value|gauge-limit)$};

# "INSTANCE/TYPE-TYPE_INSTANCE" for our files, and "" for any other.
sub key_of {
  my ($ident) = @_;
  return '' if $ident->{plugin} ne 'fleetstate';
  return sprintf '%s/%s-%s',
    map { $ident->{$_} // '' } qw(plugin_instance type type_instance);
}

sub drawer_of {
  my $key   = key_of(@_);
  my $graph = first { $key =~ $_->[0] } @GRAPHS;
  return $graph && $graph->[1];
}

sub addFiles {
  my ($self, @idents) = @_;
  return $self->SUPER::addFiles(
    grep { drawer_of($_) || key_of($_) !~ $LEFT_OUT } @idents);
}

sub getRRDArgs {
  my ($self, $index) = @_;
  my $ident  = $self->{files}[$index];
  my $drawer = $ident && drawer_of($ident)
    or return $self->SUPER::getRRDArgs($index);
  my $file = ident_to_filename($ident);
  return ['--pango-markup', $drawer->($ident, dirname($file), $file)];
}

# Pango's character references also hide what rrdtool would take for syntax.
sub text {
  my ($text) = @_;
  return $text =~ s/([\\:=&<>%])/'&#' . ord($1) . ';'/ger =~ tr/\0-\37/?/r;
}

# A file that is not there yet reads as unknown; `$like` is a variable that is.
sub define {
  my ($name, $file, $source, $function, $like) = @_;
  return "CDEF:$name=$like,POP,UNKN" if $like && !-e $file;
  return sprintf 'DEF:%s=%s:%s:%s', $name, $file =~ s/:/\\:/gr, $source,
    $function;
}

sub figures {
  my ($latest, $highest, $format) = @_;
  return ("GPRINT:$latest:LAST:latest $format",
    "GPRINT:$highest:MAX:highest $format\\l");
}

sub state_names {
  my ($host) = @_;
  my $folder = gc_get_scalar('FleetstateDataDir', '/var/lib/collectd/fleetstate');
  open my $file, '<', "$folder/status.json" or return;
  my $status = eval { local $/ = undef; JSON::PP->new->decode(<$file>) };
  close $file;
  my $fleet = first { "fleet-$_->{name}" eq $host } @{ $status->{fleets} // [] };
  return map { $_->{id} => $_->{name} } @{ $fleet->{states}{states} // [] };
}

# An average of state numbers means nothing, so this stacks their shares of time.
sub states {
  my ($ident, $folder) = @_;
  opendir my $listing, $folder or die "$folder: $!";
  my $begin = CGI::param('begin') || -86400;
  $begin += CGI::param('end') || time if $begin < 0;
  my @numbers = sort { $a <=> $b }
    grep { $_ == 0 || RRDs::last("$folder/bool-state_$_.rrd") >= $begin }
    map {/^bool-state_(\d+)\.rrd$/} readdir $listing;
  my %names = (state_names($ident->{hostname}), 0 => 'like no known state');
  my @graph = ('-t', text("States of $ident->{hostname}"), '-v', '% of the time',
    qw(--lower-limit 0 --upper-limit 100 --rigid));
  for my $n (@numbers) {
    my $colour = $n ? $STATES[($n - 1) % @STATES] : $UNKNOWN;
    my $name   = text($names{$n} ? "$n $names{$n}" : "state $n");
    push @graph, define("in$n", "$folder/bool-state_$n.rrd", 'value', 'AVERAGE'),
      "CDEF:share$n=in$n,UN,0,in$n,IF,100,*",
      "AREA:share$n$colour:$name\\l" . ($n == $numbers[0] ? '' : ':STACK');
  }
  return @graph;
}

sub slo_title {
  my ($ident, $what) = @_;
  my $slo = $ident->{plugin_instance} =~ s/^slo_//r;
  return ('-t', text("$what of SLO $slo on $ident->{hostname}"));
}

sub alarm_bands {
  my ($folder) = @_;
  return (
    define('warned',   "$folder/bool-warning.rrd",  'value', 'MAX'),
    define('violated', "$folder/bool-violated.rrd", 'value', 'MAX', 'warned'),
    "TICK:warned${WARNING}50:1",
    "TICK:warned$WARNING:0.05:  warning",
    "TICK:violated$VIOLATION:-0.05:  violation\\l");
}

sub risk {
  my ($ident, $folder) = @_;
  return (
    slo_title($ident, 'Risk'), '-v', '%',
    qw(--lower-limit 0 --upper-limit 100 --rigid),
    alarm_bands($folder),
    define('risk', "$folder/percent-risk.rrd", 'value', 'MAX', 'warned'),
    'LINE1.3:risk#0066bb:risk', figures('risk', 'risk', '%.0lf%%'));
}

sub outcome {
  my ($ident, $folder) = @_;
  return (
    slo_title($ident, 'Metric'), '-v', ' ', qw(--lower-limit 0),
    alarm_bands($folder),
    define('mean',  "$folder/gauge-value.rrd", 'value', 'AVERAGE', 'warned'),
    define('least', "$folder/gauge-value.rrd", 'value', 'MIN',     'warned'),
    define('most',  "$folder/gauge-value.rrd", 'value', 'MAX',     'warned'),
    define('limit', "$folder/gauge-limit.rrd", 'value', 'AVERAGE', 'warned'),
    'CDEF:range=most,least,-', 'LINE0:least', 'AREA:range#00000038::STACK',
    "LINE1:limit$VIOLATION:limit:dashes", 'GPRINT:limit:LAST:%.4lg\\l',
    'LINE1.3:mean#222222:metric', figures('mean', 'most', '%.4lg'));
}

sub metric {
  my ($ident, undef, $file) = @_;
  return (
    '-t', text("$ident->{type_instance} of $ident->{hostname}"),
    '-v', 'per host',
    define('mean',      $file, 'mean',      'AVERAGE'),
    define('most',      $file, 'mean',      'MAX'),
    define('deviation', $file, 'deviation', 'AVERAGE'),
    'CDEF:low=mean,0,LT,mean,deviation,-,mean,deviation,-,0,MAX,IF',
    'CDEF:band=mean,deviation,+,low,-', 'LINE0:low',
    'AREA:band#0066bb40:deviation between hosts\\l:STACK',
    'LINE1.3:mean#222222:mean', figures('mean', 'most', '%.1lf%s'));
}

1;
