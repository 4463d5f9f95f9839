import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { graphql } from "../api/client";
import type { JobRef, Ref } from "../api/types";
import { usePage } from "../panels/parts/Pager";
import { useParam } from "../state/location";

export const PAGE = 15;

const QUERY = `query($name: String!, $namespace: String, $region: String, $asOf: Time, $inputs: Int!, $outputs: Int!, $runs: Int!) {
  job(name: $name, namespace: $namespace, region: $region, asOf: $asOf) {
    region namespace name engine description lastSeen
    parent { region namespace name } owners { name } tags { key value }
    inputs(limit: ${PAGE}, offset: $inputs) { total items { region namespace name kind } }
    outputs(limit: ${PAGE}, offset: $outputs) { total items { region namespace name kind } }
    runs(limit: ${PAGE}, offset: $runs) { total items { id state started durationSeconds errorClass } }
  }
}`;

export interface Page<T> {
  total: number;
  items: T[];
}

export interface Run {
  id: string;
  state: string;
  started: string | null;
  durationSeconds: number | null;
  errorClass: string | null;
}

export type JobAsset = Ref & { kind: string };

interface Job extends JobRef {
  engine: string | null;
  description: string | null;
  lastSeen: string | null;
  parent: JobRef | null;
  owners: { name: string }[];
  tags: { key: string; value: string }[];
  inputs: Page<JobAsset>;
  outputs: Page<JobAsset>;
  runs: Page<Run>;
}

export function useJob() {
  const named = {
    name: useParam("name") ?? "",
    namespace: useParam("namespace"),
    region: useParam("region"),
    asOf: useParam("as_of"),
  };
  const offsets = {
    inputs: usePage("inputs", PAGE).offset,
    outputs: usePage("outputs", PAGE).offset,
    runs: usePage("runs", PAGE).offset,
  };
  return useQuery({
    queryKey: ["job", named, offsets],
    queryFn: ({ signal }) => graphql<{ job: Job }>(QUERY, { ...named, ...offsets }, signal),
    placeholderData: keepPreviousData,
  });
}
