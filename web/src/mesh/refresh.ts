/** For answers that take the server more work than a status. */
export const SLOWLY = { refetchInterval: 30_000, keepPrevious: true };
/** For what takes a large graph's server seconds to work out. */
export const RARELY = { ...SLOWLY, refetchInterval: 300_000 };
