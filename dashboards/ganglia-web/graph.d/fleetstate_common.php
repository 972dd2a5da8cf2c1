<?php
// What fleetstate's reports share.

// The folders of the page's host, cluster or grid, by what their legends begin
// with. A grid's own sums would mix the fleets of its clusters.
function fleetstate_folders() {
    if ($GLOBALS['context'] != 'meta') {
        return array('' => $GLOBALS['rrd_dir']);
    }
    $folders = array();
    foreach (glob($GLOBALS['conf']['rrds'] . '/*/__SummaryInfo__') as $folder) {
        $folders[preg_replace('/[^\w.-]/', '_', basename(dirname($folder))) . '/'] = $folder;
    }
    return $folders;
}

// The files whose metric matches $pattern, by the pattern's groups. Those go on
// a command line, so they must match nothing but letters, digits and "._-".
function fleetstate_files($pattern) {
    $files = array();
    foreach (array_filter(fleetstate_folders(), 'is_dir') as $prefix => $folder) {
        foreach (scandir($folder) as $name) {
            if (preg_match("/^fleetstate\\.$pattern\\.rrd$/D", $name, $groups)) {
                $files[$prefix . implode(' ', array_slice($groups, 1))] = "$folder/$name";
            }
        }
    }
    ksort($files, SORT_NATURAL);
    return $files;
}

// A summary holds the sum over all collectors that publish the name.
function fleetstate_define($id, $file) {
    $path = escapeshellarg(str_replace(':', '\\:', $file));
    if ($GLOBALS['context'] == 'host') {
        return "DEF:$id=$path:sum:AVERAGE ";
    }
    return "DEF:{$id}s=$path:sum:AVERAGE DEF:{$id}n=$path:num:AVERAGE CDEF:$id={$id}s,{$id}n,/ ";
}

// The colours of `fleetstate graph` and of the report.
function fleetstate_colour($number) {
    $colours = array('88ccee', '117733', 'ddcc77', '332288', '44aa99', 'aa4499', '999933', '882255', 'cc6677',
                     '2277bb', '99eebb', '665511', '9988ff', '114444', 'ffccee', 'eeee55', '441122', 'ee9977');
    return $number ? $colours[($number - 1) % count($colours)] : 'bbbbbb';
}

function fleetstate_finish(&$graph, $title, $label, $top, $series) {
    $graph['title'] = $title;
    $graph['vertical-label'] = $label;
    $graph['lower-limit'] = '0';
    $graph['upper-limit'] = $top;
    $graph['extras'] = '--rigid';
    $graph['height'] += $GLOBALS['size'] == 'medium' ? 28 : 0;
    $graph['series'] = $series ?: "HRULE:0#bbbbbb:'fleetstate has published nothing here yet'";
}
