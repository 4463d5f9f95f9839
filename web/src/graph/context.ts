import { createContext, use } from "react";
import type { Paging } from "./rows";
import type { Beyond } from "./useBeyond";
import type { GraphView } from "./view";

interface Drawing {
  view: GraphView;
  beyond: Beyond;
  turn: (box: string, paging: Paging) => void;
}

export const DrawingContext = createContext<Drawing | null>(null);

export function useDrawing(): Drawing {
  return use(DrawingContext)!;
}
