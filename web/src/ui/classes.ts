type Part = string | false | undefined | Record<string, boolean>;

export function classes(...parts: Part[]): string {
  return parts
    .flatMap((part) =>
      typeof part === "object" ? Object.keys(part).filter((name) => part[name]) : part || [],
    )
    .join(" ");
}
