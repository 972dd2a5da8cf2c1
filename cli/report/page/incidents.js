// Incidents.
import { html } from "./dom.js";

export function incidentsSection(fleet, incidents) {
  return fleet && incidents.length > 0 && html("section");
}

export function incidentView() {}
