import { notifyManager } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { queryClient, useStatus } from "../api/answers";
import type { Gap, RegionStatus, Summary } from "../api/types";
import { duration, plural, time } from "../ui/format";
import { Gradual } from "../ui/Gradual";
import { gapLine } from "./gaps";

const REGION_GAPS = ["stale_region", "missing_region"];

function isSummary(data: unknown): data is Summary {
  return typeof data === "object" && data !== null && "gaps" in data && "regions" in data;
}

/** Every answer on screen, so that no view can forget to report its gaps. */
function useSummaries(): Summary[] {
  const [summaries, setSummaries] = useState<Summary[]>([]);
  useEffect(() => {
    const cache = queryClient.getQueryCache();
    const read = () => {
      const found = cache
        .findAll({ type: "active" })
        .map(({ state }) => state.data)
        .filter(isSummary)
        .filter((summary) => !summary.complete);
      setSummaries((old) =>
        old.length === found.length && old.every((it, i) => it === found[i]) ? old : found,
      );
    };
    read();
    return cache.subscribe(notifyManager.batchCalls(read));
  }, []);
  return summaries;
}

function describe({ reason, subject }: Gap, regions: RegionStatus[]): string {
  const region = regions.find((it) => it.region === subject);
  if (reason === "missing_region") return `Region ${subject} has never been heard from`;
  if (reason !== "stale_region" || !region) return gapLine({ reason, subject });
  const since = region.as_of ? `, as of ${time(region.as_of)}` : "";
  return `Region ${subject} is ${duration(region.lag_seconds)} behind${since}`;
}

export function Banner() {
  const summaries = useSummaries();
  const lines = new Map<string, string>();
  const { error, dataUpdatedAt } = useStatus();
  if (error) lines.set("", `The server last answered at ${time(new Date(dataUpdatedAt).toISOString())}`);
  let stale = !!error;
  for (const { gaps, regions } of summaries) {
    for (const gap of gaps) {
      const key = `${REGION_GAPS.includes(gap.reason) ? 0 : 1} ${gap.reason} ${gap.subject}`;
      if (!lines.has(key)) lines.set(key, describe(gap, regions));
      stale ||= gap.reason === "stale_region";
    }
  }
  const [first, ...others] = [...lines.keys()].sort().map((key) => lines.get(key)!);
  if (!first) return null;
  const headline = (
    <>
      <TriangleAlert size={15} aria-hidden />
      <strong>{stale ? "Stale answer" : "Partial answer"}</strong>
      <span className="banner-text">{first}</span>
    </>
  );
  return (
    <div className="banner" role="status" aria-label="Freshness">
      {others.length === 0 ? (
        <div className="banner-line">{headline}</div>
      ) : (
        <details>
          <summary className="banner-line">
            {headline}
            <span className="banner-more">and {plural(others.length, "more gap")}</span>
          </summary>
          <Gradual items={others} first={20} className="gaps">
            {(line) => line}
          </Gradual>
        </details>
      )}
    </div>
  );
}
