<?php
// Each SLO's risk, over the times when it warned and when it was missed.

require_once __DIR__ . '/fleetstate_common.php';

function fleetstate_risk_band($answer, $colour, $legend) {
    $series = '';
    foreach (array_values(fleetstate_files("slo_([\\w.-]+)\\.$answer")) as $index => $file) {
        $id = "$answer$index";
        $series .= fleetstate_define($id, $file) . "CDEF:{$id}band=$id,0,GT,100,* " .
            "AREA:{$id}band#$colour" . ($index ? ' ' : ":'$legend' ");
    }
    return $series;
}

function graph_fleetstate_risk_report(&$graph) {
    $series = fleetstate_risk_band('warning', 'fae0a6', 'warning') .
        fleetstate_risk_band('violated', 'eaa899', 'missed');
    $series .= $series ? "COMMENT:'\\l' " : '';
    $dark = array(4, 2, 6, 10, 12, 14);
    $index = 0;
    foreach (fleetstate_files('slo_([\\w.-]+)\\.risk') as $slo => $file) {
        $id = "risk$index";
        $colour = fleetstate_colour($dark[$index++ % count($dark)]);
        $series .= fleetstate_define($id, $file) . "LINE2:'$id'#$colour:'$slo' " .
            "GPRINT:$id:LAST:'now %3.0lf%%' GPRINT:$id:MAX:'highest %3.0lf%%\\l' ";
    }
    fleetstate_finish($graph, 'SLO risk', 'percent', 100, $series);
}
