import createClient from "openapi-fetch";
import type { paths } from "./schema";
import { getToken } from "./token";
import type { Ref, Schemas, Summary } from "./types";

export type Route = { [P in keyof paths]: paths[P] extends { get: object } ? P : never }[keyof paths];
export type Question<R extends Route> = NonNullable<paths[R]["get"]["parameters"]["query"]>;
export type Answer<R extends Route> = paths[R]["get"]["responses"][200]["content"] extends {
  "application/json": infer Body;
}
  ? Body
  : never;

/** A refusal by the server, or with the status 0, no answer at all. */
export class ApiError extends Error {
  readonly code: string;
  readonly candidates: Ref[];

  constructor(
    readonly status: number,
    body: Partial<Schemas["Error"]>,
  ) {
    super(body.message ?? `The server answered with status ${status}.`);
    this.code = body.error ?? "unknown";
    this.candidates = body.candidates ?? [];
  }
}

const MAX_ANSWER_MB = 80;
const client = createClient<paths>({ baseUrl: new URL(".", location.href).href });

function lost(cause: unknown, message: string): never {
  if (cause instanceof DOMException && cause.name === "AbortError") throw cause;
  throw new ApiError(0, { error: "unreachable", message });
}

async function send(route: string, query: object, signal?: AbortSignal) {
  const token = getToken();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  // Callers have checked the query; the client cannot for a route that is a type parameter.
  const options = { params: { query }, headers, signal, parseAs: "stream" } as { parseAs: "stream" };
  const { response, error } = await client
    .GET(route as "/v1/status", options)
    .catch((cause: unknown) => lost(cause, "The server did not answer."));
  if (!response.ok) throw new ApiError(response.status, refusalIn(error));
  return response;
}

interface GraphqlErrors {
  errors?: { message: string; extensions: { code: string } }[];
}

function refusalIn(body: unknown): Partial<Schemas["Error"]> {
  if (typeof body !== "object" || body === null) return {};
  const [first] = (body as GraphqlErrors).errors ?? [];
  return first ? { error: first.extensions.code, message: first.message } : body;
}

/** A walk's first hop is never cut, and may be more than a tab can hold. */
async function jsonOf(response: Response): Promise<unknown> {
  const reader = response.body!.getReader();
  const decoder = new TextDecoder();
  const read = () => reader.read().catch((cause: unknown) => lost(cause, "The answer broke off."));
  let text = "";
  for (let part = await read(); !part.done; part = await read()) {
    text += decoder.decode(part.value, { stream: true });
    if (text.length > MAX_ANSWER_MB * 1e6) {
      await reader.cancel();
      const message = `The answer is over ${MAX_ANSWER_MB} MB. Ask for fewer hops, or export it.`;
      throw new ApiError(413, { error: "too_large", message });
    }
  }
  return JSON.parse(text);
}

/** The response of any GET route, with its body unread. */
export function request<R extends Route>(route: R, query: Question<R>, signal?: AbortSignal) {
  return send(route, query, signal);
}

export async function get<R extends Route>(route: R, query: Question<R>, signal?: AbortSignal) {
  return (await jsonOf(await send(route, query, signal))) as Answer<R>;
}

/** For what REST has no route for. The answer has its summary, as others do. */
export async function graphql<Data>(query: string, variables: object, signal?: AbortSignal) {
  const response = await send("/graphql", { query, variables: JSON.stringify(variables) }, signal);
  const body = (await jsonOf(response)) as GraphqlErrors & { data: Data; extensions: Summary };
  if (body.errors?.length) throw new ApiError(response.status, refusalIn(body));
  return { ...body.extensions, ...body.data };
}
