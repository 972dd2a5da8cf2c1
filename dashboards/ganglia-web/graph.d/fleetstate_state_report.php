<?php
// A band of states for each fleet. It is drawn from the 0/1 series, since an
// average of state numbers means nothing.

require_once __DIR__ . '/fleetstate_common.php';

function graph_fleetstate_state_report(&$graph) {
    $fleets = array();
    foreach (fleetstate_files('([\\w.-]+)\\.states\\.state_(\\d+)') as $key => $file) {
        list($fleet, $state) = explode(' ', $key);
        $fleets[$fleet][$state] = $file;
    }
    $series = '';
    $band = 0;
    foreach ($fleets as $fleet => $states) {
        // The first fleet is on top, as in the legend.
        $floor = count($fleets) - ++$band;
        $series .= "COMMENT:'$fleet\\:' AREA:$floor#00000000 ";
        foreach ($states as $state => $file) {
            $id = "fleet{$band}state$state";
            $legend = $state ? "state $state" : 'unknown';
            $series .= fleetstate_define($id, $file) . "CDEF:{$id}share=$id,0,ADDNAN " .
                "AREA:'{$id}share'#" . fleetstate_colour($state) . ":'$legend':STACK ";
        }
        $series .= "COMMENT:'\\l' ";
    }
    fleetstate_finish($graph, 'States', 'fleets', max(count($fleets), 1), $series);
    $graph['y-grid'] = '1:1';
}
