import "./shell.css";

import { useEffect, useRef } from "react";
import { queryClient, retryFailed, useStatus } from "../api/answers";
import { ApiError } from "../api/client";
import type { Summary } from "../api/types";
import { AssetPage } from "../asset/AssetPage";
import { HomePage } from "../home/HomePage";
import { JobPage } from "../job/JobPage";
import { MeshPage } from "../mesh/MeshPage";
import { SearchPage } from "../search/SearchPage";
import { href, useLocation } from "../state/location";
import { registerRegions } from "../ui/regions";
import { Empty, Failure, Loading } from "../ui/states";
import { Banner } from "./Banner";
import { Boundary } from "./Boundary";
import { Header } from "./Header";
import { SignIn } from "./SignIn";

function Page() {
  switch (useLocation().view) {
    case "":
      return <HomePage />;
    case "search":
      return <SearchPage />;
    case "job":
      return <JobPage />;
    case "asset":
      return <AssetPage />;
    case "mesh":
      return <MeshPage />;
    default:
      return (
        <Empty title="There is no such page">
          <a href={href("")}>Go to the start</a>
        </Empty>
      );
  }
}

/** When a region falls behind or comes back, what is on screen is asked for again. */
function useRefreshOnChange(status: Summary | undefined) {
  const gaps =
    status &&
    [...new Set(status.gaps.map((gap) => gap.reason)), ...status.regions.map((it) => it.stale)].join();
  const before = useRef(gaps);
  useEffect(() => {
    if (before.current !== undefined && gaps !== undefined && gaps !== before.current)
      void queryClient.invalidateQueries();
    before.current = gaps;
  }, [gaps]);
}

/** What failed while the server was away is asked for again when it is back. */
function useRetryOnReturn(isAnswering: boolean) {
  useEffect(() => {
    if (isAnswering) retryFailed();
  }, [isAnswering]);
}

export function App() {
  const { data: status, error, refetch } = useStatus();
  useRefreshOnChange(status);
  useRetryOnReturn(!error);
  if (error instanceof ApiError && [401, 403].includes(error.status)) return <SignIn refusal={error} />;
  if (!status) return <main>{error ? <Failure error={error} retry={refetch} /> : <Loading />}</main>;
  registerRegions(status.regions.map((it) => it.region));
  return (
    <>
      <Header />
      <Banner />
      <main>
        <Boundary>
          <Page />
        </Boundary>
      </main>
    </>
  );
}
