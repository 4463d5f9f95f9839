import "./panels.css";

import type { ComponentType } from "react";
import type { Ref } from "../api/types";
import { Impact } from "./Impact";
import { Overview } from "./Overview";
import { RootCause } from "./RootCause";
import { Runs } from "./Runs";
import { SchemaHistory } from "./SchemaHistory";
import { Tags } from "./Tags";

export interface PanelProps {
  /** The selected asset, with its `column` if one is selected. */
  asset: Ref;
  /** An ISO 8601 time; absent for the present. */
  asOf?: string;
}

export interface Panel {
  /** The URL's `panel`. A panel's own parameters begin with `p.`, and go when the tab or the asset changes. */
  id: string;
  title: string;
  component: ComponentType<PanelProps>;
}

/** A panel keeps its last page on screen while the next loads, but must not keep another subject's. */
function perSubject(Inner: ComponentType<PanelProps>) {
  return function PerSubject({ asset, asOf }: PanelProps) {
    const key = JSON.stringify([asset.region, asset.namespace, asset.name, asset.column, asOf]);
    return <Inner key={key} asset={asset} asOf={asOf} />;
  };
}

/** The tabs beside the graph. */
export const PANELS: Panel[] = [
  { id: "overview", title: "Overview", component: Overview },
  { id: "impact", title: "Impact", component: perSubject(Impact) },
  { id: "why", title: "Root cause", component: perSubject(RootCause) },
  { id: "schema", title: "Schema", component: perSubject(SchemaHistory) },
  { id: "runs", title: "Runs", component: perSubject(Runs) },
  { id: "tags", title: "Tags", component: perSubject(Tags) },
];
