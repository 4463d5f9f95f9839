import {
  keepPreviousData,
  QueryClient,
  queryOptions,
  useQueries,
  useQuery,
  type UseQueryOptions,
  type UseQueryResult,
} from "@tanstack/react-query";
import { ApiError, get, type Question, type Route } from "./client";

const STATUS_EVERY_MS = 5000;

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: 15_000,
      networkMode: "always", // a server on loopback answers while the browser is offline
      refetchOnWindowFocus: false,
      retry: (failures, error) =>
        failures < 2 && error instanceof ApiError && [429, 503].includes(error.status),
    },
  },
});

/** Asks again whatever on screen has failed. */
export function retryFailed() {
  void queryClient.refetchQueries({ type: "active", predicate: ({ state }) => !!state.error });
}

interface Options {
  enabled?: boolean;
  refetchInterval?: number;
  /** Shows the last answer while the next loads, as when paging. */
  keepPrevious?: boolean;
}

export function answerOptions<R extends Route>(route: R, query: Question<R>) {
  return queryOptions({ queryKey: [route, query], queryFn: ({ signal }) => get(route, query, signal) });
}

/** Asks a GET route. While it is on screen, the page's banner reports the answer's gaps. */
export function useAnswer<R extends Route>(route: R, query: Question<R>, options: Options = {}) {
  const { keepPrevious, ...rest } = options;
  return useQuery({
    ...answerOptions(route, query),
    ...rest,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

function together<T>(results: UseQueryResult<T>[]) {
  return {
    answers: results.map((result) => result.data),
    pending: results.some((result) => result.isPending),
    error: results.find((result) => result.error)?.error,
  };
}

/** Several questions of one kind. `answers` keeps its identity until one of them changes. */
export function useAnswers<T, Key extends unknown[]>(queries: UseQueryOptions<T, Error, T, Key>[]) {
  const { answers, ...state } = useQueries({ queries, combine: together });
  return { answers: answers as (T | undefined)[], ...state };
}

export function useStatus() {
  return useQuery({
    ...answerOptions("/v1/status", undefined as never),
    // Asking again without an answer would clear the error, and with it a half-filled sign-in form.
    refetchInterval: ({ state }) => (state.data ? STATUS_EVERY_MS : false),
  });
}
